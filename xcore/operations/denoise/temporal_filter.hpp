// The filter in time.
#pragma once

#include "operations/denoise/wavelet.hpp"

namespace clcam::denoise {

class TemporalFilter {
 public:
  void plan(Queue& queue, const Workspace& work, const Tuning& tuning);
  /// Leaves the difference between `frame` and the moved `history` in `spare`.
  void subtract(Batch& batch, const Workspace& work);
  /// Makes the new `history` from `frame` and that difference, and updates `removed`.
  void blend(Batch& batch, Workspace& work);

 private:
  void plan_mix(Queue& queue, const Workspace& work);

  Kernel mix_;
  TileMemory mix_memory_;
  Tiling mix_tiling_{};
  Kernel difference_;
  Size difference_tile_;
  WaveletKernel blend_;
  DeviceBuffer filters_;
  DeviceBuffer last_removed_;
};

}  // namespace clcam::denoise
