// Where an operation moves the pixels of an input.
#pragma once

#include <functional>
#include <optional>

#include "clcam/results.hpp"

namespace clcam {

/// The functions hold copies of all that they need, since a frame's Results keep them.
struct PointMap {
  /// Each gives none for a point that the other side does not show.
  std::function<std::optional<Point>(Point)> to_output;
  std::function<std::optional<Point>(Point)> to_input;
  Rect picture;  ///< The part of the output that shows the input.
  /// Whether straight lines stay straight. A lens bends them, and may show only a box's middle.
  bool is_straight = true;
  /// Where the device decides for each frame: the map, from that frame's results. Asking for it
  /// waits for the frame, and the members above are unused.
  std::function<PointMap(const Results&)> measured{};

  /// For an input of which the output shows nothing.
  static PointMap hidden() {
    const auto nowhere = [](Point) { return std::optional<Point>(); };
    return {nowhere, nowhere, {}};
  }

  /// The box around what becomes of a region, if any of it is shown.
  [[nodiscard]] std::optional<Rect> map_region(const Rect& region) const;
};

}  // namespace clcam
