// The host side of cl_kernels/denoise/wavelet.h.
#pragma once

#include "denoise/level.h"
#include "operations/denoise/workspace.hpp"

namespace clcam::denoise {

/// A kernel that filters one wavelet level with each launch.
class WaveletKernel {
 public:
  /// REACH, JUDGED_BANDS and OVERLAPS of wavelet.h.
  struct Kind {
    int reach;
    int bands;
    bool overlaps;
  };

  /// Builds the kernel `name` of denoise/`name`.cl.
  void build(Queue& queue, const Workspace& work, const std::string& name, Kind kind,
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
    const Level level = describe(at, work, batch.queue().info);
    batch.launch(kernel_, kernel_.groups(memory_.groups(level.tiling.count)), work.layers.table(),
                 level, work.tuning, work.noise, arguments..., memory_);
  }

 private:
  [[nodiscard]] Level describe(Position at, const Workspace& work, const DeviceInfo& device) const;

  Kernel kernel_;
  TileMemory memory_;
  Size tile_;  ///< In cells.
};

}  // namespace clcam::denoise
