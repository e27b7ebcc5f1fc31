#include "kit/camera.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "text.hpp"

namespace clcam {
namespace {

/// Intrinsics that were measured at `size`, for a frame of another.
std::array<double, 4> rescaled(const Numbers& intrinsics, const Numbers& size, Size frame) {
  const double x = size.empty() ? 1 : frame.width / size[0];
  const double y = size.empty() ? 1 : frame.height / size[1];
  const Vector3 centre = resized_by(x, y)({intrinsics[2], intrinsics[3], 1});
  return {intrinsics[0] * x, intrinsics[1] * y, centre[0], centre[1]};
}

/// Turns axis `from` towards axis `to`.
Affine turn(int from, int to, double degrees) {
  const double angle = radians(degrees);
  Affine result;
  result.rows.at(from).at(from) = result.rows.at(to).at(to) = std::cos(angle);
  result.rows.at(to).at(from) = std::sin(angle);
  result.rows.at(from).at(to) = -std::sin(angle);
  return result;
}

/// The file's camera, or an empty calibration if there is no file.
Calibration from_file(const CameraSettings& settings) {
  const auto& cameras = settings.calibration;
  if (cameras.empty()) return {};
  if (std::cmp_greater_equal(settings.camera, cameras.size())) {
    fail(Errc::invalid_argument, "camera is ", settings.camera, ", but the calibration has ",
         cameras.size(), ", which count from 0");
  }
  const Calibration& camera = cameras[settings.camera];
  if (camera.refusal) fail(Errc::invalid_argument, camera.refusal->what());
  return camera;
}

Calibration chosen_calibration(const CameraSettings& settings) {
  Calibration result = from_file(settings);
  if (!settings.intrinsics.empty()) result.intrinsics = settings.intrinsics;
  if (!settings.distortion.empty()) result.distortion = settings.distortion;
  if (!settings.calibration_size.empty()) result.size = settings.calibration_size;
  if (settings.lens != LensModel::none) {
    if (result.model != LensModel::none && result.model != settings.lens) {
      fail(Errc::invalid_argument, "lens is not the model that the calibration names");
    }
    result.model = settings.lens;
  } else if (result.model == LensModel::none && !settings.calibration.empty()) {
    // OpenCV gives a pinhole lens at least five coefficients.
    result.model = result.distortion.size() == 4 ? LensModel::fisheye : LensModel::pinhole;
  }
  return result;
}

std::string facts_of(const Calibration& calibration) {
  std::string facts =
      text("the calibration is of a ",
           calibration.model == LensModel::fisheye ? "fisheye" : "pinhole", " lens");
  for (const auto& [name, numbers] : {std::pair{", size", &calibration.size},
                                      {", intrinsics", &calibration.intrinsics},
                                      {", distortion", &calibration.distortion}}) {
    facts += numbers->empty() ? "" : name;
    for (const double number : *numbers) facts += text(' ', number);
  }
  return facts;
}

std::vector<std::string> doubts_about(const CameraSettings& settings,
                                      const Calibration& calibration, const FrameInfo& in) {
  std::vector<std::string> doubts;
  if (calibration.model == LensModel::none && !settings.distortion.empty())
    doubts.emplace_back("distortion has no effect without lens=pinhole or lens=fisheye");
  if (calibration.model == LensModel::fisheye && settings.lens == LensModel::none &&
      from_file(settings).model == LensModel::none)
    doubts.emplace_back(
        "the calibration has four coefficients and names no model, so it is taken for a fisheye's; "
        "set lens to say which it is");
  const Numbers& size = calibration.size;
  const double stretch = size.empty() ? 1 : size[0] * in.height / (size[1] * in.width);
  if (std::abs(stretch - 1) > 0.02 && std::abs(stretch / in.pixel_aspect - 1) > 0.02)
    doubts.emplace_back(
        "the frames have another shape than those that were calibrated; the correction is right "
        "only if they are stretched, and not cropped");
  return doubts;
}

/// The focal length, in pixels across, of a centred lens of which only its angle may be known.
double ideal_focal_length(LensModel model, double degrees, const FrameInfo& in) {
  if (model == LensModel::fisheye)
    return std::min(1.0 * in.width, in.height / in.pixel_aspect) / radians(degrees);
  if (degrees >= 180)
    fail(Errc::invalid_argument, "only a fisheye lens can see ", degrees, " degrees");
  if (degrees > 0) return in.width / 2.0 / std::tan(radians(degrees) / 2);
  if (model == LensModel::pinhole)
    fail(Errc::invalid_argument,
         "a pinhole lens needs a calibration, or intrinsics: \"fx fy cx cy\", or lens-fov");
  return in.width;
}

}  // namespace

Camera::Camera(const CameraSettings& settings, const FrameInfo& in, bool needs_rays) {
  const Calibration calibration = chosen_calibration(settings);
  const bool is_fisheye = calibration.model == LensModel::fisheye;
  const bool is_ideal = calibration.intrinsics.empty();
  const double degrees = settings.lens_fov == 0 && is_fisheye && is_ideal ? 180 : settings.lens_fov;
  lens.model =
      calibration.model == LensModel::none && needs_rays ? LensModel::pinhole : calibration.model;
  if (is_ideal) {
    const double focal = ideal_focal_length(calibration.model, degrees, in);
    lens.intrinsics = {focal, focal * in.pixel_aspect, (in.width - 1) / 2.0, (in.height - 1) / 2.0};
  } else {
    lens.intrinsics = rescaled(calibration.intrinsics, calibration.size, in.size());
  }
  if (calibration.model != LensModel::none)
    std::ranges::copy(calibration.distortion, lens.k.begin());
  if (is_fisheye &&
      std::any_of(lens.k.begin() + 4, lens.k.end(), [](double k) { return k != 0; })) {
    fail(Errc::invalid_argument, "distortion: a fisheye lens takes 4 numbers, not ",
         calibration.distortion.size());
  }
  if (lens.model != LensModel::none) field = lens.field_of_view();
  if (is_fisheye && degrees > 0) field = std::min(field, radians(degrees) / 2);
  rectification = calibration.rectification;
  corrected = calibration.projection.empty()
                  ? lens.intrinsics
                  : rescaled(calibration.projection, calibration.size, in.size());
  doubts = doubts_about(settings, calibration, in);
  if (!settings.calibration.empty()) facts = facts_of(calibration);
}

Numbers as_intrinsics(const NumberRows& rows) { return to_intrinsics(as_list(rows, {4, 9})); }
Numbers as_distortion(const NumberRows& rows) { return as_list(rows, {4, 5, 8, 12, 14}); }
Numbers as_angles(const NumberRows& rows) { return as_list(rows, {3}); }

Numbers as_size(const NumberRows& rows) {
  Numbers n = as_list(rows, {2});
  if (!n.empty() && (n[0] < 1 || n[1] < 1)) fail(Errc::invalid_argument, "the size is empty");
  return n;
}

std::optional<Affine> as_homography(const NumberRows& rows) {
  Numbers numbers = as_list(rows, {6, 9});
  if (numbers.empty()) return std::nullopt;
  if (numbers.size() == 6) numbers.insert(numbers.end(), {0, 0, 1});
  const Affine matrix = Affine::linear(numbers);
  // Singular means that the determinant's terms cancel, whatever their size.
  double terms = 0;
  for (int c = 0; c < 3; ++c) {
    const auto at = [&](int r, int right) {
      return std::abs(matrix.rows.at(r).at((c + right) % 3));
    };
    terms += at(0, 0) * (at(1, 1) * at(2, 2) + at(1, 2) * at(2, 1));
  }
  if (!(std::abs(matrix.determinant()) > 1e-10 * terms)) {
    fail(Errc::invalid_argument, "the matrix is singular");
  }
  return matrix;
}

double radians(double degrees) { return degrees * std::numbers::pi / 180; }

Affine turned_by(double yaw, double pitch, double roll) {
  return turn(2, 0, yaw) * turn(1, 2, pitch) * turn(0, 1, roll);
}

Affine camera_matrix(const std::array<double, 4>& intrinsics, double zoom) {
  const auto [fx, fy, cx, cy] = intrinsics;
  return Affine::linear(std::array{fx * zoom, 0.0, cx, 0.0, fy * zoom, cy, 0.0, 0.0, 1.0});
}

Affine resized_by(double x, double y) {
  return Affine::linear(std::array{x, 0.0, (x - 1) / 2, 0.0, y, (y - 1) / 2, 0.0, 0.0, 1.0});
}

}  // namespace clcam
