#include "kit/sight.hpp"

#include <cmath>

namespace clcam {

void Sight::set_panorama(Projection kind, double width, const FrameInfo& out, double down) {
  projection = kind;
  const double across = width / out.width;
  const double step = across / out.pixel_aspect;
  angles = {across, step, -across * (out.width - 1) / 2, down - step * (out.height - 1) / 2};
}

Vector3 Sight::ray_at(Point output) const {
  if (projection == Projection::rectilinear) return homography({output.x, output.y, 1});
  const double longitude = angles[0] * output.x + angles[2];
  const double down = angles[1] * output.y + angles[3];
  const bool is_sphere = projection == Projection::equirectangular;
  const double radius = is_sphere ? std::cos(down) : 1;
  return homography({radius * std::sin(longitude), is_sphere ? std::sin(down) : down,
                     radius * std::cos(longitude)});
}

std::optional<Point> Sight::to_output(Point input) const {
  const auto ray = lens.ray_of(input, field);
  if (!ray) return std::nullopt;
  const auto [x, y, z] = homography.inverse()(*ray);
  if (projection == Projection::rectilinear)
    return z > 0 ? std::optional(Point{x / z, y / z}) : std::nullopt;
  const double height = y / std::max(std::hypot(x, z), 1e-9);
  const double down = projection == Projection::equirectangular ? std::atan(height) : height;
  return Point{(std::atan2(x, z) - angles[2]) / angles[0], (down - angles[3]) / angles[1]};
}

PointMap Sight::point_map(const FrameInfo& out) const {
  const auto between_halves = [this](auto way) {
    return [sight = *this, way](Point from) {
      const auto to = (sight.*way)({from.x - 0.5, from.y - 0.5});
      return to ? std::optional(Point{to->x + 0.5, to->y + 0.5}) : std::nullopt;
    };
  };
  return {between_halves(&Sight::to_output), between_halves(&Sight::to_input), whole(out),
          lens.model == LensModel::none};
}

}  // namespace clcam
