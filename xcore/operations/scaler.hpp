// The host side of cl_kernels/scale.cl: filter tables and tiles.
#pragma once

#include "handlers/colour.hpp"
#include "handlers/operation.hpp"
#include "operations/filter_taps.hpp"
#include "operations/geometry.hpp"

namespace clcam {

class Scaler {
 public:
  struct Job {
    Geometry geometry;
    ScaleMethod method = ScaleMethod::bilinear2;
    Affine matrix;
    std::optional<cl_float4> border;  ///< In output codes. Without it the picture fills the frame.
    bool needs_floats = false;        ///< Whether fixed point would be too coarse.
  };

  void plan(const Setup& setup, const Job& job, Defines defines);
  void enqueue(Batch& batch, const Frame& in, const Frame& out);

 private:
  Kernel kernel_;
  Scratch tables_;
  TileMemory tiles_;
};

}  // namespace clcam
