// Format conversion at one size, as a step of other operations.
#pragma once

#include "kit/colour.hpp"
#include "kit/painter.hpp"

namespace clcam {

class Converter {
 public:
  /// False where chroma must move on its grid, or needs more rows than two: the Scaler does that.
  static bool can_convert(const FrameInfo& in, const FrameInfo& out);

  void plan(const Setup& setup, const Affine& matrix, Defines defines = {},
            bool needs_floats = false);
  void enqueue(Batch& batch, const Frame& in, const Frame& out);

 private:
  bool reorders_ = false;
  Kernel reorderer_;
  Painter painter_;
  cl_float16 matrix_{};
};

}  // namespace clcam
