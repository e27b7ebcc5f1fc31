// Wavelet denoising: the operation and its parameters.
#include "graph/describe.hpp"
#include "kit/mosaic.hpp"
#include "operations/denoise/mosaic_denoiser.hpp"

namespace clcam {
namespace {

/// Denoises whole frames, the two fields of interlaced ones, or mosaics.
class FrameDenoiser {
 public:
  void plan(const Setup& setup, const denoise::DenoiseParams& params) {
    if (setup.in.format->model == Model::bayer) {
      if (!mosaic_) mosaic_ = std::make_unique<denoise::MosaicDenoiser>();
      return mosaic_->plan(setup, params);
    }
    mosaic_.reset();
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

  void enqueue(Batch& batch, const Frame& in, const Frame& out) {
    if (mosaic_) return mosaic_->enqueue(batch, in, out);
    if (!bottom_) {
      top_.clean(batch, in);
      return top_.write(batch, in, out, top_);
    }
    top_.clean(batch, in.field(Field::top));
    bottom_->clean(batch, in.field(Field::bottom));
    top_.write(batch, in.field(Field::top), out.field(Field::top), *bottom_);
    bottom_->write(batch, in.field(Field::bottom), out.field(Field::bottom), top_);
  }

  void reset() {
    top_.reset();
    if (bottom_) bottom_->reset();
    if (mosaic_) mosaic_->reset();
  }

  [[nodiscard]] ResultValue measured_sigma() const {
    return mosaic_ ? mosaic_->measured_sigma() : top_.measured_sigma();
  }

 private:
  denoise::Denoiser top_;  ///< Also that of progressive video.
  std::unique_ptr<denoise::Denoiser> bottom_;
  std::unique_ptr<denoise::MosaicDenoiser> mosaic_;
};

/// A frame that uses no history must leave none either, since it may be a still amid video. So such
/// frames have a denoiser of their own. Each takes memory only once it is planned.
class Denoise final : public Filter<denoise::DenoiseParams> {
 public:
  void plan(const Setup& setup) override {
    planned_ = params.temporal > 0 ? &video_ : &stills_;
    planned_->plan(setup, params);
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    // After this many, the history is of another scene.
    constexpr int most_stills = 16;
    stills_in_a_row_ = planned_ == &stills_ ? std::min(stills_in_a_row_ + 1, most_stills) : 0;
    if (stills_in_a_row_ == most_stills) video_.reset();
    planned_->enqueue(batch, in, out);
  }

  void reset() override {
    video_.reset();
    stills_.reset();
  }

  [[nodiscard]] ResultValue measured_sigma() const { return planned_->measured_sigma(); }

 private:
  FrameDenoiser video_;
  FrameDenoiser stills_;
  FrameDenoiser* planned_ = &video_;
  int stills_in_a_row_ = 0;
};

}  // namespace

HandlerType describe_denoise() {
  using P = denoise::DenoiseParams;
  return Describe<Denoise>("denoise", "Removes sensor noise, which it measures by itself",
                           {.joins_fields = true, .keeps_raw = true})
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
      .number("stride", &P::stride, 0, 1 << 20, stride_meaning)
      .result("measured-sigma", &Denoise::measured_sigma,
              "Luma noise in the frame, in 8-bit codes");
}

}  // namespace clcam
