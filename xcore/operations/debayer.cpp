// From raw sensor data to a finished picture.
#include "graph/describe.hpp"
#include "graph/intermediate.hpp"
#include "kit/colour.hpp"
#include "kit/painter.hpp"
#include "kit/tile.hpp"
// It needs OpenCL's types.
#include "debayer/finish.h"

namespace clcam {
namespace {

enum class Method { fast, best };
enum class WhiteBalance { off, automatic, manual };
enum class Curve { none, srgb, bt709 };
enum class Packing { none, mipi, lsb, gige };

const std::vector<std::string>& patterns() {
  static const std::vector<std::string> names{"rggb", "grbg", "gbrg", "bggr"};
  return names;
}

struct DebayerParams : Params {
  Method method = Method::best;
  double black_level = 0;
  double white_level = 0;
  WhiteBalance white_balance = WhiteBalance::off;
  std::vector<double> gains;
  std::vector<double> color_matrix;
  Curve transfer = Curve::none;
  int stride = 0;
  Packing packing = Packing::none;
  int pattern = 0;
  int bit_depth = 0;

  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const override {
    const Format& labelled = *in.format;
    const bool grey = labelled.model == Model::gray;
    if (!grey && labelled.model != Model::bayer) return in;
    // A mosaic has no colour yet, whatever its label says.
    FrameInfo result = in;
    result.colorimetry = {};
    if (!grey && packing == Packing::none) return result;
    const std::string order = grey ? patterns().at(pattern) : labelled.name.substr(0, 4);
    const int depth = bit_depth > 0 ? bit_depth : labelled.depth;
    result.format = &format_named(order + suffix(labelled, depth));
    return result;
  }

  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    // Linear light needs more than 8 bits.
    const bool deep = in.format->depth > 8 && transfer == Curve::none;
    FrameInfo out = in;
    out.format = &format_named(deep ? "RGBA64_LE" : "RGBA");
    constexpr std::array labels{Transfer::linear, Transfer::srgb, Transfer::bt709};  // By Curve.
    out.colorimetry = {.transfer = labels.at(static_cast<int>(transfer))};
    return out.with_defaults();
  }

  [[nodiscard]] RawLayout raw_layout() const override { return {stride, packing != Packing::none}; }

  /// What follows the pattern in the name of the format that the data really has.
  [[nodiscard]] std::string suffix(const Format& labelled, int depth) const {
    if (packing == Packing::none) {
      if (std::max(depth, labelled.depth) == 8) return "";
      return text(labelled.depth > 8 ? labelled.depth : 16,
                  labelled.sample == Sample::u16_big_endian ? "be" : "le");
    }
    const bool exists = depth == 12 || (depth == 10 && packing != Packing::gige) ||
                        (depth == 14 && packing == Packing::mipi);
    if (!exists) {
      fail(Errc::invalid_argument, "packing does not go with a bit-depth of ", depth,
           ": mipi takes 10, 12 or 14, lsb 10 or 12, and gige 12");
    }
    constexpr std::array names{"", "p", "lsb", "gige"};  // By Packing.
    return text(depth, names.at(static_cast<int>(packing)));
  }
};

std::vector<double> as_gains(const NumberRows& rows) {
  auto gains = as_list(rows, {3});
  if (std::ranges::any_of(gains, [](double gain) { return gain <= 0; })) {
    fail(Errc::invalid_argument, "a gain must be positive");
  }
  return gains;
}

class Debayer final : public Filter<DebayerParams> {
 public:
  void plan(const Setup& setup) override {
    const auto& [queue, in, out] = setup;
    const Curve curve = curve_for(out.colorimetry);
    plan_levels(*in.format);
    plan_balance(queue);
    const bool corrects = !params.color_matrix.empty();
    const Affine correction = corrects ? Affine::linear(params.color_matrix) : Affine();
    finish_.upload(queue, std::vector{Finish{correction.argument(), rgb_to_codes(out).argument(),
                                             corrects ? 1 : 0}});

    const auto red = static_cast<int>(in.format->name.find('r'));
    const Defines mosaic =
        Defines().add("RED_X", red % 2).add("RED_Y", red / 2).add("MIRROR_EDGES", 1);
    if (params.white_balance == WhiteBalance::automatic) {
      Defines defines = mosaic;
      balance_memory_.plan(queue, 3 * 64, 1, defines);
      balancer_.build(queue, "debayer/white_balance.cl", "white_balance",
                      defines.add("IN_FORMAT", *in.format));
    }
    const bool guided = params.method == Method::best;
    const FrameInfo green = intermediate_info(in, "GRAY16_LE");
    if (guided) {
      ensure_frame(green_, setup.queue, green);
      green_painter_.build({queue, in, green}, "debayer/green.cl", "debayer_green", mosaic,
                           {.rows = 2});
    }
    painter_.build(setup, "debayer/debayer.cl", "debayer",
                   Defines(mosaic)
                       .add("GUIDED", guided ? 1 : 0)
                       .add("GREEN_FORMAT", *green.format)
                       .add("TRANSFER", curve)
                       .add("FACTORS", rgb_to_codes(out).used_factors()),
                   {.rows = 2});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    const bool measures = params.white_balance == WhiteBalance::automatic;
    const DeviceBuffer& gains = measures ? measured_gains_ : given_gains_;
    if (measures) {
      // The first frame sets the gains, and later ones move them a tenth of the way.
      batch.launch(balancer_, balancer_.groups(1, 64), levels_, balancing_ ? 0.1F : 1.0F, gains,
                   balance_memory_, reads(in));
      balancing_ = true;
    }
    const bool guided = params.method == Method::best;
    if (guided) green_painter_.launch(batch, green_, levels_, gains, reads(in));
    painter_.launch(batch, out, levels_, gains, finish_, reads(in), reads(guided ? green_ : in));
  }

  void reset() override { balancing_ = false; }

 private:
  /// The output's label always holds. One that is not linear gets its curve, if none is set.
  [[nodiscard]] Curve curve_for(const Colorimetry& label) const {
    if (label.same_light({.transfer = Transfer::linear})) {
      if (params.transfer == Curve::none) return Curve::none;
      fail(Errc::invalid_argument, "the output is labelled linear, so transfer must be none");
    }
    if (!label.same_light({})) {
      fail(Errc::unsupported, "debayer cannot give the transfer or primaries of ",
           label.to_string(), "; add tonemap");
    }
    if (params.transfer != Curve::none) return params.transfer;
    return label.transfer == Transfer::srgb ? Curve::srgb : Curve::bt709;
  }

  void plan_levels(const Format& format) {
    const double top = params.bit_depth > 0 ? (1 << params.bit_depth) - 1 : format.full_scale();
    const double white = params.white_level > 0 ? params.white_level : top;
    if (white <= params.black_level) {
      fail(Errc::invalid_argument, "black-level (", params.black_level,
           ") must be below white-level (", white, ')');
    }
    levels_ = floats(params.black_level, 1 / (white - params.black_level));
  }

  void plan_balance(Queue& queue) {
    // The two are kept apart, so that one frame with gains of its own does not disturb the rest.
    if (params.white_balance == WhiteBalance::automatic && !balancing_)
      measured_gains_.upload(queue, std::vector{floats(1, 1, 1, 0)});
    const auto& gains = params.gains;
    const bool manual = params.white_balance == WhiteBalance::manual && !gains.empty();
    warn_if(!gains.empty() && params.white_balance == WhiteBalance::off,
            "gains has no effect without white-balance=manual");
    given_gains_.upload(
        queue, std::vector{manual ? floats(gains[0], gains[1], gains[2], 0) : floats(1, 1, 1, 0)});
  }

  cl_float2 levels_{};
  DeviceBuffer given_gains_;
  DeviceBuffer measured_gains_;
  bool balancing_ = false;
  Kernel balancer_;
  TileMemory balance_memory_;
  Frame green_;
  Painter green_painter_;
  DeviceBuffer finish_;
  Painter painter_;
};

}  // namespace

HandlerType describe_debayer() {
  using P = DebayerParams;
  return Describe<Debayer>("debayer", "Develops raw Bayer data into a picture",
                           {.converts = true, .relights = true, .takes_raw = true})
      .choice("method", &P::method, {"fast", "best"},
              "A 5x5 gradient-corrected filter, or interpolation along edges")
      .number("black-level", &P::black_level, 0, 65535, "In sensor codes")
      .number("white-level", &P::white_level, 0, 65535, "In sensor codes. 0 means the largest code")
      .choice("white-balance", &P::white_balance, {"off", "auto", "manual"},
              "auto makes the scene grey on average, and manual applies gains")
      .numbers("gains", &P::gains, as_gains, "\"r g b\" for white-balance=manual")
      .numbers(
          "color-matrix", &P::color_matrix,
          [](const NumberRows& rows) { return as_list(rows, {9}); },
          "9 numbers, row by row, from the balanced sensor colours to linear RGB")
      .choice(
          "transfer", &P::transfer, {"none", "srgb", "bt709"},
          "The curve applied last. none leaves the output linear, unless it is labelled otherwise")
      .number(
          "stride", &P::stride, 0, 1 << 20,
          "Bytes per input row, for GStreamer buffers without a video meta. 0 means the default")
      .choice("packing", &P::packing, {"none", "mipi", "lsb", "gige"},
              "Of packed rows: CSI-2's, GenICam's bit stream or GigE Vision's. none goes by the "
              "format's name")
      .choice("pattern", &P::pattern, patterns(), "Of raw data labelled GRAY8 or GRAY16_LE")
      .number("bit-depth", &P::bit_depth, 0, 16,
              "Significant low bits of raw data labelled as grey or packed. 0 means the label's");
}

}  // namespace clcam
