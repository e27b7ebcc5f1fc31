// Measuring noise on the device.
#pragma once

#include "operations/denoise/workspace.hpp"

namespace clcam::denoise {

class NoiseMeter {
 public:
  void plan(Queue& queue, const Workspace& work);
  /// Updates `noise` from `frame`, and if it `compares`, from the difference in `spare`.
  void enqueue(Batch& batch, const Workspace& work, bool compares);

 private:
  Lattice luma_{};
  Lattice chroma_{};
  Kernel survey_;
  Kernel tabulate_;
  TileMemory survey_memory_;
  TileMemory tabulate_memory_;
  DeviceBuffer readings_;
};

}  // namespace clcam::denoise
