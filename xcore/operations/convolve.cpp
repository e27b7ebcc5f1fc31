// Convolution with the user's kernel or a preset.
#include <cmath>
#include <numeric>

#include "graph/describe.hpp"
#include "kit/gaussian.hpp"

namespace clcam {
namespace {

enum class Preset { gaussian, box, sharpen };

struct ConvolveParams : Params {
  Coefficients kernel;
  double divisor = 0;
  double bias = 0;
  Preset preset = Preset::gaussian;
  double sigma = 1;
  int radius = 0;
  double amount = 1;
  bool luma_only = false;
};

/// The sum, or 1 if that is nothing but the error of rounding to floats and printing them.
double natural_divisor(const Coefficients& kernel) {
  double sum = 0;
  double magnitude = 0;
  for (const auto& row : kernel) {
    for (const double weight : row) {
      sum += weight;
      magnitude += std::abs(weight);
    }
  }
  return std::abs(sum) <= 1e-6 * magnitude ? 1 : sum;
}

class Convolve final : public Filter<ConvolveParams> {
 public:
  void plan(const Setup& setup) override {
    // FFmpeg writes a 3x3 kernel on one line. Its larger ones are past our limit for a row.
    warn_if(params.kernel.size() == 1 && params.kernel[0].size() == 9,
            "kernel: nine numbers on one line are read as 9x1; for 3x3, part rows with semicolons");
    is_gaussian_ = params.kernel.empty() && params.preset != Preset::box && params.radius == 0;
    if (is_gaussian_) {
      return gaussian_.plan(
          setup, {params.sigma, blur_gain(), 1 - blur_gain(), params.bias, params.luma_only});
    }
    Convolution::Config config = params.kernel.empty() ? preset() : written();
    config.bias = params.bias;
    config.luma_only = params.luma_only;
    convolution_.plan(setup, config);
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    is_gaussian_ ? gaussian_.enqueue(batch, in, out) : convolution_.enqueue(batch, in, out);
  }

 private:
  [[nodiscard]] Convolution::Config written() const {
    Convolution::Config config{params.kernel};
    const double divisor = params.divisor != 0 ? params.divisor : natural_divisor(config.kernel);
    for (auto& row : config.kernel) {
      for (double& weight : row) weight /= divisor;
    }
    return config;
  }

  [[nodiscard]] Convolution::Config preset() const {
    if (params.preset == Preset::box) {
      const int side = 2 * std::max(params.radius, 1) + 1;
      return {Convolution::outer_product(std::vector<double>(side, 1.0 / side))};
    }
    return {
        .kernel = Convolution::outer_product(gaussian(params.sigma, params.radius), blur_gain()),
        .centre = 1 - blur_gain()};
  }

  /// An unsharp mask subtracts the blurred picture.
  [[nodiscard]] double blur_gain() const {
    return params.preset == Preset::sharpen ? -params.amount : 1;
  }

  bool is_gaussian_ = false;
  Gaussian gaussian_;
  Convolution convolution_;
};

}  // namespace

HandlerType describe_convolve() {
  using P = ConvolveParams;
  return Describe<Convolve>("convolve", "Blurs, sharpens or applies any kernel up to 15x15")
      .numbers(
          "kernel", &P::kernel, as_coefficients,
          "Rows of numbers, such as \"1 2 1; 2 4 2; 1 2 1\", applied as written and not flipped")
      .number("divisor", &P::divisor, -1e9, 1e9,
              "Divides the kernel. 0 means its sum, or 1 if that is 0")
      .number("bias", &P::bias, -255, 255, "Added to luma or RGB, in 8-bit codes")
      .choice("preset", &P::preset, {"gaussian", "box", "sharpen"},
              "The filter while kernel is empty. sharpen is an unsharp mask")
      .number("sigma", &P::sigma, 0, most_sigma, "Of gaussian and sharpen, in pixels")
      .number("radius", &P::radius, 0, most_reach,
              "Of the preset. 0 means as far as sigma needs, or 1 for box")
      .number("amount", &P::amount, 0, 10, "How much detail sharpen adds")
      .flag("luma-only", &P::luma_only, "Pass chroma through untouched. RGB has no chroma");
}

}  // namespace clcam
