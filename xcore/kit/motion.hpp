// The host side of cl_kernels/kit/motion.cl.
#pragma once

#include "kit/layers.hpp"

namespace clcam {

/// Finds a vector for each block of luma, to a fraction of a sample, for motion of up to a tenth of
/// the picture's longer side. It needs to know nothing about the noise.
class MotionSearch {
 public:
  /// All are shares of a block's squared difference, which noise dominates.
  struct Tuning {
    cl_float damping;        ///< Holds back the Lucas-Kanade steps of blocks with little texture.
    cl_float switch_margin;  ///< By how much another vector must be better to be chosen.
    cl_float still_margin;   ///< How much a step must explain to move a block that is at rest.
    /// By how much more a vector must beat rest on the coarser grids. Without it, flat noise would
    /// get random vectors.
    cl_float rest_margin;
  };

  /// Luma on grid 0, and on the other grids up to coarsest_grid().
  struct Picture {
    const DeviceBuffer& full;
    const DeviceBuffer& pyramid;
  };

  static int coarsest_grid(const Layers& layers);

  void plan(Queue& queue, const Layers& layers);
  void enqueue(Batch& batch, const Layers& layers, const Tuning& tuning, Picture frame,
               Picture reference);
  /// Forgets the last vectors, which otherwise are among the candidates for the next.
  void reset() { has_vectors_ = false; }

  /// The arguments that cl_kernels/kit/motion.h needs, for grid 0.
  [[nodiscard]] MotionLayout layout() const { return layouts_.front(); }
  [[nodiscard]] const DeviceBuffer& vectors() const { return vectors_; }

 private:
  std::vector<MotionLayout> layouts_{1};
  int tile_blocks_ = 1;
  Kernel search_;
  Kernel refine_;
  TileMemory memory_;
  DeviceBuffer vectors_;
  bool has_vectors_ = false;
};

}  // namespace clcam
