// Crop, turn, scale, letterbox and convert, in one pass.
#include "graph/describe.hpp"
#include "kit/converter.hpp"
#include "kit/scaler.hpp"
#include "kit/warper.hpp"

namespace clcam {
namespace {

/// An Orientation, or this to follow the frame's.
constexpr int automatic_direction = 8;

struct ConvertScaleParams : Params {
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

  [[nodiscard]] bool dithers() const override { return dither; }

  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const override {
    FrameInfo result = in;
    result.colorimetry = input_colorimetry.or_else(in.colorimetry);
    return result;
  }

  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    const Geometry geometry = cut(in);
    FrameInfo out = in;
    out.width = geometry.upright_size().width;
    out.height = geometry.upright_size().height;
    if (geometry.turned()) out.pixel_aspect = 1 / in.pixel_aspect;
    if (direction == automatic_direction) out.orientation = Orientation::identity;
    return out;
  }

  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    const Geometry geometry = cut(in);
    return geometry.source == Area::of(in.size()) &&
           geometry.orientation == Orientation::identity && !mean && !scale && depth_gain(in) == 1;
  }

  [[nodiscard]] bool only_converts(const FrameInfo& in) const override {
    return is_idle(in) && !dither;
  }

  /// The input's side of the geometry.
  [[nodiscard]] Geometry cut(const FrameInfo& in, const std::optional<Area>& area = {}) const {
    const Area visible = area.value_or(Area::of(in.size()));
    const Area source{visible.x + crop_left, visible.y + crop_top,
                      visible.width - crop_left - crop_right,
                      visible.height - crop_top - crop_bottom};
    if (source.width < 1 || source.height < 1) {
      fail(Errc::invalid_argument, "the crop (left ", crop_left, ", right ", crop_right, ", top ",
           crop_top, ", bottom ", crop_bottom, ") leaves nothing of ", visible.width, 'x',
           visible.height);
    }
    const bool automatic = direction == automatic_direction;
    return {source, automatic ? in.orientation : static_cast<Orientation>(direction), {}};
  }

  /// What brings grey that uses only its low bits to the full scale of 16.
  [[nodiscard]] double depth_gain(const FrameInfo& in) const {
    const bool applies = in.format->model == Model::gray && in.format->depth == 16;
    return applies && bit_depth > 0 ? 65535.0 / ((1 << bit_depth) - 1) : 1;
  }
};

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
  return {.sight = {Affine::linear(forward).inverse()},
          .filter = WarpFilter::sampler,
          .address = AddressMode::clamp_to_edge,
          .border = config.border.value_or(cl_float4{}),
          .letterbox = config.geometry,
          .matrix = config.matrix};
}

class ConvertScale final : public OperationWith<ConvertScaleParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const FrameInfo& in = ports.inputs.front().info;
    const std::optional<Area>& area = ports.inputs.front().area;
    const FrameInfo& out = ports.output;
    const Setup setup{queue, in, out};
    origin_ = area ? Point{area->x, area->y} : Point();
    geometry_ = params.cut(in, area);
    if (geometry_.turned() && in.field != Field::both) {
      fail(Errc::unsupported, "interlaced video cannot take a quarter turn; deinterlace it first");
    }
    geometry_.picture = {0, 0, out.width, out.height};
    if (params.add_borders) geometry_.letterbox(in.pixel_aspect, out);

    const Affine normalise = normalisation(out);
    const Affine matrix =
        normalise * conversion(in, out) * Affine::diagonal({params.depth_gain(in), 1, 1});
    Scaler::Config config{geometry_, params.method, matrix, std::nullopt};
    if (params.add_borders) {
      config.border = colour_codes(params.border_color, normalise * rgb_to_codes(out));
    }
    Defines defines;
    if (params.dither) defines.add("DITHER", 1);
    config.needs_floats = params.dither || ports.is_rounded_again;

    const bool keeps_places = in.size() == out.size() && geometry_.source == Area::of(in.size()) &&
                              geometry_.picture.size() == out.size() && in.field == out.field &&
                              geometry_.orientation == Orientation::identity;
    if (keeps_places && Converter::can_convert(in, out)) {
      converter_.plan(setup, config.matrix, defines, config.needs_floats);
      path_ = Path::convert;
    } else if (params.method == ScaleMethod::sampler && Warper::has_sampler(setup)) {
      warper_.plan(setup, sampling(config), defines);
      path_ = Path::sample;
    } else {
      scaler_.plan(setup, config, defines);
      path_ = Path::scale;
    }
  }

  void enqueue(Batch& batch, const Call& call) override {
    if (path_ == Path::convert) converter_.enqueue(batch, call.input(), call.output);
    if (path_ == Path::scale) scaler_.enqueue(batch, call.input(), call.output);
    if (path_ == Path::sample) warper_.enqueue(batch, call.input(), call.output);
  }

  [[nodiscard]] std::optional<PointMap> point_map(int /*input*/) const override {
    return geometry_.point_map(origin_);
  }

  [[nodiscard]] double scale_x() const {
    return geometry_.picture.width /
           (geometry_.turned() ? geometry_.source.height : geometry_.source.width);
  }
  [[nodiscard]] double scale_y() const {
    return geometry_.picture.height /
           (geometry_.turned() ? geometry_.source.width : geometry_.source.height);
  }
  [[nodiscard]] double offset_x() const { return geometry_.picture.x; }
  [[nodiscard]] double offset_y() const { return geometry_.picture.y; }

 private:
  [[nodiscard]] Affine normalisation(const FrameInfo& out) const {
    if ((params.mean || params.scale) && !out.format->is_float()) {
      fail(Errc::unsupported, "mean and scale need a floating-point output, not ",
           out.format->name);
    }
    const auto [r, g, b] = params.mean.value_or(Vector3{});
    return Affine::diagonal(params.scale.value_or(Vector3{1, 1, 1})) *
           Affine::diagonal({1, 1, 1}, {-r, -g, -b});
  }

  Point origin_;  ///< Of the area that it reads.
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
  std::vector<std::string> methods = scale_method_names();
  methods.emplace_back("sampler");
  return Describe<ConvertScale>(
             "convertscale", "Crops, turns, scales and converts in one pass",
             {.converts = true, .resizes = true, .crops = true, .drops_field = true})
      .choice("method", &P::method, methods,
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
      .marked(&Parameter::is_orientation)
      .flag("dither", &P::dither, "Hide banding with an ordered dither")
      .number("bit-depth", &P::bit_depth, 0, 16,
              "Significant low bits of GRAY16 input, such as a 12-bit camera's. 0 means all")
      .text("input-colorimetry", &P::input_colorimetry, Colorimetry::parse,
            "What the input really is, if it is labelled wrongly: bt601, bt709, 1:4:0:0 and so on")
      .numbers("mean", &P::mean, as_channels,
               "\"r g b\" to subtract from floating-point output, where white is 1")
      .marked(&Parameter::library_only)
      .numbers("scale", &P::scale, as_channels, "\"r g b\" to multiply by after that")
      .marked(&Parameter::library_only)
      .result("scale-x", &ConvertScale::scale_x, "Output pixels across for each input pixel")
      .result("scale-y", &ConvertScale::scale_y, "Output pixels down for each input pixel")
      .result("offset-x", &ConvertScale::offset_x, "Width of the left border")
      .result("offset-y", &ConvertScale::offset_y, "Height of the top border");
}

}  // namespace clcam
