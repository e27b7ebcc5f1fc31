// Wavelet denoising: measure the noise, filter in time, and then in space.
#include "handlers/colour.hpp"
#include "handlers/painter.hpp"
#include "operations/denoise_noise.hpp"
#include "operations/denoise_shrink.hpp"

namespace clcam {
namespace {

using namespace denoise;

struct DenoiseParams {
  double sigma = -1;
  double strength = 1;
  double chroma_strength = 1;
  double grain = 0;
  int levels = 4;
  double temporal = 1;
  Quality quality = Quality::normal;
};

/// From a frame's codes to luma and chroma in the kernels' working units. RGB becomes BT.601.
Affine to_work(const FrameInfo& in) {
  constexpr double unit = 128;
  const double scale = unit / code_unit(in);
  const Affine scaling = Affine::diagonal({scale, scale, scale});
  if (in.format->model != Model::rgb) return scaling;
  const FrameInfo yuv{&format_named("Y444"), 1, 1, {Range::full, Matrix::bt601}};
  const double unscale = 1 / (255 * unit);
  return Affine::diagonal({unit, unit, unit}) * rgb_to_codes(yuv) *
         Affine::diagonal({unscale, unscale, unscale}) * scaling;
}

class Denoise final : public OperationWith<DenoiseParams> {
 public:
  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    return params.strength == 0 && (params.chroma_strength == 0 || in.format->colours() == 1);
  }

  void plan(const Setup& setup) override {
    Runtime& runtime = setup.runtime();
    const Format& format = *setup.in.format;
    const Shape shape{setup.in.samples(),    format.colours(), format.chroma_shift_x,
                      format.chroma_shift_y, format.depth > 8, params.quality};
    // A plane with a strength of 0 is left out at the end, but luma still guides chroma.
    const auto gain = [](double strength) {
      return static_cast<float>(strength > 0 ? std::max(strength * strength, 1e-4) : 1);
    };
    gains_ = {gain(params.strength), gain(params.chroma_strength)};
    history_.plan(runtime, shape);
    shrinkage_.plan(runtime, shape, params.levels, gains_);
    meter_.plan(runtime, shape);

    const Affine forward = to_work(setup.in);
    Affine back = forward.inverse();
    for (auto& row : back.rows) row[3] = 0;
    const auto share = [this](double strength) { return strength > 0 ? 1 - params.grain : 0; };
    const double chroma = share(params.chroma_strength);
    back = back * Affine::diagonal({share(params.strength), chroma, chroma});
    to_work_ = forward.argument();
    mix_.upload(runtime, std::vector{to_work_, back.argument()});

    const Defines defines = shape.defines().add("FACTORS", forward.used_factors());
    input_.build(runtime, "denoise_input.cl", "denoise_input",
                 Defines(defines).add("IN_FORMAT", format));
    output_.build(setup, "denoise_output", defines, {.chroma = Chroma::keep});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    const Scratch& planes = shrinkage_.spare(1);
    batch.launch(input_, input_.blocks(in.info.samples(), {batch.runtime().info.lanes, 1}),
                 to_work_, reads(in), planes);
    meter_.enqueue(batch, planes, params.sigma);
    history_.enqueue(batch, planes, shrinkage_.spare(0), meter_.table(), gains_, params.temporal);
    shrinkage_.enqueue(batch, history_, meter_.table());
    output_.launch(batch, out, mix_, history_.retired(), reads(in));
  }

  void reset() override {
    meter_.reset();
    history_.reset();
  }

  [[nodiscard]] double measured_sigma() const { return meter_.sigma(); }

 private:
  Gains gains_{};
  cl_float16 to_work_{};
  Kernel input_;
  NoiseMeter meter_;
  History history_;
  Shrinkage shrinkage_;
  Scratch mix_;
  Painter output_;
};

}  // namespace

HandlerType describe_denoise() {
  using P = DenoiseParams;
  return Describe<Denoise>("denoise", "Removes sensor noise, which it measures by itself")
      .number(
          "sigma", &P::sigma, -1, 255,
          "Standard deviation of white luma noise, in 8-bit codes. -1 measures noise of any kind")
      .number("strength", &P::strength, 0, 10,
              "Scales the noise taken from luma. 0 leaves it untouched")
      .number("chroma-strength", &P::chroma_strength, 0, 10, "The same for chroma")
      .number("grain", &P::grain, 0, 1, "The share of the removed noise to keep")
      .number("levels", &P::levels, 1, most_levels, "Wavelet levels. More remove coarser blotches")
      .number("temporal", &P::temporal, 0, 1, "How much earlier frames count. 0 keeps no history")
      .choice("quality", &P::quality, {"fast", "normal", "best"},
              "fast is for small devices, and best for GPUs")
      .result("measured-sigma", &Denoise::measured_sigma,
              "Luma noise in the last frame, in 8-bit codes");
}

}  // namespace clcam
