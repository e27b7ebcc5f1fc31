// Affine and perspective warps, lens correction, virtual cameras and panoramas.
#include <cmath>
#include <numbers>

#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "kit/camera.hpp"
#include "kit/warper.hpp"
#include "logging.hpp"

namespace clcam {
namespace {

using std::numbers::pi;

enum class Mount { wall, ceiling, floor };

struct WarpParams : Params {
  std::optional<Affine> matrix;
  std::vector<Calibration> calibration;
  int camera = 0;
  LensModel lens = LensModel::none;
  Numbers intrinsics;
  Numbers distortion;
  Numbers calibration_size;
  double lens_fov = 0;
  Numbers rotation;
  Projection projection = Projection::rectilinear;
  Mount mount = Mount::wall;
  double pan = 0;
  IfSet<double> tilt;
  double roll = 0;
  double fov = 0;
  double zoom = 1;
  WarpFilter filter = WarpFilter::linear;
  bool anti_alias = true;
  AddressMode address_mode = AddressMode::clamp;
  std::uint32_t border_color = 0xff000000;

  /// Whether it is a panorama around the lens's axis, whose horizon stays level.
  [[nodiscard]] bool looks_all_round() const {
    return projection != Projection::rectilinear && mount != Mount::wall;
  }

  /// Such a view needs rays, to tell what lies behind the camera.
  [[nodiscard]] bool looks_aside() const {
    return (!rotation.empty() && (rotation[0] != 0 || rotation[1] != 0)) || pan != 0 ||
           tilt.value_or(0) != 0 || mount != Mount::wall || projection != Projection::rectilinear;
  }

  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override {
    return !matrix && lens == LensModel::none && rotation.empty() && zoom == 1 &&
           distortion.empty() && calibration.empty() && !looks_aside() && roll == 0 && fov == 0;
  }

  /// A whole turn of a half sphere is four times as wide as it is high.
  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    if (!looks_all_round()) return in;
    FrameInfo out = in;
    out.height = std::min(round_up(std::min(in.width, in.height), 4) / 2, max_frame_side / 4);
    out.width = 4 * out.height;
    out.pixel_aspect = 1;
    return out;
  }
};

/// From an output pixel to one of a picture like the input. The widths match, so an output of
/// another shape sees more or less above and below.
Affine reframe(const FrameInfo& in, const FrameInfo& out) {
  const double x = 1.0 * in.width / out.width;
  double y = x * in.pixel_aspect / out.pixel_aspect;
  // A size that was rounded is meant to have the same shape.
  if (std::abs(y * out.height - in.height) < std::max(y, 1.0)) y = 1.0 * in.height / out.height;
  Affine result = resized_by(x, y);
  result.rows[1][2] += (in.height - y * out.height) / 2;
  return result;
}

/// The angle that a camera sees across the middle of its frame.
double own_angle(const Camera& camera, const FrameInfo& in) {
  const auto side = [&](double x) {
    const auto ray = camera.lens.ray_of({x, camera.lens.intrinsics[3]}, camera.field);
    const double limit =
        camera.lens.model == LensModel::fisheye ? camera.field : std::atan(camera.field);
    return ray ? std::atan2(std::abs((*ray)[0]), (*ray)[2]) : limit;
  };
  return side(-0.5) + side(in.width - 0.5);
}

class Warp final : public Filter<WarpParams> {
 public:
  void plan(const Setup& setup) override {
    const auto& [queue, in, out] = setup;
    if (in.field != Field::both) {
      fail(Errc::unsupported, "interlaced video cannot be warped; deinterlace it first");
    }
    const Camera camera({params.calibration, params.camera, params.lens, params.intrinsics,
                         params.distortion, params.calibration_size, params.lens_fov},
                        in, params.looks_aside());
    warnings.insert(camera.doubts.begin(), camera.doubts.end());
    if (std::exchange(logged_, camera.facts) != camera.facts && !logged_.empty())
      Log{LogLevel::info}(logged_);

    Sight sight{camera.rectification.inverse() * aim(), camera.lens, camera.field};
    if (params.projection == Projection::rectilinear) {
      sight.homography = sight.homography * flat_view(camera, in, out);
    } else {
      make_panorama(sight, camera, in, out);
    }
    if (camera.lens.model == LensModel::none)
      sight.homography = camera_matrix(camera.lens.intrinsics) * sight.homography;
    warper_.plan(setup, {.sight = sight,
                         .filter = params.filter,
                         .address = params.address_mode,
                         .border = colour_codes(params.border_color, rgb_to_codes(out)),
                         .anti_aliases = params.anti_alias});
    point_map_ = sight.point_map(out);
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    warper_.enqueue(batch, in, out);
  }

  [[nodiscard]] std::optional<PointMap> point_map(int /*input*/) const override {
    return point_map_;
  }

 private:
  /// From the virtual camera's rays, through the room's, to the real camera's. The top of a ceiling
  /// camera's picture is ahead, and so is the bottom of a floor camera's.
  [[nodiscard]] Affine aim() const {
    const double pitch = params.mount == Mount::wall      ? 0
                         : params.mount == Mount::ceiling ? 90
                                                          : -90;
    const double tilt = params.looks_all_round() ? 0 : params.tilt.value_or(0);
    return turned_by(params.rotation) * turned_by(0, pitch, 0) *
           turned_by(params.pan, tilt, params.roll);
  }

  /// From an output pixel to its ray: it undoes the size, the matrix and the zoom.
  [[nodiscard]] Affine flat_view(const Camera& camera, const FrameInfo& in,
                                 const FrameInfo& out) const {
    Affine back = params.matrix.value_or(Affine()).inverse() * reframe(in, out);
    // A homography and its negative are the same map, but rays have a direction.
    if (back({out.width / 2.0, out.height / 2.0, 1})[2] < 0)
      back = Affine::diagonal({-1, -1, -1}) * back;
    if (params.fov >= 180)
      fail(Errc::invalid_argument, "fov is ", params.fov,
           ", but a rectilinear view is narrower than 180 degrees; choose another projection");
    auto intrinsics = camera.corrected;
    if (params.fov > 0) {
      const double focal = in.width / 2.0 / std::tan(radians(params.fov) / 2);
      intrinsics = {focal, focal * in.pixel_aspect, (in.width - 1) / 2.0, (in.height - 1) / 2.0};
    }
    return camera_matrix(intrinsics, params.zoom).inverse() * back;
  }

  void make_panorama(Sight& sight, const Camera& camera, const FrameInfo& in,
                     const FrameInfo& out) const {
    if (params.matrix)
      fail(Errc::invalid_argument, "matrix applies only to the rectilinear projection");
    const double natural = params.looks_all_round() ? 2 * pi : own_angle(camera, in);
    const double width = (params.fov > 0 ? radians(params.fov) : natural) / params.zoom;
    const bool is_sphere = params.projection == Projection::equirectangular;
    double down = 0;
    if (params.looks_all_round() && params.tilt) {
      const double tilt = radians(std::clamp(*params.tilt, -89.0, 89.0));
      down = is_sphere ? -radians(*params.tilt) : -std::tan(tilt);
    } else if (params.looks_all_round()) {
      // It shows the side of the horizon that the camera sees, and does not pass the pole.
      const double half = width * out.height / (out.width * out.pixel_aspect) / 2;
      down = (params.mount == Mount::ceiling ? 1 : -1) *
             (is_sphere ? std::clamp(pi / 2 - half, 0.0, half) : half);
    }
    sight.set_panorama(params.projection, width, out, down);
  }

  std::optional<PointMap> point_map_;
  std::string logged_;
  Warper warper_;
};

}  // namespace

HandlerType describe_warp() {
  using P = WarpParams;
  return Describe<Warp>(
             "warp",
             "Corrects lenses, aims virtual cameras, unrolls panoramas and applies perspective",
             {.resizes = true, .reframes = true})
      .numbers(
          "matrix", &P::matrix, as_homography,
          "6 or 9 numbers that take input pixels to output pixels, after the lens is corrected")
      .text("calibration", &P::calibration, read_calibrations,
            "A file from OpenCV, ROS or Kalibr, read whenever this is set")
      .number("camera", &P::camera, 0, 255, "Which of that file's cameras, counted from 0")
      .choice("lens", &P::lens, {"none", "pinhole", "fisheye"}, "OpenCV's model of the lens")
      .numbers("intrinsics", &P::intrinsics, as_intrinsics,
               "\"fx fy cx cy\", or the camera matrix's 9 numbers")
      .numbers("distortion", &P::distortion, as_distortion,
               "The lens's coefficients, in OpenCV's order")
      .numbers("calibration-size", &P::calibration_size, as_size,
               "\"width height\" at which the lens was calibrated, if not the frame's")
      .number("lens-fov", &P::lens_fov, 0, 360,
              "Degrees across a fisheye's circle or an ordinary lens's width. With 0, an "
              "uncalibrated fisheye has 180")
      .numbers("rotation", &P::rotation, as_angles,
               "\"yaw pitch roll\" in degrees, which turn the view right, up and clockwise")
      .choice("projection", &P::projection, {"rectilinear", "cylindrical", "equirectangular"},
              "Of the output. The last two are panoramas")
      .choice("mount", &P::mount, {"wall", "ceiling", "floor"},
              "Whether the camera looks ahead, down or up")
      .number("pan", &P::pan, -3600, 3600, "Degrees to the right, about the room's vertical")
      .number("tilt", &P::tilt, -180, 180, "Degrees above the horizon")
      .number("roll", &P::roll, -3600, 3600, "Degrees clockwise")
      .number("fov", &P::fov, 0, 360, "The view's horizontal angle in degrees. 0 is the lens's own")
      .number("zoom", &P::zoom, 0.01, 100, "Multiplies the focal length")
      .choice("filter", &P::filter, {"nearest", "linear", "cubic", "sampler"},
              "Interpolation. sampler is linear, in the device's texture unit")
      .flag("anti-alias", &P::anti_alias,
            "Average several samples where the picture shrinks, with any filter but nearest")
      .choice("address-mode", &P::address_mode,
              {"clamp", "clamp-to-edge", "repeat", "mirrored-repeat"},
              "What lies outside the input. clamp shows border-color")
      .color("border-color", &P::border_color, "As 0xAARRGGBB");
}

}  // namespace clcam
