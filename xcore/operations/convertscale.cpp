// Crop, turn, scale, letterbox and convert, in one pass.
#include "kit/converter.hpp"
#include "kit/scaler.hpp"
#include "kit/warper.hpp"
#include "text.hpp"

namespace clcam {
namespace {

/// An Orientation, or this to follow the frame's.
constexpr int automatic_direction = 8;

struct ConvertScaleParams {
  ScaleMethod method = ScaleMethod::bilinear2;
  bool add_borders = true;
  std::uint32_t border_color = 0xff000000;
  int crop_left = 0;
  int crop_right = 0;
  int crop_top = 0;
  int crop_bottom = 0;
  int direction = 0;
  bool dither = false;
  int bit_depth = 0;
  Colorimetry input_colorimetry;
  std::optional<Vector3> mean;
  std::optional<Vector3> scale;
};

std::optional<Vector3> parse_channels(std::string_view written) {
  const auto list = parse_list(written, {1, 3});
  if (list.empty()) return std::nullopt;
  return Vector3{list.front(), list[list.size() / 2], list.back()};
}

/// The same work for the device's sampler.
Warper::Config sampling(const Scaler::Config& config) {
  // Three pixel centres give the affine map.
  const Point origin = config.geometry.to_output({0.5, 0.5});
  const Point right = config.geometry.to_output({1.5, 0.5});
  const Point down = config.geometry.to_output({0.5, 1.5});
  const std::array forward{right.x - origin.x,
                           down.x - origin.x,
                           origin.x - 0.5,
                           right.y - origin.y,
                           down.y - origin.y,
                           origin.y - 0.5,
                           0.0,
                           0.0,
                           1.0};
  return {.homography = Affine::linear(forward).inverse(),
          .filter = WarpFilter::sampler,
          .address = AddressMode::clamp_to_edge,
          .border = config.border.value_or(cl_float4{}),
          .letterbox = config.geometry,
          .matrix = config.matrix};
}

class ConvertScale final : public OperationWith<ConvertScaleParams> {
 public:
  [[nodiscard]] bool dithers() const override { return params.dither; }

  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const override {
    FrameInfo result = in;
    result.colorimetry = params.input_colorimetry.or_else(in.colorimetry);
    return result;
  }

  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    const Geometry geometry = cut(in);
    FrameInfo out = in;
    out.window = {};
    out.width = geometry.upright_size().width;
    out.height = geometry.upright_size().height;
    if (geometry.turned()) out.pixel_aspect = 1 / in.pixel_aspect;
    if (params.direction == automatic_direction) out.orientation = Orientation::identity;
    return out;
  }

  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    const Geometry geometry = cut(in);
    return geometry.source.size() == in.size() && geometry.orientation == Orientation::identity &&
           !params.mean && !params.scale && depth_gain(in) == 1;
  }

  void plan(const Setup& setup) override {
    const auto& [device, in, out] = setup;
    window_ = in.window;
    geometry_ = cut(in);
    if (geometry_.turned() && in.field != Field::both) {
      fail(Errc::unsupported, "interlaced video cannot take a quarter turn; deinterlace it first");
    }
    geometry_.picture = {0, 0, out.width, out.height};
    if (params.add_borders) geometry_.letterbox(in.pixel_aspect, out);

    const Affine normalise = normalisation(out);
    const Affine matrix =
        normalise * conversion(in, out) * Affine::diagonal({depth_gain(in), 1, 1});
    Scaler::Config config{geometry_, params.method, matrix, std::nullopt};
    if (params.add_borders) {
      config.border = colour_codes(params.border_color, normalise * rgb_to_codes(out));
    }
    Defines defines;
    if (params.dither) defines.add("DITHER", 1);
    config.needs_floats = params.dither || is_rounded_again;

    // Where either could be needed both are built, so that a change of crop compiles nothing.
    const bool convertible = in.size() == out.size() && in.field == out.field &&
                             geometry_.orientation == Orientation::identity &&
                             Converter::can_convert(in, out);
    if (convertible) converter_.plan(setup, config.matrix, defines, config.needs_floats);
    if (params.method == ScaleMethod::sampler && Warper::has_sampler(setup)) {
      warper_.plan(setup, sampling(config), defines);
      path_ = Path::sample;
    } else {
      scaler_.plan(setup, config, defines);
      path_ = Path::scale;
    }
    if (convertible && geometry_.source == geometry_.picture &&
        geometry_.source.size() == in.size()) {
      path_ = Path::convert;
    }
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    if (path_ == Path::convert) converter_.enqueue(batch, in, out);
    if (path_ == Path::scale) scaler_.enqueue(batch, in, out);
    if (path_ == Path::sample) warper_.enqueue(batch, in, out);
  }

  [[nodiscard]] std::optional<Rect> map_region(const Rect& region) const override {
    return geometry_.map_region(
        {window_.x + region.x, window_.y + region.y, region.width, region.height});
  }

  [[nodiscard]] std::optional<Point> to_output(Point input) const override {
    return geometry_.to_output({window_.x + input.x, window_.y + input.y});
  }

  [[nodiscard]] std::optional<Point> to_input(Point output) const override {
    const auto [x, y] = geometry_.to_input(output);
    return Point{x - window_.x, y - window_.y};
  }

  [[nodiscard]] double scale_x() const {
    return 1.0 * geometry_.picture.width / geometry_.upright_size().width;
  }
  [[nodiscard]] double scale_y() const {
    return 1.0 * geometry_.picture.height / geometry_.upright_size().height;
  }
  [[nodiscard]] double offset_x() const { return geometry_.picture.x; }
  [[nodiscard]] double offset_y() const { return geometry_.picture.y; }

 private:
  /// The input's side of the geometry.
  [[nodiscard]] Geometry cut(const FrameInfo& in) const {
    const Rect window = in.window.width > 0 ? in.window : Rect{0, 0, in.width, in.height};
    const Rect source{window.x + params.crop_left, window.y + params.crop_top,
                      window.width - params.crop_left - params.crop_right,
                      window.height - params.crop_top - params.crop_bottom};
    if (source.width < 1 || source.height < 1) {
      fail(Errc::invalid_argument, "the crop (left ", params.crop_left, ", right ",
           params.crop_right, ", top ", params.crop_top, ", bottom ", params.crop_bottom,
           ") leaves nothing of ", window.width, 'x', window.height);
    }
    const bool automatic = params.direction == automatic_direction;
    return {source, automatic ? in.orientation : static_cast<Orientation>(params.direction), {}};
  }

  /// What brings grey that uses only its low bits to the full scale of 16.
  [[nodiscard]] double depth_gain(const FrameInfo& in) const {
    const bool applies = in.format->model == Model::gray && in.format->depth == 16;
    return applies && params.bit_depth > 0 ? 65535.0 / ((1 << params.bit_depth) - 1) : 1;
  }

  [[nodiscard]] Affine normalisation(const FrameInfo& out) const {
    if ((params.mean || params.scale) && !out.format->is_float()) {
      fail(Errc::unsupported, "mean and scale need a floating-point output, not ",
           out.format->name);
    }
    const auto [r, g, b] = params.mean.value_or(Vector3{});
    return Affine::diagonal(params.scale.value_or(Vector3{1, 1, 1})) *
           Affine::diagonal({1, 1, 1}, {-r, -g, -b});
  }

  Rect window_;
  Geometry geometry_;
  enum class Path { convert, scale, sample } path_ = Path::convert;
  Converter converter_;
  Scaler scaler_;
  Warper warper_;
};

}  // namespace

HandlerType describe_convertscale() {
  using P = ConvertScaleParams;
  constexpr int most = max_frame_side - 1;
  return Describe<ConvertScale>(
             "convertscale", "Crops, turns, scales and converts in one pass",
             {.converts = true, .resizes = true, .crops = true, .drops_field = true})
      .choice("method", &P::method,
              {"nearest-neighbour", "bilinear", "bilinear2", "area", "catrom", "mitchell",
               "lanczos", "sampler"},
              "Scaling filter. All but nearest-neighbour, bilinear and sampler anti-alias")
      .flag("add-borders", &P::add_borders, "Keep the display aspect by adding borders")
      .color("border-color", &P::border_color, "Colour of the borders, as 0xAARRGGBB")
      .number("crop-left", &P::crop_left, 0, most, "Input columns to drop on the left")
      .number("crop-right", &P::crop_right, 0, most, "Input columns to drop on the right")
      .number("crop-top", &P::crop_top, 0, most, "Input rows to drop at the top")
      .number("crop-bottom", &P::crop_bottom, 0, most, "Input rows to drop at the bottom")
      .choice("video-direction", &P::direction,
              {"identity", "90r", "180", "90l", "horiz", "vert", "ul-lr", "ur-ll", "auto"},
              "Turn or mirror after cropping. auto follows the image-orientation tag")
      .flag("dither", &P::dither, "Hide banding with an ordered dither")
      .number("bit-depth", &P::bit_depth, 0, 16,
              "Significant low bits of GRAY16 input, such as a 12-bit camera's. 0 means all")
      .text("input-colorimetry", &P::input_colorimetry, Colorimetry::parse,
            "What the input really is, if it is labelled wrongly: bt601, bt709, 1:4:0:0 and so on")
      .text("mean", &P::mean, parse_channels,
            "\"r g b\" to subtract from floating-point output, where white is 1")
      .library_only()
      .text("scale", &P::scale, parse_channels, "\"r g b\" to multiply by after that")
      .library_only()
      .result("scale-x", &ConvertScale::scale_x, "Output pixels across for each input pixel")
      .result("scale-y", &ConvertScale::scale_y, "Output pixels down for each input pixel")
      .result("offset-x", &ConvertScale::offset_x, "Width of the left border")
      .result("offset-y", &ConvertScale::offset_y, "Height of the top border");
}

}  // namespace clcam
