// HDR, linear and wide-gamut light to a display's.
#include <cmath>

#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "kit/colour.hpp"
#include "kit/painter.hpp"
#include "kit/spline.hpp"
#include "operations/tonemap/light.hpp"
#include "tonemap/tone.h"

namespace clcam {
namespace {

enum class Curve { automatic, bt2390, knee };
/// The kernel's CURVE.
enum class Decoding { power_law, pq, hlg, knee, unchanged };

struct ToneMapParams : Params {
  Curve curve = Curve::automatic;
  double source_peak = 0;
  double target_peak = 203;
  double exposure = 0;
  double defog = 0;
  double knee_low = 0;
  double knee_high = 5;
  double gamma = 2.2;

  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const override {
    FrameInfo result = in;
    Colorimetry& colour = result.colorimetry;
    if (curve == Curve::knee) {
      colour.transfer = Transfer::linear;
      if (in.format->model != Model::yuv) colour.range = Range::full;
    }
    if (curve == Curve::bt2390) colour = colour.or_else({.transfer = Transfer::pq});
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
      if (in.format->model == Model::yuv && in.format->alpha == Alpha::straight)
        out.format = &format_named("A420");
    }
    return out.with_defaults();
  }

  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    return !in.colorimetry.is_hdr() && in.colorimetry.transfer != Transfer::linear;
  }
};

constexpr double usual_peak = 1000;
/// The knee's gain at an exposure of 0, which takes a middle grey of 0.18 to 1.
constexpr double grey_stops = 2.47393;

/// HLG's signal is relative, so its light levels say nothing about how to show it. Some phones
/// label PQ in the wrong unit, with a peak that no HDR picture has.
double labelled_peak(const FrameInfo& in) {
  const bool is_possible = in.peak_nits >= 100 && in.peak_nits <= 10000;
  return is_possible && in.colorimetry.transfer != Transfer::hlg ? in.peak_nits : usual_peak;
}

class ToneMap final : public Filter<ToneMapParams> {
 public:
  void plan(const Setup& setup) override {
    const auto& [queue, in, out] = setup;
    const Decoding decoding = choose_decoding(in.colorimetry, out.colorimetry);
    Tone tone{};
    tone.to_rgb = codes_to_rgb(in).argument();
    tone.to_codes = rgb_to_codes(out).argument();
    if (decoding == Decoding::knee) {
      plan_knee(*in.format, tone);
    } else if (decoding != Decoding::unchanged) {
      plan_display(in, out.colorimetry, tone);
    }
    tone_.upload(setup.queue, std::vector{tone});
    const bool same_grid = decoding == Decoding::unchanged && in.chroma_site == out.chroma_site;
    painter_.build(setup, "tonemap/tonemap.cl", "tonemap",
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
    const Transfer transfer = in.colorimetry.transfer;
    const double target = params.target_peak;
    const double peak =
        std::max(params.source_peak > 0 ? params.source_peak : labelled_peak(in), target);
    if (transfer == Transfer::pq) {
      tone.decode = fit_spline([=](double signal) { return std::sqrt(pq_nits(signal) / target); });
    } else if (transfer == Transfer::hlg) {
      tone.decode = fit_spline([](double signal) { return std::sqrt(hlg_scene_light(signal)); });
      tone.in_gamma = static_cast<float>(1.2 + 0.42 * std::log10(peak / usual_peak));
    } else {
      tone.in_gamma = static_cast<float>(display_gamma(transfer));
    }
    tone.to_target_primaries =
        (rgb_to_xyz(out.primaries).inverse() * rgb_to_xyz(in.colorimetry.primaries)).argument();
    tone.source_peak = static_cast<float>(peak / target);
    tone.roll_off = fit_spline([=](double root) {
      return std::pow(rolled_off(std::pow(root, 4) * peak, peak, target) / target, 0.25);
    });
    tone.encode = fit_spline(
        [gamma = display_gamma(out.transfer)](double root) { return std::pow(root, 4 / gamma); });
  }

  void plan_knee(const Format& format, Tone& tone) const {
    const double knee = std::exp2(params.knee_low);
    const double span = std::exp2(params.knee_high) - knee;
    const auto squeeze = [span](double f) { return -std::log1p(span * f) / f; };
    tone.knee_f = static_cast<float>(solve_rising(squeeze, knee - std::exp2(3.5), 0, 100));
    tone.knee = static_cast<float>(knee);
    tone.defog = static_cast<float>(params.defog);
    tone.gain = static_cast<float>(std::exp2(params.exposure + grey_stops));
    double white = std::exp2(3.5);
    if (params.curve == Curve::automatic && !format.is_float()) {
      // Integers have clipped at their largest code, so that must stay white.
      const double top =
          (1 - params.defog) * std::exp2(std::max(params.exposure, 0.0) + grey_stops);
      const double bent =
          top > knee ? knee + std::log1p((top - knee) * tone.knee_f) / tone.knee_f : top;
      white = std::clamp(bent, 1e-6, white);
    }
    tone.knee_scale = static_cast<float>(1 / white);
    tone.knee_exponent = static_cast<float>(1 / params.gamma);
  }

  DeviceBuffer tone_;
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
