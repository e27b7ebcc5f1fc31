#include "operations/lens.hpp"

#include <cmath>
#include <numbers>

#include "arithmetic.hpp"

namespace clcam {

double Lens::distorted(double radius) const {
  const double s = radius * radius;
  if (model == LensModel::fisheye) {
    return radius * (1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3]))));
  }
  return radius * (1 + s * (k[0] + s * (k[1] + s * k[4]))) /
         (1 + s * (k[5] + s * (k[6] + s * k[7])));
}

double Lens::field_of_view() const {
  constexpr int steps = 1024;
  const auto at = [this](int step) {
    const double angle = std::numbers::pi * step / steps;
    return model == LensModel::fisheye ? angle : std::tan(angle / 2);
  };
  int step = 1;
  while (step + 1 < steps && distorted(at(step + 1)) > distorted(at(step))) ++step;
  return at(step);
}

std::optional<Vector3> Lens::ray_of(Point pixel, double field) const {
  if (model == LensModel::none) return Vector3{pixel.x, pixel.y, 1};
  const auto [fx, fy, cx, cy] = intrinsics;
  const Point seen{(pixel.x - cx) / fx, (pixel.y - cy) / fy};
  // The radial part is inverted by bisection, and the small tangential part by iteration.
  Point radial = seen;
  for (int round = 0;; ++round) {
    const double length = std::max(std::hypot(radial.x, radial.y), 1e-12);
    if (length > distorted(field)) return std::nullopt;
    const double r =
        solve_rising([this](double radius) { return distorted(radius); }, length, 0, field);
    const double scale = (model == LensModel::fisheye ? std::sin(r) : r) / length;
    const double x = radial.x * scale;
    const double y = radial.y * scale;
    if (model == LensModel::fisheye) return Vector3{x, y, std::cos(r)};
    if (round == 3) return Vector3{x, y, 1};
    const double s = r * r;
    radial = {seen.x - 2 * k[2] * x * y - k[3] * (s + 2 * x * x) - s * (k[8] + s * k[9]),
              seen.y - 2 * k[3] * x * y - k[2] * (s + 2 * y * y) - s * (k[10] + s * k[11])};
  }
}

}  // namespace clcam
