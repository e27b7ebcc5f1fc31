// From raw sensor data to a finished picture. docs/raw.md explains the steps.
#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "graph/intermediate.hpp"
#include "kit/colour.hpp"
#include "kit/mosaic.hpp"
#include "kit/painter.hpp"
#include "kit/spline.hpp"
#include "operations/debayer/controller.hpp"
// It needs OpenCL's types.
#include "debayer/finish.h"

namespace clcam {
namespace debayer {
namespace {

std::vector<double> as_gains(const NumberRows& rows) {
  auto gains = as_list(rows, {3});
  if (std::ranges::any_of(gains, [](double gain) { return gain <= 0; })) {
    fail(Errc::invalid_argument, "a gain must be positive");
  }
  return gains;
}

std::vector<double> as_black_levels(const NumberRows& rows) {
  auto levels = as_list(rows, {4});
  if (std::ranges::any_of(levels, [](double level) { return level < 0; }))
    fail(Errc::invalid_argument, "a level cannot be negative");
  return levels;
}

std::vector<Point> as_tone_curve(const NumberRows& rows) {
  std::vector<double> numbers;
  for (const auto& row : rows) numbers.insert(numbers.end(), row.begin(), row.end());
  return to_tone_curve(numbers, 1);
}

std::shared_ptr<const ShadingGrid> as_shading(const NumberRows& rows) {
  if (rows.empty()) return nullptr;
  constexpr std::size_t longest_side = 128;
  if (std::max(rows.size(), rows[0].size()) > longest_side)
    fail(Errc::limit, "the grid is past the limit of ", longest_side, " gains a side");
  if (std::min(rows.size(), rows[0].size()) < 2)
    fail(Errc::invalid_argument, "the grid needs two rows and two columns; end each row with ';'");
  std::vector<double> gains;
  for (const auto& row : rows) {
    if (row.size() != rows[0].size()) fail(Errc::invalid_argument, "the rows differ in length");
    gains.insert(gains.end(), row.begin(), row.end());
  }
  check_shading_gains(gains);
  return std::make_shared<ShadingGrid>(ShadingGrid{even_places(rows[0].size(), false),
                                                   even_places(rows.size(), false),
                                                   {{0, {gains, gains, gains, gains}}}});
}

double encode(Curve curve, double light) {
  if (curve == Curve::bt709)
    return light < 0.018 ? 4.5 * light : 1.099 * std::pow(light, 0.45) - 0.099;
  return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

/// sRGB with somewhat more contrast in the middle, as cameras give. A plain curve looks flat.
double camera_curve(double light) {
  const double plain = encode(Curve::srgb, light);
  return std::lerp(plain, plain * plain * (3 - 2 * plain), 0.35);
}

/// `plain` is the curve that the output's label calls for.
Spline tone_spline(const DebayerParams& params, Curve plain) {
  const bool is_own = params.develops() && params.transfer == Curve::none;
  std::vector<double> inputs;
  std::vector<double> outputs;
  for (const Point& point :
       params.tone_curve.empty() && is_own ? params.sensor().tone_curve : params.tone_curve) {
    inputs.push_back(point.x);
    outputs.push_back(point.y);
  }
  return fit_spline([&](double root) {
    const double light = root * root;
    if (!inputs.empty()) return interpolate(outputs, place_among(inputs, light));
    return is_own ? camera_curve(light) : encode(plain, light);
  });
}

class Debayer final : public Filter<DebayerParams> {
 public:
  void plan(const Setup& setup) override {
    const auto& [queue, in, out] = setup;
    warn_if(!params.gains.empty() && params.balance() == WhiteBalance::off,
            "gains has no effect without white-balance=manual");
    warn_if(std::ranges::any_of(params.color_matrix, [](double v) { return std::abs(v) > 32; }),
            "color-matrix seems to be in fixed point: each row should add up to about 1");
    warnings.insert(params.sensor().warnings.begin(), params.sensor().warnings.end());

    const RedSite red = red_site(*in.format);
    const Defines pattern =
        Defines().add("RED_X", red.x).add("RED_Y", red.y).add("MIRROR_EDGES", 1);
    const Defines raw =
        Defines(pattern).add("CORRECTED", 0).add("SHADES", params.shading() ? 1 : 0);
    shading_.plan(queue, params.shading(), in.samples());
    controller_.plan(setup, params, raw);

    const FrameInfo plane = intermediate_info(in, "GRAY16_LE");
    if (corrects_mosaic()) plan_correction({queue, in, plane}, raw);
    const FrameInfo& source = corrects_mosaic() ? plane : in;
    const Defines mosaic = Defines(pattern).add("CORRECTED", corrects_mosaic() ? 1 : 0);
    if (params.method == Method::best) {
      ensure_frame(green_, queue, plane);
      green_painter_.build({queue, source, plane}, "debayer/green.cl", "debayer_green", mosaic,
                           {.rows = queue.tuning.demosaic_rows});
    }
    painter_.build({queue, source, out}, "debayer/debayer.cl", "debayer",
                   Defines(mosaic)
                       .add("GUIDED", params.method == Method::best ? 1 : 0)
                       .add("ROOTED", params.develops() ? 1 : 0)
                       .add("GREEN_FORMAT", *plane.format)
                       .add("TRANSFER", plan_finish(queue, out))
                       .add("FACTORS", rgb_to_codes(out).used_factors()),
                   {.rows = 2});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    const DeviceBuffer& controls = controller_.enqueue(batch, in, shading_);
    if (corrects_mosaic()) {
      corrector_.launch(batch, corrected_, controls, unevenness_, shading_.gains, shading_.places,
                        shading_.shape, reads(in));
    }
    const Frame& mosaic = corrects_mosaic() ? corrected_ : in;
    const bool guided = params.method == Method::best;
    if (guided) green_painter_.launch(batch, green_, controls, reads(mosaic));
    painter_.launch(batch, out, controls, finish_, reads(mosaic), reads(guided ? green_ : mosaic));
  }

  void reset() override { controller_.reset(); }

  template <float Controls::*Member>
  [[nodiscard]] ResultValue control() const {
    return controller_.result(Member);
  }

 private:
  [[nodiscard]] bool corrects_mosaic() const {
    return params.develops() || params.mends_defects() || params.shading();
  }

  void plan_correction(const Setup& setup, Defines defines) {
    const auto [level, share] = params.sensor().unevenness.value_or(std::array{0.001, 0.03});
    unevenness_ = floats(level * params.top_code(*setup.in.format), share);
    ensure_frame(corrected_, setup.queue, setup.out);
    defines.add("DEFECTS", params.mends_defects() ? 1 : 0).add("ROOTED", params.develops() ? 1 : 0);
    corrector_.build(setup, "debayer/correct.cl", "correct", defines, {.rows = 2});
  }

  /// Returns the curve that the kernel is to apply.
  Curve plan_finish(Queue& queue, const FrameInfo& out) {
    const Curve plain = curve_for(out.colorimetry);
    const bool rolls_off = params.develops() || params.finds_exposure();
    const bool has_tone = plain != Curve::none && (rolls_off || !params.tone_curve.empty());
    finish_.upload(queue, std::vector{Finish{rgb_to_codes(out).argument(),
                                             has_tone ? tone_spline(params, plain) : Spline{},
                                             controller_.corrects() ? 1 : 0, rolls_off ? 1 : 0}});
    return has_tone ? Curve::tone : plain;
  }

  /// The output's label always holds. One that is not linear gets its curve, if none is set.
  [[nodiscard]] Curve curve_for(const Colorimetry& label) const {
    if (label.same_light({.transfer = Transfer::linear})) {
      if (params.transfer == Curve::none && params.tone_curve.empty()) return Curve::none;
      fail(Errc::invalid_argument,
           "the output is labelled linear, so it can have no transfer or tone-curve");
    }
    if (!label.same_light({})) {
      fail(Errc::unsupported, "debayer cannot give the transfer or primaries of ",
           label.to_string(), "; add tonemap");
    }
    if (params.transfer != Curve::none) return params.transfer;
    return label.transfer == Transfer::srgb ? Curve::srgb : Curve::bt709;
  }

  ShadingTable shading_;
  Controller controller_;
  cl_float2 unevenness_{};
  Frame corrected_;
  Painter corrector_;
  Frame green_;
  Painter green_painter_;
  DeviceBuffer finish_;
  Painter painter_;
};

}  // namespace
}  // namespace debayer

HandlerType describe_debayer() {
  using namespace debayer;
  using P = DebayerParams;
  return Describe<Debayer>("debayer", "Develops raw Bayer data into a picture",
                           {.converts = true, .relights = true, .takes_raw = true})
      .flag("develop", &P::develop,
            "Turns on all that a finished picture needs, except where you set it yourself")
      .text("tuning", &P::tuning, read_tuning_file,
            "The sensor's tuning file from Raspberry Pi or libcamera. It implies develop")
      .choice("method", &P::method, {"fast", "best"},
              "A 5x5 gradient-corrected filter, or interpolation along edges")
      .number("black-level", &P::black_level, 0, 65535, "In sensor codes")
      .numbers("black-levels", &P::black_levels, as_black_levels,
               "\"r gr gb b\" in sensor codes, in place of black-level")
      .number("white-level", &P::white_level, 0, 65535, "In sensor codes. 0 means the largest code")
      .flag("defects", &P::defects, "Replaces hot and dead pixels")
      .numbers("lens-shading", &P::lens_shading, as_shading,
               "A grid of gains from corner to corner, with ';' between its rows")
      .choice("white-balance", &P::white_balance, {"off", "auto", "manual"},
              "auto finds the colour of the light, and manual applies gains")
      .numbers("gains", &P::gains, as_gains, "\"r g b\" for white-balance=manual")
      .numbers(
          "color-matrix", &P::color_matrix,
          [](const NumberRows& rows) { return as_list(rows, {9}); },
          "9 numbers, row by row, from the balanced sensor colours to linear RGB")
      .number("exposure", &P::exposure, -8, 8, "A digital gain in stops, on top of auto-exposure")
      .flag("auto-exposure", &P::auto_exposure, "Lifts a dark frame by up to three stops")
      .numbers("tone-curve", &P::tone_curve, as_tone_curve,
               "Points \"in out\" from 0 to 1, that take linear light to the output")
      .choice("transfer", &P::transfer, {"none", "srgb", "bt709"},
              "The curve applied last. none leaves the output linear, unless it is developed or "
              "labelled otherwise")
      .number("stride", &P::stride, 0, 1 << 20, stride_meaning)
      .choice("packing", &P::packing, {"none", "mipi", "lsb", "gige"},
              "Of packed rows: CSI-2's, GenICam's bit stream or GigE Vision's. none goes by the "
              "format's name")
      .choice("pattern", &P::pattern, patterns(), "Of raw data labelled GRAY8 or GRAY16_LE")
      .number("bit-depth", &P::bit_depth, 0, 16,
              "Significant low bits of the raw data. 0 means the label's")
      .result("red-gain", &Debayer::control<&Controls::red_gain>, "Of the frame, over green's")
      .result("blue-gain", &Debayer::control<&Controls::blue_gain>, "Of the frame, over green's")
      .result("color-temperature", &Debayer::control<&Controls::temperature>,
              "Of the light that those gains suit, in kelvins. 0 if nothing is automatic")
      .result("applied-exposure", &Debayer::control<&Controls::stops>,
              "The frame's digital gain in stops, with that of auto-exposure");
}

}  // namespace clcam
