// The knobs of a display: brightness, contrast, saturation, hue and gamma.
#include <cmath>
#include <numbers>

#include "graph/describe.hpp"
#include "kit/luma.hpp"

namespace clcam {
namespace {

struct BalanceParams : Params {
  double brightness = 0;
  double contrast = 1;
  double saturation = 1;
  double hue = 0;
  double gamma = 1;

  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    const bool keeps_colour = in.format->colours() == 1 || (saturation == 1 && hue == 0);
    return brightness == 0 && contrast == 1 && gamma == 1 && keeps_colour;
  }

  /// In the codes of 8-bit video, where videobalance defines it.
  [[nodiscard]] Affine adjustment() const {
    const double cosine = saturation * std::cos(hue * std::numbers::pi);
    const double sine = saturation * std::sin(hue * std::numbers::pi);
    const Affine turn =
        Affine::linear(std::array{contrast, 0.0, 0.0, 0.0, cosine, sine, 0.0, -sine, cosine});
    return Affine::diagonal({1, 1, 1}, {16 + 255 * brightness, 128, 128}) * turn *
           Affine::diagonal({1, 1, 1}, {-16, -128, -128});
  }
};

/// From a frame's codes to those of 8-bit video, and back. Alpha stays as it is.
std::pair<Affine, Affine> video_matrices(const FrameInfo& info) {
  const Matrix matrix = info.format->model == Model::yuv ? info.colorimetry.matrix : Matrix::bt601;
  const FrameInfo video{&format_named("Y444"), 1, 1, {Range::limited, matrix}};
  std::pair both(conversion(info, video), conversion(video, info));
  for (Affine* each : {&both.first, &both.second})
    std::tie(each->alpha_factor, each->alpha_offset) = std::pair(1, 0);
  return both;
}

class Balance final : public Filter<BalanceParams> {
 public:
  void plan(const Setup& setup) override {
    const auto [to_video, to_codes] = video_matrices(setup.in);
    matrices_.upload(setup.queue,
                     std::vector{(params.adjustment() * to_video).argument(), to_codes.argument()});
    // The factors that any setting may need, so that no turn of a knob compiles.
    const std::array yuv{1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0};
    const Model model = setup.in.format->model;
    const int factors = model == Model::rgb ? 0x1ff : Affine::linear(yuv).used_factors();
    painter_.build(setup, "balance.cl", "balance", luma_defines(setup.in).add("FACTORS", factors),
                   {.chroma = Chroma::keep});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    painter_.launch(batch, out, matrices_, static_cast<cl_float>(1 / params.gamma), reads(in));
  }

 private:
  DeviceBuffer matrices_;
  Painter painter_;
};

}  // namespace

HandlerType describe_balance() {
  using P = BalanceParams;
  return Describe<Balance>("balance", "Adjusts brightness, contrast, saturation, hue and gamma")
      .number("brightness", &P::brightness, -1, 1, "Added to luma, where 1 is the whole range")
      .marked(&Parameter::is_balance)
      .number("contrast", &P::contrast, 0, 2, "Multiplies luma above black")
      .marked(&Parameter::is_balance)
      .number("saturation", &P::saturation, 0, 2, "Multiplies chroma")
      .marked(&Parameter::is_balance)
      .number("hue", &P::hue, -1, 1, "Turns chroma, where 1 is half a turn")
      .marked(&Parameter::is_balance)
      .number("gamma", &P::gamma, 0.01, 10,
              "Above 1 it brightens the middle tones. Black and white stay");
}

}  // namespace clcam
