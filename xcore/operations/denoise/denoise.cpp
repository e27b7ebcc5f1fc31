// Wavelet denoising: the operation and its parameters.
#include "operations/denoise/denoiser.hpp"

namespace clcam {
namespace {

class Denoise final : public OperationWith<denoise::Params> {
 public:
  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    return params.strength == 0 && (params.chroma_strength == 0 || in.format->colours() == 1);
  }

  [[nodiscard]] bool joins_fields() const override { return true; }

  void plan(const Setup& setup) override {
    if (!has_two_fields(setup.in)) {
      bottom_.reset();
      return top_.plan(setup, params);
    }
    const auto plan_field = [&](denoise::Denoiser& denoiser, Field field) {
      Setup own = setup;
      own.in.field = own.out.field = field;
      denoiser.plan(own, params);
    };
    if (!bottom_) bottom_ = std::make_unique<denoise::Denoiser>();
    plan_field(top_, Field::top);
    plan_field(*bottom_, Field::bottom);
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    if (!bottom_) {
      top_.clean(batch, in);
      return top_.write(batch, in, out, top_);
    }
    top_.clean(batch, in.field(Field::top));
    bottom_->clean(batch, in.field(Field::bottom));
    top_.write(batch, in.field(Field::top), out.field(Field::top), *bottom_);
    bottom_->write(batch, in.field(Field::bottom), out.field(Field::bottom), top_);
  }

  void reset() override {
    top_.reset();
    if (bottom_) bottom_->reset();
  }

  [[nodiscard]] double measured_sigma() const { return top_.luma_noise().sigma; }

 private:
  denoise::Denoiser top_;  ///< Also that of progressive video.
  std::unique_ptr<denoise::Denoiser> bottom_;
};

}  // namespace

HandlerType describe_denoise() {
  using P = denoise::Params;
  return Describe<Denoise>("denoise", "Removes sensor noise, which it measures by itself")
      .number(
          "sigma", &P::sigma, -1, 255,
          "Standard deviation of white luma noise, in 8-bit codes. -1 measures noise of any kind")
      .number("max-sigma", &P::max_sigma, 0, 255, "The most noise to measure, in 8-bit codes")
      .choice("noise", &P::noise, {"auto", "coloured"},
              "coloured takes faint, even texture for noise: for stills that are known to be noisy")
      .number("strength", &P::strength, 0, 10,
              "Scales the noise taken from luma. 0 leaves it untouched")
      .number("chroma-strength", &P::chroma_strength, 0, 10, "The same for chroma")
      .number("grain", &P::grain, 0, 1, "The share of the removed noise to keep")
      .number("levels", &P::levels, 1, denoise::MOST_LEVELS,
              "Wavelet levels. More remove coarser blotches")
      .number("temporal", &P::temporal, 0, 1, "How much earlier frames count. 0 keeps no history")
      .choice("quality", &P::quality, {"fast", "normal", "best"},
              "fast is for small devices, and best for GPUs")
      .result("measured-sigma", &Denoise::measured_sigma,
              "Luma noise in the last frame, in 8-bit codes");
}

}  // namespace clcam
