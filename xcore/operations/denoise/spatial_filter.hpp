// The filter in space.
#pragma once

#include "operations/denoise/wavelet.hpp"

namespace clcam::denoise {

class SpatialFilter {
 public:
  void plan(Queue& queue, const Workspace& work);
  /// Cleans `history` into `spare`, and at Quality::best its luma further into `frame`.
  /// Overwrites both in any case.
  void enqueue(Batch& batch, Workspace& work);

 private:
  void plan_wiener(Queue& queue, const Workspace& work);
  void shrink(Batch& batch, Workspace& work);

  Kernel smooth_;
  WaveletKernel finest_;
  WaveletKernel coarser_;
  Kernel wiener_;
  TileMemory wiener_memory_;
  Tiling wiener_tiling_{};
};

}  // namespace clcam::denoise
