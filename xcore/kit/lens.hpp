// OpenCV's lens models. Kernels trace rays through them, and this finds the way back.
#pragma once

#include <array>
#include <optional>

#include "kit/colour.hpp"
#include "kit/geometry.hpp"

namespace clcam {

enum class LensModel { none, pinhole, fisheye };

struct Lens {
  LensModel model = LensModel::none;
  std::array<double, 4> intrinsics{1, 1, 0, 0};  ///< fx, fy, cx, cy
  std::array<double, 14> k{};                    ///< In OpenCV's order.

  /// The radius (pinhole) or angle (fisheye) up to which the model is one to one. Past it the
  /// polynomial folds back, and would show a ghost of the picture.
  [[nodiscard]] double field_of_view() const;
  /// The homography of a tilted sensor, which follows the distortion.
  [[nodiscard]] Affine tilt() const;
  [[nodiscard]] bool is_tilted() const { return k[12] != 0 || k[13] != 0; }
  /// The ray that lands on a pixel, if one within `field` does. Without a lens, the pixel itself.
  [[nodiscard]] std::optional<Vector3> ray_of(Point pixel, double field) const;
  /// The other way.
  [[nodiscard]] std::optional<Point> pixel_of(const Vector3& ray, double field) const;

 private:
  /// The pinhole model's tangential and thin-prism terms.
  [[nodiscard]] Point displacement(Point undistorted) const;
  [[nodiscard]] double distorted(double radius) const;
};

}  // namespace clcam
