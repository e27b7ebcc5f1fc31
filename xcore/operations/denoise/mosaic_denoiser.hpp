// The denoiser of a stream of Bayer mosaics. cl_kernels/denoise/mosaic.h explains the parts.
#pragma once

#include "operations/denoise/denoiser.hpp"

namespace clcam::denoise {

/// First it cleans the colour, at half size. With that taken out, the mosaic is a grey picture with
/// white noise, and what is found in that is the noise of the mosaic.
class MosaicDenoiser {
 public:
  void plan(const Setup& setup, const DenoiseParams& params);
  void enqueue(Batch& batch, const Frame& in, const Frame& out);
  void reset();
  [[nodiscard]] ResultValue measured_sigma() const { return luma_denoiser_.measured_sigma(); }

 private:
  bool follows_levels_ = false;
  bool has_levels_ = false;
  DeviceBuffer levels_;
  Kernel leveller_;
  TileMemory leveller_memory_;
  Painter splitter_;
  Frame cells_;
  Denoiser colour_denoiser_;
  Frame clean_cells_;
  Painter subtracter_;
  Frame luma_;
  Denoiser luma_denoiser_;
  Frame clean_luma_;
  Painter output_;
};

}  // namespace clcam::denoise
