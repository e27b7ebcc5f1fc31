// The way from a pixel of a virtual camera to one of a real camera. cl_kernels/kit/trace.h goes the
// same way on the device. Pixel centres are at integers, except in a PointMap.
#pragma once

#include "kit/lens.hpp"

namespace clcam {

enum class Projection { rectilinear, cylindrical, equirectangular };

struct Sight {
  /// From an output pixel, or in a panorama from its ray, to the lens's ray. Without a lens, to an
  /// input pixel.
  Affine homography;
  Lens lens{};
  double field = 0;  ///< How far off its axis the lens sees: see Lens::field_of_view().
  Projection projection = Projection::rectilinear;
  /// In a panorama: the longitude for each column, the latitude or the height on the cylinder for
  /// each row, and both at the first pixel.
  std::array<double, 4> angles{};

  /// Makes it a panorama so many radians wide, whose middle lies `down` below the horizon.
  void set_panorama(Projection kind, double width, const FrameInfo& out, double down = 0);

  /// The lens's ray for an output pixel.
  [[nodiscard]] Vector3 ray_at(Point output) const;
  [[nodiscard]] std::optional<Point> to_input(Point output) const {
    return lens.pixel_of(ray_at(output), field);
  }
  [[nodiscard]] std::optional<Point> to_output(Point input) const;
  [[nodiscard]] PointMap point_map(const FrameInfo& out) const;
};

}  // namespace clcam
