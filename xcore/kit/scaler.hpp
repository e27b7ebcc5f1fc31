// The host side of cl_kernels/kit/scale.cl: filter tables and tiles.
#pragma once

#include "graph/operation.hpp"
#include "kit/colour.hpp"
#include "kit/filter_taps.hpp"
#include "kit/geometry.hpp"
#include "kit/tile.hpp"

namespace clcam {

class Scaler {
 public:
  struct Config {
    Geometry geometry;
    ScaleMethod method = ScaleMethod::bilinear2;
    Affine matrix;
    std::optional<cl_float4> border;  ///< In output codes. Without it the picture fills the frame.
    bool needs_floats = false;        ///< Whether fixed point would be too coarse.
  };

  /// The geometry's picture may stick out of the frame. Planning the same again is free.
  void plan(const Setup& setup, const Config& config, Defines defines = {});
  void enqueue(Batch& batch, const Frame& in, const Frame& out);

 private:
  using Border = std::optional<std::array<cl_float, 4>>;
  using Planned =
      std::tuple<FrameInfo, FrameInfo, Geometry, ScaleMethod, Affine, Border, bool, std::string>;

  std::optional<Planned> planned_;
  Kernel kernel_;
  DeviceBuffer tables_;
  TileMemory tiles_;
};

}  // namespace clcam
