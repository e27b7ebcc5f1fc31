// The host side of cl_kernels/kit/fill.cl.
#pragma once

#include "kit/painter.hpp"

namespace clcam {

class Filler {
 public:
  void plan(Queue& queue, const FrameInfo& out, const Defines& defines = {}) {
    painter_.build({queue, out, out}, "kit/fill.cl", "fill", defines, {.chroma = Chroma::keep});
  }

  /// Colours are in the frame's codes. Two different ones make a checkerboard.
  void enqueue(Batch& batch, const Frame& out, cl_float4 first, cl_float4 second) {
    painter_.launch(batch, out, first, second);
  }

 private:
  Painter painter_;
};

}  // namespace clcam
