#include "kit/geometry.hpp"

#include <algorithm>
#include <cmath>

namespace clcam {
namespace {

bool is_among(Orientation orientation, std::initializer_list<Orientation> set) {
  return std::ranges::count(set, orientation) > 0;
}

/// Shrinks a side to `wanted` and centres it, on multiples of `unit`.
void inset(double wanted, int unit, int& start, int& length) {
  const int whole = length;
  if (std::lround(wanted) >= whole) return;
  length = std::min(std::max(static_cast<int>(std::lround(wanted / unit)), 1) * unit, whole);
  start = (whole - length) / 2 / unit * unit;
}

}  // namespace

bool Geometry::turned() const {
  using enum Orientation;
  return is_among(orientation, {clockwise, counterclockwise, transpose, antitranspose});
}

bool Geometry::reverses_x() const {
  using enum Orientation;
  return is_among(orientation, {half_turn, counterclockwise, mirror, antitranspose});
}

bool Geometry::reverses_y() const {
  using enum Orientation;
  return is_among(orientation, {half_turn, clockwise, flip, antitranspose});
}

Size Geometry::upright_size() const {
  return turned() ? Size{source.height, source.width} : source.size();
}

void Geometry::letterbox(double in_pixel_aspect, const FrameInfo& out) {
  const double source_aspect = in_pixel_aspect * source.width / source.height;
  const double aspect = (turned() ? 1 / source_aspect : source_aspect) / out.pixel_aspect;
  picture = {0, 0, out.width, out.height};
  // The source's width over its height, in pixels, that would fill the output.
  const double shape = out.pixel_aspect * out.width / out.height;
  const double filling = (turned() ? 1 / shape : shape) / in_pixel_aspect;
  if (std::abs(filling * source.height - source.width) < std::max(filling, 1.0)) return;
  const int fields = out.field == Field::both ? 1 : 2;
  inset(out.height * aspect, 1 << out.format->chroma_shift_x, picture.x, picture.width);
  inset(out.width / aspect, fields << out.format->chroma_shift_y, picture.y, picture.height);
}

Point Geometry::to_output(Point input) const {
  double u = (input.x - source.x) / source.width;
  double v = (input.y - source.y) / source.height;
  if (reverses_x()) u = 1 - u;
  if (reverses_y()) v = 1 - v;
  if (turned()) std::swap(u, v);
  return {picture.x + u * picture.width, picture.y + v * picture.height};
}

Point Geometry::to_input(Point output) const {
  double u = (output.x - picture.x) / picture.width;
  double v = (output.y - picture.y) / picture.height;
  if (turned()) std::swap(u, v);
  if (reverses_x()) u = 1 - u;
  if (reverses_y()) v = 1 - v;
  return {source.x + u * source.width, source.y + v * source.height};
}

std::optional<Rect> Geometry::map_region(const Rect& region) const {
  const double x = region.x;
  const double y = region.y;
  return bounding_box(
      std::array{to_output({x, y}), to_output({x + region.width, y + region.height})}, picture);
}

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

}  // namespace clcam
