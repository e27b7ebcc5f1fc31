#include "kit/lens.hpp"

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
  const auto rises = [&](int from, int to) { return distorted(at(to)) > distorted(at(from)); };
  // A fitted rational model often has a pole and a zero that nearly cancel. The curve wavers
  // there, and this many steps later it has resumed its course.
  constexpr int waver = 24;
  const auto resumes = [&](int step) {
    const int later = step + waver;
    return later + 1 < steps && rises(std::max(step - waver, 0), later) && rises(later, later + 1);
  };
  int step = 1;
  while (step + 1 < steps && (rises(step, step + 1) || resumes(step))) ++step;
  return at(step);
}

Affine Lens::tilt() const {
  // The sensor is turned about x and then y, and rays are projected on it along the optical axis.
  const double cx = std::cos(k[12]);
  const double sx = std::sin(k[12]);
  const double cy = std::cos(k[13]);
  const double sy = std::sin(k[13]);
  return Affine::linear(std::array{cx, 0.0, 0.0, -sx * sy, cy, 0.0, sy, -cy * sx, cy * cx});
}

std::optional<Vector3> Lens::ray_of(Point pixel, double field) const {
  if (model == LensModel::none) return Vector3{pixel.x, pixel.y, 1};
  const auto [fx, fy, cx, cy] = intrinsics;
  const Vector3 upright = tilt().inverse()({(pixel.x - cx) / fx, (pixel.y - cy) / fy, 1});
  const Point seen{upright[0] / upright[2], upright[1] / upright[2]};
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
    const Point shift = displacement({x, y});
    radial = {seen.x - shift.x, seen.y - shift.y};
  }
}

std::optional<Point> Lens::pixel_of(const Vector3& ray, double field) const {
  const auto [x, y, z] = ray;
  if (model == LensModel::none) return z != 0 ? std::optional(Point{x / z, y / z}) : std::nullopt;
  const bool fisheye = model == LensModel::fisheye;
  const double length = std::max(std::hypot(x, y), 1e-12);
  const double radius = fisheye ? std::atan2(length, z) : length / z;
  if ((!fisheye && z <= 0) || radius > field) return std::nullopt;
  const double scale = distorted(radius) / length;
  const Point shift = fisheye ? Point() : displacement({x / z, y / z});
  const Vector3 sensed = tilt()({x * scale + shift.x, y * scale + shift.y, 1});
  const auto [fx, fy, cx, cy] = intrinsics;
  return Point{fx * sensed[0] / sensed[2] + cx, fy * sensed[1] / sensed[2] + cy};
}

Point Lens::displacement(Point undistorted) const {
  const auto [x, y] = undistorted;
  const double s = x * x + y * y;
  return {2 * k[2] * x * y + k[3] * (s + 2 * x * x) + s * (k[8] + s * k[9]),
          2 * k[3] * x * y + k[2] * (s + 2 * y * y) + s * (k[10] + s * k[11])};
}

}  // namespace clcam
