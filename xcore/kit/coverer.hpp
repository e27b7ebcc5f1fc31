// The host side of cl_kernels/kit/cover.cl.
#pragma once

#include "kit/coverage.hpp"
#include "kit/painter.hpp"
#include "kit/scaler.hpp"

namespace clcam {

enum class CoverEffect { fill, pixelate, blur };

/// Copies a frame, and hides a part of it.
class Coverer {
 public:
  struct Config {
    CoverEffect effect = CoverEffect::fill;
    std::uint32_t colour = 0xff000000;
    int cell_side = 1;  ///< For the other effects.
  };

  /// An empty coverage that suits these frames.
  static Coverage nothing_of(const FrameInfo& info);

  void plan(const Setup& setup, const Coverage& coverage, const Config& config);
  void enqueue(Batch& batch, const Frame& in, const Frame& out);

 private:
  Painter painter_;
  DeviceBuffer rows_;
  cl_float4 colour_{};
  int cell_side_ = 1;
  bool reads_cells_ = false;
  Scaler averager_;
  Frame cells_;
};

}  // namespace clcam
