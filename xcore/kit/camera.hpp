// A real camera, from what the parameters say about it.
#pragma once

#include "clcam/parameter.hpp"
#include "kit/calibration.hpp"

namespace clcam {

/// The parameters that describe a lens. Those that are set take the place of the file's values.
struct CameraSettings {
  std::vector<Calibration> calibration;
  int camera = 0;
  LensModel lens = LensModel::none;
  Numbers intrinsics;
  Numbers distortion;
  Numbers calibration_size;
  double lens_fov = 0;  ///< In degrees, or 0 if it is not known.
};

// What turns the text of those parameters into their values.
Numbers as_intrinsics(const NumberRows& rows);
Numbers as_distortion(const NumberRows& rows);
Numbers as_size(const NumberRows& rows);
/// Yaw, pitch and roll.
Numbers as_angles(const NumberRows& rows);
/// An affine or perspective map, from 6 or 9 numbers.
std::optional<Affine> as_homography(const NumberRows& rows);

struct Camera {
  /// Without any model, `lens` is an ordinary one only if the caller `needs_rays`.
  Camera(const CameraSettings& settings, const FrameInfo& in, bool needs_rays);

  Lens lens;
  double field = 0;                   ///< How far off the axis it sees: see Lens::field_of_view().
  Affine rectification;               ///< From its rays to those of the corrected picture,
  std::array<double, 4> corrected{};  ///< and that picture's intrinsics.
  std::vector<std::string> doubts;    ///< Warnings about the settings.
  std::string facts;                  ///< For the log: what a calibration file has said.
};

double radians(double degrees);
/// From the rays of a camera that is turned right, up and clockwise to those of one that is not.
/// x is right, y down and z ahead.
Affine turned_by(double yaw, double pitch, double roll);
inline Affine turned_by(const Numbers& degrees) {
  return degrees.empty() ? Affine() : turned_by(degrees[0], degrees[1], degrees[2]);
}
/// From rays to pixels.
Affine camera_matrix(const std::array<double, 4>& intrinsics, double zoom = 1);
/// Scales pixel coordinates about the frame's corner, which lies half a pixel before the origin.
Affine resized_by(double x, double y);

}  // namespace clcam
