// The denoiser of one stream of pictures: progressive frames, or the fields of one parity.
#pragma once

#include "kit/painter.hpp"
#include "operations/denoise/noise_meter.hpp"
#include "operations/denoise/spatial_filter.hpp"
#include "operations/denoise/temporal_filter.hpp"

namespace clcam::denoise {

class Denoiser {
 public:
  void plan(const Setup& setup, const DenoiseParams& params, const Tuning& tuning = {});
  /// Measures the noise of `in`, and filters it in time and then in space.
  void clean(Batch& batch, const Frame& in);
  /// Writes the picture that was last cleaned. A field is evened out with `other`, the denoiser of
  /// the other field, which must have cleaned its own. A progressive frame ignores that.
  void write(Batch& batch, const Frame& in, const Frame& out, const Denoiser& other);
  void reset() { knows_noise_ = has_history_ = false; }

  /// The deviation of the noise in the luma that was last cleaned.
  [[nodiscard]] ResultValue measured_sigma() const;

 private:
  void plan_buffers(Queue& queue);
  void plan_conversions(const Setup& setup);
  void split(Batch& batch, const Frame& in, bool blends);
  [[nodiscard]] const DeviceBuffer& clean_luma() const;

  Workspace work_;
  MotionSearch::Tuning motion_tuning_{};
  cl_float16 to_layers_{};
  DeviceBuffer matrices_;
  Kernel input_;
  NoiseMeter meter_;
  TemporalFilter temporal_;
  SpatialFilter spatial_;
  Painter output_;
  bool knows_noise_ = false;
  bool has_history_ = false;
};

}  // namespace clcam::denoise
