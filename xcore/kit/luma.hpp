// The host side of cl_kernels/kit/luma.h.
#pragma once

#include "kit/grey.hpp"
#include "kit/painter.hpp"
// It needs OpenCL's types.
#include "kit/luma_map.h"

namespace clcam {

inline LumaMap luma_map(const FrameInfo& info) {
  const Vector3 black = rgb_to_codes(info)({0, 0, 0});
  const Vector3 white = rgb_to_codes(info)({1, 1, 1});
  const auto [r, g, b] = luma_weights(info);
  const double span = white[0] - black[0];
  return {floats(r / span, g / span, b / span, -black[0] / span),
          floats(black[0], black[1], black[2], 0),
          floats(span, white[1] - black[1], white[2] - black[2], 0)};
}

/// For a Painter's kernel.
inline Defines luma_defines(const FrameInfo& in) {
  return Defines().add("IS_RGB", in.format->model == Model::rgb ? 1 : 0);
}

/// For a kernel that only reads. It gets each chroma sample at all the pixels that it covers.
inline Defines luma_reader_defines(const FrameInfo& in) {
  Defines defines = luma_defines(in).add("REPEAT_CHROMA_X", 1).add("REPEAT_CHROMA_Y", 1);
  define_frame(defines, "IN", in);
  return defines;
}

}  // namespace clcam
