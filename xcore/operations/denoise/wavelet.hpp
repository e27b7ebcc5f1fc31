// The host side of cl_kernels/denoise/wavelet.h.
#pragma once

#include "denoise/level.h"
#include "operations/denoise/workspace.hpp"

namespace clcam::denoise {

/// A kernel that filters one wavelet level with each launch.
class WaveletKernel {
 public:
  /// Builds the kernel `name` of denoise/`name`.cl, whose windows reach `reach` cells each way, and
  /// which judges so many `bands` apart.
  void build(Runtime& runtime, const Workspace& work, const std::string& name, int reach, int bands,
             Defines defines);

  /// Which level to filter. See `Level`.
  struct Position {
    int number;
    int grid;
    int next_grid;  ///< That of the next coarser level's picture.
    bool is_coarsest;
  };

  /// `arguments` are the kernel's, from the one after `noise` up to its scratch memory.
  template <class... Arguments>
  void launch(Batch& batch, const Workspace& work, Position at, const Arguments&... arguments) {
    const Level level = describe(at, work, batch.runtime().info);
    batch.launch(kernel_, kernel_.groups(memory_.groups(level.tiles)), work.layers.table(), level,
                 work.tuning, work.noise, arguments..., memory_);
  }

 private:
  [[nodiscard]] Level describe(Position at, const Workspace& work, const DeviceInfo& device) const;

  Kernel kernel_;
  TileMemory memory_;
  Size tile_;  ///< In cells.
};

}  // namespace clcam::denoise
