// Where an operation moves the pixels of an input.
#pragma once

#include <functional>
#include <optional>

#include "clcam/frame.hpp"

namespace clcam {

/// The functions hold copies of all that they need, since a frame's Results keep them.
struct PointMap {
  /// Each gives none for a point that the other side does not show.
  std::function<std::optional<Point>(Point)> to_output;
  std::function<std::optional<Point>(Point)> to_input;
  Rect picture;  ///< The part of the output that shows the input.
  /// Whether straight lines stay straight. A lens bends them, and may show only a box's middle.
  bool is_straight = true;

  /// The box around what becomes of a region, if any of it is shown.
  [[nodiscard]] std::optional<Rect> map_region(const Rect& region) const;
};

}  // namespace clcam
