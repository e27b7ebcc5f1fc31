// What clsobel and clcanny share: luma in, and a grey picture out.
#pragma once

#include "kit/colour.hpp"

namespace clcam {

/// The `levels` of cl_kernels/kit/grey.h.
inline cl_float4 grey_levels(const FrameInfo& out) {
  cl_float4 levels = colour_codes(0, rgb_to_codes(out));
  levels.s[3] = colour_codes(0xffffff, rgb_to_codes(out)).s[0] - levels.s[0];
  return levels;
}

/// The weights that give luma from the frame's first three components. For RGB they are BT.601's.
inline Vector3 luma_weights(const FrameInfo& in) {
  if (in.format->model != Model::rgb) return {1, 0, 0};
  const auto row = rgb_to_codes(FrameInfo{&format_named("GRAY8"), 1, 1}.with_defaults()).rows[0];
  return {row[0] / 255, row[1] / 255, row[2] / 255};
}

}  // namespace clcam
