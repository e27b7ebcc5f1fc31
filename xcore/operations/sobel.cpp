// The Sobel gradient of luma.
#include "graph/describe.hpp"
#include "kit/grey.hpp"
#include "kit/painter.hpp"

namespace clcam {
namespace {

enum class Output { magnitude, x, y };

struct SobelParams : Params {
  Output output = Output::magnitude;
  double scale = 1;
};

class Sobel final : public Filter<SobelParams> {
 public:
  void plan(const Setup& setup) override {
    const auto [r, g, b] = luma_weights(setup.in);
    luma_ = floats(r, g, b, params.scale / (255 * code_unit(setup.in)));
    levels_ = grey_levels(setup.out);
    painter_.build(setup, "sobel.cl", "sobel", Defines().add("RESULT", params.output),
                   {.chroma = Chroma::keep, .rows = setup.queue.tuning.sobel_rows});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    painter_.launch(batch, out, luma_, levels_, reads(in));
  }

 private:
  Painter painter_;
  cl_float4 luma_{};
  cl_float4 levels_{};
};

}  // namespace

HandlerType describe_sobel() {
  using P = SobelParams;
  return Describe<Sobel>("sobel", "Shows the gradient of luma as a grey picture")
      .choice("output", &P::output, {"magnitude", "x", "y"},
              "The root of the summed squares, or one direction's absolute value")
      .number("scale", &P::scale, 0, 1000, "Multiplies the gradient. 255 and more is white");
}

}  // namespace clcam
