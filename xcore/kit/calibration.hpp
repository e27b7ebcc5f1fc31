// Camera calibrations, as OpenCV, ROS and Kalibr save them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kit/lens.hpp"

namespace clcam {

using Numbers = std::vector<double>;

/// One camera. What the file leaves out is empty.
struct Calibration {
  LensModel model = LensModel::none;  ///< `none` if the file does not say.
  Numbers intrinsics{};               ///< fx, fy, cx, cy
  Numbers distortion{};
  Numbers size{};  ///< Of the pictures that were calibrated.
  /// ROS's R, which turns the camera's rays to those of the corrected picture,
  Affine rectification{};
  /// and the fx, fy, cx and cy of its P, which are that picture's.
  Numbers projection{};
  /// Why this camera cannot be used, in a file whose others can.
  std::optional<Error> refusal{};
};

/// The cameras in the order of the file, or none for an empty path. Throws unless one is usable.
std::vector<Calibration> read_calibrations(const std::string& path);

/// fx, fy, cx and cy, from those four or from a camera matrix. Throws if they are impossible.
Numbers to_intrinsics(const Numbers& given);

}  // namespace clcam
