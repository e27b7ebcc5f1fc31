// .cube files, in Adobe's and in DaVinci Resolve's dialect.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace clcam {

struct Cube {
  struct Table {
    int size = 0;  ///< Points along each axis, or 0 if the file has no such table.
    std::array<double, 3> low{0, 0, 0};   ///< The inputs of the first point,
    std::array<double, 3> high{1, 1, 1};  ///< and of the last.
  };

  Table curves;  ///< Applied first.
  Table cube;
  bool video_range_in = false;
  bool video_range_out = false;
  /// The curves' points, then the cube's with red varying fastest. The fourth number is padding.
  std::vector<std::array<float, 4>> entries;
};

/// Throws with the number of the line at fault.
Cube parse_cube(std::string_view contents);

}  // namespace clcam
