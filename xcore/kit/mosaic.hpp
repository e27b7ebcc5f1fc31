// The colour pattern of a Bayer mosaic.
#pragma once

#include "clcam/format.hpp"

namespace clcam {

/// The column and the row of the red sample in each cell of two by two.
struct RedSite {
  int x = 0;
  int y = 0;
};

inline RedSite red_site(const Format& mosaic) {
  const auto index = static_cast<int>(mosaic.name.find('r'));
  return {index % 2, index / 2};
}

/// The description of a `stride` parameter.
inline constexpr const char* stride_meaning =
    "Bytes per row of raw input, for GStreamer buffers without a video meta. 0 means the default";

}  // namespace clcam
