#include "graph/point_map.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace clcam {
namespace {

/// The part of the box around `points` that lies in `limits`, if any.
std::optional<Rect> bounding_box(std::span<const Point> points, const Rect& limits) {
  if (points.empty()) return std::nullopt;
  // Returns the start and the length. A region too small for a pixel keeps one.
  const auto extent = [points](double Point::*axis, int start, int length) {
    const auto [first, last] = std::ranges::minmax(points, {}, axis);
    if (last.*axis <= start || first.*axis >= start + length) return std::pair(0, 0);
    const auto rounded = [](double value, int low, int high) {
      return static_cast<int>(std::lround(std::clamp<double>(value, low, high)));
    };
    const int low = rounded(first.*axis, start, start + length - 1);
    return std::pair(low, rounded(last.*axis, low + 1, start + length) - low);
  };
  const auto [x, width] = extent(&Point::x, limits.x, limits.width);
  const auto [y, height] = extent(&Point::y, limits.y, limits.height);
  if (width == 0 || height == 0) return std::nullopt;
  return Rect{x, y, width, height};
}

}  // namespace

std::optional<Rect> PointMap::map_region(const Rect& region) const {
  const int steps = is_straight ? 1 : 8;
  std::vector<Point> points;
  for (int j = 0; j <= steps; ++j) {
    for (int i = 0; i <= steps; ++i) {
      const auto point = to_output(
          {region.x + 1.0 * region.width * i / steps, region.y + 1.0 * region.height * j / steps});
      if (point) points.push_back(*point);
    }
  }
  return bounding_box(points, picture);
}

}  // namespace clcam
