// Affine and perspective warps, lens correction and virtual cameras.
#include <cmath>
#include <numbers>

#include "graph/describe.hpp"
#include "kit/warper.hpp"
#include "logging.hpp"
#include "operations/warp/calibration.hpp"

namespace clcam {
namespace {

struct WarpParams : Params {
  std::optional<Affine> matrix;
  std::vector<Calibration> calibration;
  int camera = 0;
  LensModel lens = LensModel::none;
  Numbers intrinsics;
  Numbers distortion;
  Numbers calibration_size;
  Numbers rotation;
  double zoom = 1;
  WarpFilter filter = WarpFilter::linear;
  AddressMode address_mode = AddressMode::clamp;
  std::uint32_t border_color = 0xff000000;

  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override {
    return !matrix && lens == LensModel::none && rotation.empty() && zoom == 1 &&
           distortion.empty() && calibration.empty();
  }
};

std::optional<Affine> as_matrix(const NumberRows& rows) {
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

/// "fx fy cx cy", or OpenCV's whole camera matrix.
Numbers as_intrinsics(const NumberRows& rows) { return to_intrinsics(as_list(rows, {4, 9})); }

Numbers as_size(const NumberRows& rows) {
  Numbers n = as_list(rows, {2});
  if (!n.empty() && (n[0] < 1 || n[1] < 1)) fail(Errc::invalid_argument, "the size is empty");
  return n;
}

/// Scales pixel coordinates about the frame's corner, which lies half a pixel before the origin.
Affine resize(double x, double y) {
  return Affine::linear(std::array{x, 0.0, (x - 1) / 2, 0.0, y, (y - 1) / 2, 0.0, 0.0, 1.0});
}

/// From an output pixel to one of a picture like the input. The widths match, so an output of
/// another shape sees more or less above and below.
Affine reframe(const FrameInfo& in, const FrameInfo& out) {
  const double x = 1.0 * in.width / out.width;
  double y = x * in.pixel_aspect / out.pixel_aspect;
  // A size that was rounded is meant to have the same shape.
  if (std::abs(y * out.height - in.height) < std::max(y, 1.0)) y = 1.0 * in.height / out.height;
  Affine result = resize(x, y);
  result.rows[1][2] += (in.height - y * out.height) / 2;
  return result;
}

/// Intrinsics that were measured at `size`, for a frame of another.
std::array<double, 4> rescaled(const Numbers& intrinsics, const Numbers& size, Size frame) {
  const double x = size.empty() ? 1 : frame.width / size[0];
  const double y = size.empty() ? 1 : frame.height / size[1];
  const Vector3 centre = resize(x, y)({intrinsics[2], intrinsics[3], 1});
  return {intrinsics[0] * x, intrinsics[1] * y, centre[0], centre[1]};
}

Affine camera(const std::array<double, 4>& intrinsics, double zoom) {
  const auto [fx, fy, cx, cy] = intrinsics;
  return Affine::linear(std::array{fx * zoom, 0.0, cx, 0.0, fy * zoom, cy, 0.0, 0.0, 1.0});
}

/// Turns axis `from` towards axis `to`.
Affine turn(int from, int to, double degrees) {
  const double angle = degrees * std::numbers::pi / 180;
  Affine result;
  result.rows.at(from).at(from) = result.rows.at(to).at(to) = std::cos(angle);
  result.rows.at(to).at(from) = std::sin(angle);
  result.rows.at(from).at(to) = -std::sin(angle);
  return result;
}

class Warp final : public Filter<WarpParams> {
 public:
  void plan(const Setup& setup) override {
    const auto& [queue, in, out] = setup;
    if (in.field != Field::both) {
      fail(Errc::unsupported, "interlaced video cannot be warped; deinterlace it first");
    }
    const Calibration calibration = chosen_calibration();
    warn_of_doubts(calibration, in);
    log_once(calibration);
    config_ = {.homography = {},
               .lens = lens_for(calibration, in),
               .filter = params.filter,
               .address = params.address_mode,
               .border = colour_codes(params.border_color, rgb_to_codes(out))};
    output_ = {0, 0, out.width, out.height};

    // The way back from an output pixel: undo the size, the matrix, the zoom and the rotation.
    Affine back = params.matrix.value_or(Affine()).inverse() * reframe(in, out);
    // A homography and its negative are the same map, but rays have a direction.
    if (back({out.width / 2.0, out.height / 2.0, 1})[2] < 0) {
      back = Affine::diagonal({-1, -1, -1}) * back;
    }
    const auto corrected = calibration.projection.empty()
                               ? config_.lens.intrinsics
                               : rescaled(calibration.projection, calibration.size, in.size());
    back = calibration.rectification.inverse() * aim() * camera(corrected, params.zoom).inverse() *
           back;
    const bool rays = config_.lens.model != LensModel::none;
    config_.homography = rays ? back : camera(config_.lens.intrinsics, 1) * back;
    field_ = rays ? config_.lens.field_of_view() : 0;
    warper_.plan(setup, config_);
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    warper_.enqueue(batch, in, out);
  }

  [[nodiscard]] std::optional<PointMap> point_map(int /*input*/) const override {
    // A Point has pixel centres at halves, and the warper has them at integers.
    const auto to_output = [lens = config_.lens, field = field_,
                            forward =
                                config_.homography.inverse()](Point input) -> std::optional<Point> {
      const auto ray = lens.ray_of({input.x - 0.5, input.y - 0.5}, field);
      if (!ray) return std::nullopt;
      const auto [x, y, z] = forward(*ray);
      return z > 0 ? std::optional(Point{x / z + 0.5, y / z + 0.5}) : std::nullopt;
    };
    const auto to_input = [lens = config_.lens, field = field_,
                           back = config_.homography](Point output) {
      const auto pixel = lens.pixel_of(back({output.x - 0.5, output.y - 0.5, 1}), field);
      return pixel ? std::optional(Point{pixel->x + 0.5, pixel->y + 0.5}) : std::nullopt;
    };
    return PointMap{to_output, to_input, output_, config_.lens.model == LensModel::none};
  }

 private:
  /// The file's camera, or an empty calibration if there is no file.
  [[nodiscard]] Calibration from_file() const {
    const auto& cameras = params.calibration;
    if (cameras.empty()) return {};
    if (std::cmp_greater_equal(params.camera, cameras.size())) {
      fail(Errc::invalid_argument, "camera is ", params.camera, ", but the calibration has ",
           cameras.size(), ", which count from 0");
    }
    const Calibration& camera = cameras[params.camera];
    if (camera.refusal) fail(Errc::invalid_argument, camera.refusal->what());
    return camera;
  }

  /// What the parameters give takes the place of the file's.
  [[nodiscard]] Calibration chosen_calibration() const {
    Calibration result = from_file();
    if (!params.intrinsics.empty()) result.intrinsics = params.intrinsics;
    if (!params.distortion.empty()) result.distortion = params.distortion;
    if (!params.calibration_size.empty()) result.size = params.calibration_size;
    if (params.lens != LensModel::none) {
      if (result.model != LensModel::none && result.model != params.lens) {
        fail(Errc::invalid_argument, "lens is not the model that the calibration names");
      }
      result.model = params.lens;
    } else if (result.model == LensModel::none && !params.calibration.empty()) {
      // OpenCV gives a pinhole lens at least five coefficients.
      result.model = result.distortion.size() == 4 ? LensModel::fisheye : LensModel::pinhole;
    }
    return result;
  }

  void log_once(const Calibration& calibration) {
    if (params.calibration.empty()) return;
    std::string facts =
        text("the calibration is of a ",
             calibration.model == LensModel::fisheye ? "fisheye" : "pinhole", " lens");
    for (const auto& [name, numbers] : {std::pair{", size", &calibration.size},
                                        {", intrinsics", &calibration.intrinsics},
                                        {", distortion", &calibration.distortion}}) {
      facts += numbers->empty() ? "" : name;
      for (const double number : *numbers) facts += text(' ', number);
    }
    if (std::exchange(logged_, facts) != facts) Log{LogLevel::info}(facts);
  }

  void warn_of_doubts(const Calibration& calibration, const FrameInfo& in) {
    warn_if(calibration.model == LensModel::none && !params.distortion.empty(),
            "distortion has no effect without lens=pinhole or lens=fisheye");
    warn_if(calibration.model == LensModel::fisheye && params.lens == LensModel::none &&
                from_file().model == LensModel::none,
            "the calibration has four coefficients and names no model, so it is taken for a "
            "fisheye's; set lens to say which it is");
    const Numbers& size = calibration.size;
    const double stretch = size.empty() ? 1 : size[0] * in.height / (size[1] * in.width);
    warn_if(std::abs(stretch - 1) > 0.02 && std::abs(stretch / in.pixel_aspect - 1) > 0.02,
            "the frames have another shape than those that were calibrated; the correction is "
            "right only if they are stretched, and not cropped");
  }

  [[nodiscard]] Lens lens_for(const Calibration& calibration, const FrameInfo& in) const {
    // Without a calibration, zoom and rotation are about the centre of an ordinary lens.
    const double width = in.width;
    Lens lens{calibration.model,
              {width, width * in.pixel_aspect, (width - 1) / 2, (in.height - 1) / 2.0}};
    const bool has_lens = calibration.model != LensModel::none;
    // A view that is turned aside needs rays, to tell what lies behind the camera.
    const Numbers& angles = params.rotation;
    const bool aside = !angles.empty() && (angles[0] != 0 || angles[1] != 0);
    if (aside && !has_lens) lens.model = LensModel::pinhole;
    if (calibration.intrinsics.empty()) {
      if (!has_lens) return lens;
      fail(Errc::invalid_argument, "a lens needs a calibration, or intrinsics: \"fx fy cx cy\"");
    }
    if (has_lens) std::ranges::copy(calibration.distortion, lens.k.begin());
    if (calibration.model == LensModel::fisheye &&
        std::any_of(lens.k.begin() + 4, lens.k.end(), [](double k) { return k != 0; })) {
      fail(Errc::invalid_argument, "distortion: a fisheye lens takes 4 numbers, not ",
           calibration.distortion.size());
    }
    lens.intrinsics = rescaled(calibration.intrinsics, calibration.size, in.size());
    return lens;
  }

  /// From the virtual camera's rays to the real one's. x is right, y down and z ahead.
  [[nodiscard]] Affine aim() const {
    if (params.rotation.empty()) return {};
    return turn(2, 0, params.rotation[0]) * turn(1, 2, params.rotation[1]) *
           turn(0, 1, params.rotation[2]);
  }

  Warper::Config config_;
  double field_ = 0;  ///< The lens's field_of_view().
  Rect output_;
  std::string logged_;
  Warper warper_;
};

}  // namespace

HandlerType describe_warp() {
  using P = WarpParams;
  return Describe<Warp>("warp", "Corrects lenses and applies affine or perspective maps",
                        {.resizes = true, .reframes = true})
      .numbers(
          "matrix", &P::matrix, as_matrix,
          "6 or 9 numbers that take input pixels to output pixels, after the lens is corrected")
      .text("calibration", &P::calibration, read_calibrations,
            "A file from OpenCV, ROS or Kalibr, read whenever this is set")
      .number("camera", &P::camera, 0, 255, "Which of that file's cameras, counted from 0")
      .choice("lens", &P::lens, {"none", "pinhole", "fisheye"}, "OpenCV's model of the lens")
      .numbers("intrinsics", &P::intrinsics, as_intrinsics,
               "\"fx fy cx cy\", or the camera matrix's 9 numbers")
      .numbers(
          "distortion", &P::distortion,
          [](const NumberRows& rows) {
            return as_list(rows, {4, 5, 8, 12, 14});
          },
          "The lens's coefficients, in OpenCV's order")
      .numbers("calibration-size", &P::calibration_size, as_size,
               "\"width height\" at which the lens was calibrated, if not the frame's")
      .numbers(
          "rotation", &P::rotation, [](const NumberRows& rows) { return as_list(rows, {3}); },
          "\"yaw pitch roll\" in degrees, which turn the view right, up and clockwise")
      .number("zoom", &P::zoom, 0.01, 100, "Multiplies the focal length")
      .choice("filter", &P::filter, {"nearest", "linear", "cubic", "sampler"},
              "Interpolation. sampler is linear, in the device's texture unit")
      .choice("address-mode", &P::address_mode,
              {"clamp", "clamp-to-edge", "repeat", "mirrored-repeat"},
              "What lies outside the input. clamp shows border-color")
      .color("border-color", &P::border_color, "As 0xAARRGGBB");
}

}  // namespace clcam
