// Measuring noise on the device.
#pragma once

#include "operations/denoise_stage.hpp"

namespace clcam::denoise {

class NoiseMeter {
 public:
  void plan(Runtime& runtime, const Shape& shape);
  /// Updates the table from a frame's planes. A `sigma` that is not negative stands for luma's.
  void enqueue(Batch& batch, const Scratch& planes, double sigma);
  void reset() { fresh_ = true; }

  /// The `Noise` of cl_kernels/denoise_state.h.
  [[nodiscard]] const Scratch& table() const { return table_; }
  /// The deviation of one luma sample's noise, in 8-bit codes. Waits for the frames in flight.
  [[nodiscard]] double sigma() const;

 private:
  Runtime* runtime_ = nullptr;
  Shape shape_;
  Kernel survey_;
  Kernel tabulate_;
  TileMemory survey_memory_;
  TileMemory tabulate_memory_;
  Scratch table_;
  bool fresh_ = true;
};

}  // namespace clcam::denoise
