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
  const Size size{static_cast<int>(std::lround(source.width)),
                  static_cast<int>(std::lround(source.height))};
  return turned() ? Size{size.height, size.width} : size;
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

PointMap Geometry::point_map(Point origin) const {
  Geometry moved = *this;
  moved.source.x -= origin.x;
  moved.source.y -= origin.y;
  return {[moved](Point input) { return moved.to_output(input); },
          [moved](Point output) { return moved.to_input(output); }, picture};
}

Rect intersection(const Rect& a, const Rect& b) {
  const int x = std::max(a.x, b.x);
  const int y = std::max(a.y, b.y);
  const int width = std::min(a.x + a.width, b.x + b.width) - x;
  const int height = std::min(a.y + a.height, b.y + b.height) - y;
  return width > 0 && height > 0 ? Rect{x, y, width, height} : Rect();
}

Rect rounded_outwards(const Area& area, Size unit) {
  const auto below = [](double value, int step) {
    return static_cast<int>(std::floor(value / step)) * step;
  };
  const int x = below(area.x, unit.width);
  const int y = below(area.y, unit.height);
  return {x, y, -below(-area.x - area.width, unit.width) - x,
          -below(-area.y - area.height, unit.height) - y};
}

}  // namespace clcam
