// Where a cropped, turned picture lands in an output frame.
#pragma once

#include "graph/point_map.hpp"

namespace clcam {

struct Geometry {
  Area source;  ///< In the input.
  Orientation orientation = Orientation::identity;
  Rect picture;  ///< In the output. The rest is border.

  /// Whether input rows become output columns.
  [[nodiscard]] bool turned() const;
  /// Whether the input's x and y axes are walked backwards.
  [[nodiscard]] bool reverses_x() const;
  [[nodiscard]] bool reverses_y() const;
  /// The source's size after turning, in whole pixels.
  [[nodiscard]] Size upright_size() const;

  /// Centres the picture in `out` at the source's display aspect, on whole chroma samples. It fills
  /// `out` if the shapes differ by less than an input pixel, as a rounded crop's do.
  void letterbox(double in_pixel_aspect, const FrameInfo& out);

  [[nodiscard]] Point to_output(Point input) const;
  [[nodiscard]] Point to_input(Point output) const;
  /// For points that count from `origin` in the input.
  [[nodiscard]] PointMap point_map(Point origin = {}) const;

  bool operator==(const Geometry&) const = default;
};

/// What two rectangles share. Its size is 0 by 0 if that is nothing.
Rect intersection(const Rect& a, const Rect& b);
/// The least rectangle around `area` whose sides are multiples of `unit`.
Rect rounded_outwards(const Area& area, Size unit = {1, 1});
/// The pixels that share one sample of chroma.
inline Size chroma_block(const Format& format) {
  return {1 << format.chroma_shift_x, 1 << format.chroma_shift_y};
}
inline Rect whole(const FrameInfo& info) { return {0, 0, info.width, info.height}; }

}  // namespace clcam
