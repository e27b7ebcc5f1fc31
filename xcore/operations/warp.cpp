// Affine and perspective warps, lens correction and virtual cameras.
#include <cmath>
#include <numbers>

#include "operations/warper.hpp"
#include "text.hpp"

namespace clcam {
namespace {

using Numbers = std::vector<double>;

struct WarpParams {
  std::optional<Affine> matrix;
  LensModel lens = LensModel::none;
  Numbers intrinsics;
  Numbers distortion;
  Numbers calibration_size;
  Numbers rotation;
  double zoom = 1;
  WarpFilter filter = WarpFilter::linear;
  AddressMode address_mode = AddressMode::clamp;
  std::uint32_t border_color = 0xff000000;
};

std::optional<Affine> parse_matrix(std::string_view written) {
  Numbers numbers = parse_list(written, {6, 9});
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
Numbers parse_intrinsics(std::string_view written) {
  Numbers n = parse_list(written, {4, 9});
  if (n.size() == 9 && (n[6] != 0 || n[7] != 0)) {
    fail(Errc::invalid_argument, "the matrix is transposed: its last row must be 0 0 1");
  }
  if (n.size() == 9) n = {n[0], n[4], n[2], n[5]};
  if (!n.empty() && (n[0] <= 0 || n[1] <= 0)) {
    fail(Errc::invalid_argument, "the focal lengths must be positive");
  }
  return n;
}

Numbers parse_size(std::string_view written) {
  Numbers n = parse_list(written, {2});
  if (!n.empty() && (n[0] < 1 || n[1] < 1)) fail(Errc::invalid_argument, "the size is empty");
  return n;
}

/// Scales pixel coordinates about the frame's corner, which lies half a pixel before the origin.
Affine resize(double x, double y) {
  return Affine::linear(std::array{x, 0.0, (x - 1) / 2, 0.0, y, (y - 1) / 2, 0.0, 0.0, 1.0});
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

class Warp final : public OperationWith<WarpParams> {
 public:
  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override {
    return !params.matrix && params.lens == LensModel::none && params.rotation.empty() &&
           params.zoom == 1 && params.distortion.empty();
  }

  void plan(const Setup& setup) override {
    const auto& [device, in, out] = setup;
    if (in.field != Field::both) {
      fail(Errc::unsupported, "interlaced video cannot be warped; deinterlace it first");
    }
    warn_once(params.lens == LensModel::none && !params.distortion.empty(),
              "distortion has no effect without lens=pinhole or lens=fisheye");
    job_ = {.homography = {},
            .lens = lens_for(in),
            .filter = params.filter,
            .address = params.address_mode,
            .border = colour_codes(params.border_color, rgb_to_codes(out))};
    output_ = {0, 0, out.width, out.height};

    // The way back from an output pixel: undo the size, the matrix, the zoom and the rotation.
    Affine back = params.matrix.value_or(Affine()).inverse() *
                  resize(1.0 * in.width / out.width, 1.0 * in.height / out.height);
    // A homography and its negative are the same map, but rays have a direction.
    if (back({out.width / 2.0, out.height / 2.0, 1})[2] < 0) {
      back = Affine::diagonal({-1, -1, -1}) * back;
    }
    back = aim() * camera(job_.lens.intrinsics, params.zoom).inverse() * back;
    const bool rays = job_.lens.model != LensModel::none;
    job_.homography = rays ? back : camera(job_.lens.intrinsics, 1) * back;
    warper_.plan(setup, job_);
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    warper_.enqueue(batch, in, out);
  }

  /// A lens bends a box's sides and may show only its middle, so it follows a mesh of points.
  [[nodiscard]] std::optional<Rect> map_region(const Rect& region) const override {
    const int steps = params.lens == LensModel::none ? 1 : 8;
    const double field = job_.lens.model == LensModel::none ? 0 : job_.lens.field_of_view();
    const Affine forward = job_.homography.inverse();
    std::vector<Point> points;
    for (int j = 0; j <= steps; ++j) {
      for (int i = 0; i <= steps; ++i) {
        const auto ray = job_.lens.ray_of({region.x - 0.5 + 1.0 * region.width * i / steps,
                                           region.y - 0.5 + 1.0 * region.height * j / steps},
                                          field);
        if (!ray) continue;
        const auto [x, y, z] = forward(*ray);
        if (z > 0) points.push_back({x / z + 0.5, y / z + 0.5});
      }
    }
    return bounding_box(points, output_);
  }

 private:
  [[nodiscard]] Lens lens_for(const FrameInfo& in) const {
    // Without a calibration, zoom and rotation are about the centre of an ordinary lens.
    const double width = in.width;
    Lens lens{params.lens, {width, width, (width - 1) / 2, (in.height - 1) / 2.0}};
    // A view that is turned aside needs rays, to tell what lies behind the camera.
    const Numbers& angles = params.rotation;
    const bool aside = !angles.empty() && (angles[0] != 0 || angles[1] != 0);
    if (aside && params.lens == LensModel::none) lens.model = LensModel::pinhole;
    if (params.intrinsics.empty()) {
      if (params.lens == LensModel::none) return lens;
      fail(Errc::invalid_argument, "a lens needs intrinsics: \"fx fy cx cy\"");
    }
    if (params.lens != LensModel::none) std::ranges::copy(params.distortion, lens.k.begin());
    if (params.lens == LensModel::fisheye &&
        std::any_of(lens.k.begin() + 4, lens.k.end(), [](double k) { return k != 0; })) {
      fail(Errc::invalid_argument, "distortion: a fisheye lens takes 4 numbers, not ",
           params.distortion.size());
    }
    const Numbers& size = params.calibration_size;
    const double x = size.empty() ? 1 : in.width / size[0];
    const double y = size.empty() ? 1 : in.height / size[1];
    const Vector3 centre = resize(x, y)({params.intrinsics[2], params.intrinsics[3], 1});
    lens.intrinsics = {params.intrinsics[0] * x, params.intrinsics[1] * y, centre[0], centre[1]};
    return lens;
  }

  /// From the virtual camera's rays to the real one's. x is right, y down and z ahead.
  [[nodiscard]] Affine aim() const {
    if (params.rotation.empty()) return {};
    return turn(2, 0, params.rotation[0]) * turn(1, 2, params.rotation[1]) *
           turn(0, 1, params.rotation[2]);
  }

  Warper::Job job_;
  Rect output_;
  Warper warper_;
};

}  // namespace

HandlerType describe_warp() {
  using P = WarpParams;
  return Describe<Warp>("warp", "Corrects lenses and applies affine or perspective maps",
                        {.resizes = true})
      .text("matrix", &P::matrix, parse_matrix,
            "6 or 9 numbers that take input pixels to output pixels, after the lens is corrected")
      .choice("lens", &P::lens, {"none", "pinhole", "fisheye"}, "OpenCV's model of the lens")
      .text("intrinsics", &P::intrinsics, parse_intrinsics,
            "\"fx fy cx cy\", or the camera matrix's 9 numbers")
      .text(
          "distortion", &P::distortion,
          [](std::string_view written) {
            return parse_list(written, {4, 5, 8, 12, 14});
          },
          "The lens's coefficients, in OpenCV's order")
      .text("calibration-size", &P::calibration_size, parse_size,
            "\"width height\" at which the lens was calibrated, if not the frame's")
      .text(
          "rotation", &P::rotation,
          [](std::string_view written) { return parse_list(written, {3}); },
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
