// HDR, linear and wide-gamut light to a display's.
#include <cmath>

#include "arithmetic.hpp"
#include "handlers/colour.hpp"
#include "handlers/painter.hpp"

namespace clcam {
namespace {

enum class Curve { automatic, bt2390, knee };
/// The kernel's CURVE.
enum class Decoding { power_law, pq, hlg, knee, unchanged };

struct ToneMapParams {
  Curve curve = Curve::automatic;
  double source_peak = 0;
  double target_peak = 203;
  double exposure = 0;
  double defog = 0;
  double knee_low = 0;
  double knee_high = 5;
  double gamma = 2.2;
};

/// Shared with tonemap.cl, which explains it.
struct Tone {
  cl_float16 to_rgb, to_target_primaries, to_codes;
  cl_float in_gamma, out_exponent, nits_scale, target_scale, source_signal, target_signal;
  cl_float defog, gain, knee, knee_f;
};

constexpr double pq_peak = 10000;
constexpr Colorimetry sdr{.transfer = Transfer::bt709, .primaries = Primaries::bt709};

/// SMPTE ST 2084
double pq_signal(double nits) {
  const double p = std::pow(nits / pq_peak, 2610 / 16384.0);
  return std::pow((3424 / 4096.0 + 2413 / 128.0 * p) / (1 + 2392 / 128.0 * p), 2523 / 32.0);
}

/// The exponent that a display applies. For BT.709 and its kin it is BT.1886's.
double display_gamma(Transfer transfer) {
  if (Colorimetry{.transfer = transfer}.same_light(sdr)) return 2.4;
  if (transfer == Transfer::linear) return 1;
  if (transfer == Transfer::gamma18) return 1.8;
  if (transfer == Transfer::gamma20) return 2;
  if (transfer == Transfer::adobe_rgb) return 563 / 256.0;
  fail(Errc::unsupported, "tonemap cannot read logarithmic transfers, or write those, PQ or HLG");
}

/// From the chromaticities of red, green and blue, with a D65 white.
Affine rgb_to_xyz(Primaries primaries) {
  std::array xy{0.64, 0.33, 0.30, 0.60, 0.15, 0.06};
  if (primaries == Primaries::bt2020) {
    xy = {0.708, 0.292, 0.170, 0.797, 0.131, 0.046};
  } else if (primaries == Primaries::display_p3 || primaries == Primaries::dci_p3) {
    xy = {0.680, 0.320, 0.265, 0.690, 0.150, 0.060};
  } else if (primaries == Primaries::adobe_rgb) {
    xy = {0.64, 0.33, 0.21, 0.71, 0.15, 0.06};
  } else if (!Colorimetry{.primaries = primaries}.same_light(sdr)) {
    fail(Errc::unsupported, "tonemap does not know the film or XYZ primaries");
  }
  const Affine corners =
      Affine::linear(std::array{xy[0], xy[2], xy[4], xy[1], xy[3], xy[5], 1 - xy[0] - xy[1],
                                1 - xy[2] - xy[3], 1 - xy[4] - xy[5]});
  const Vector3 white{0.3127 / 0.3290, 1, (1 - 0.3127 - 0.3290) / 0.3290};
  return corners * Affine::diagonal(corners.inverse()(white));
}

class ToneMap final : public OperationWith<ToneMapParams> {
 public:
  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const override {
    FrameInfo result = in;
    Colorimetry& colour = result.colorimetry;
    if (params.curve == Curve::knee) {
      colour.transfer = Transfer::linear;
      if (in.format->model != Model::yuv) colour.range = Range::full;
    }
    if (params.curve == Curve::bt2390) colour = colour.or_else({.transfer = Transfer::pq});
    if (colour.is_hdr()) colour = colour.or_else({.primaries = Primaries::bt2020});
    return result;
  }

  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    if (is_idle(in)) return in;
    FrameInfo out = in;
    out.colorimetry = sdr;
    out.peak_nits = 0;
    if (in.format->model == Model::yuv) out.colorimetry.matrix = Matrix::bt709;
    if (in.format->depth > 8) {
      constexpr std::array eight_bits{"NV12", "RGBA", "GRAY8"};  // By Model.
      out.format = &format_named(eight_bits.at(static_cast<int>(in.format->model)));
    }
    return out.with_defaults();
  }

  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    return !in.colorimetry.is_hdr() && in.colorimetry.transfer != Transfer::linear;
  }

  void plan(const Setup& setup) override {
    const auto& [device, in, out] = setup;
    const Decoding decoding = choose_decoding(in.colorimetry, out.colorimetry);
    Tone tone{};
    tone.to_rgb = codes_to_rgb(in).argument();
    tone.to_codes = rgb_to_codes(out).argument();
    if (decoding == Decoding::knee) {
      plan_knee(tone);
    } else if (decoding != Decoding::unchanged) {
      plan_display(in, out.colorimetry, tone);
    }
    tone_.upload(setup.runtime(), std::vector{tone});
    const bool same_grid = decoding == Decoding::unchanged && in.chroma_site == out.chroma_site;
    painter_.build(setup, "tonemap",
                   Defines().add("CURVE", decoding).add("FACTORS", codes_to_rgb(in).used_factors()),
                   {.chroma = same_grid ? Chroma::keep : Chroma::interpolate});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    painter_.launch(batch, out, tone_, reads(in));
  }

 private:
  [[nodiscard]] Decoding choose_decoding(const Colorimetry& in, const Colorimetry& out) const {
    if (params.curve == Curve::knee) return Decoding::knee;
    if (in.same_light(out)) return Decoding::unchanged;
    if (in.transfer == Transfer::linear && params.curve == Curve::automatic) return Decoding::knee;
    if (in.transfer == Transfer::pq) return Decoding::pq;
    return in.transfer == Transfer::hlg ? Decoding::hlg : Decoding::power_law;
  }

  void plan_display(const FrameInfo& in, const Colorimetry& out, Tone& tone) const {
    constexpr double usual_peak = 1000;
    const Transfer transfer = in.colorimetry.transfer;
    double peak = params.source_peak > 0 ? params.source_peak : in.peak_nits;
    if (peak <= 0) peak = usual_peak;
    double gamma = 1;
    double white = params.target_peak;
    if (transfer == Transfer::pq) {
      white = pq_peak;
    } else if (transfer == Transfer::hlg) {
      gamma = 1.2 + 0.42 * std::log10(peak / usual_peak);
      white = peak;
    } else {
      gamma = display_gamma(transfer);
    }
    tone.to_target_primaries =
        (rgb_to_xyz(out.primaries).inverse() * rgb_to_xyz(in.colorimetry.primaries)).argument();
    tone.in_gamma = static_cast<float>(gamma);
    tone.out_exponent = static_cast<float>(1 / display_gamma(out.transfer));
    tone.nits_scale = static_cast<float>(white / params.target_peak);
    tone.target_scale = static_cast<float>(params.target_peak / pq_peak);
    tone.source_signal = static_cast<float>(pq_signal(peak));
    tone.target_signal = static_cast<float>(pq_signal(params.target_peak) / pq_signal(peak));
  }

  void plan_knee(Tone& tone) const {
    const double knee = std::exp2(params.knee_low);
    const double span = std::exp2(params.knee_high) - knee;
    const auto squeeze = [span](double f) { return -std::log1p(span * f) / f; };
    tone.knee_f = static_cast<float>(solve_rising(squeeze, knee - std::exp2(3.5), 0, 100));
    tone.knee = static_cast<float>(knee);
    tone.defog = static_cast<float>(params.defog);
    tone.gain = static_cast<float>(std::exp2(params.exposure + 2.47393));
    tone.out_exponent = static_cast<float>(1 / params.gamma);
  }

  Scratch tone_;
  Painter painter_;
};

}  // namespace

HandlerType describe_tonemap() {
  using P = ToneMapParams;
  return Describe<ToneMap>("tonemap", "Maps HDR, linear or wide-gamut pictures to SDR",
                           {.converts = true, .relights = true})
      .choice("curve", &P::curve, {"auto", "bt2390", "knee"},
              "auto takes bt2390 for PQ and HLG, knee for linear light, and leaves SDR alone. "
              "bt2390 takes unlabelled input as PQ, and knee takes any input as linear")
      .number("source-peak", &P::source_peak, 0, pq_peak,
              "bt2390: the brightest content in nits. 0 takes it from the stream, or else 1000")
      .number("target-peak", &P::target_peak, 10, pq_peak, "bt2390: the nits that become white")
      .number("exposure", &P::exposure, -20, 20, "knee: brightens by this many stops")
      .number("defog", &P::defog, 0, 1, "knee: subtracted from the input first")
      .number("knee-low", &P::knee_low, -3, 3, "knee: the stop at which compression begins")
      .number("knee-high", &P::knee_high, 3.5, 12, "knee: the stop that becomes white")
      .number("gamma", &P::gamma, 0.1, 10, "knee: of the display");
}

}  // namespace clcam
