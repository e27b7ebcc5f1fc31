// Median filters.
#include "graph/describe.hpp"
#include "kit/plane_filter.hpp"

namespace clcam {
namespace {

enum class Window { cross, three, five };

struct MedianParams : Params {
  Window window = Window::three;
  bool luma_only = false;
};

class Median final : public Filter<MedianParams> {
 public:
  void plan(const Setup& setup) override {
    const DeviceTuning& tuning = setup.queue.tuning;
    Defines defines;
    if (params.window == Window::cross) defines.add("CROSS", 1);
    // Samples are only compared, so a CPU's vectors can be full of them.
    const int run =
        PlaneFilter::lanes(setup.queue) * (tuning.serial ? 32 / setup.in.format->sample_bits() : 1);
    filter_.build(setup, "median.cl", "median", defines,
                  {.reach = params.window == Window::five ? 2 : 1,
                   .luma_only = params.luma_only,
                   .block = {run, tuning.median_rows}});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    filter_.launch(batch, in, out);
  }

 private:
  PlaneFilter filter_;
};

}  // namespace

HandlerType describe_median() {
  using P = MedianParams;
  return Describe<Median>("median", "Removes specks and keeps edges")
      .choice("window", &P::window, {"cross", "3x3", "5x5"}, "The neighbours that count")
      .flag("luma-only", &P::luma_only, "Pass chroma through untouched. RGB has no chroma");
}

}  // namespace clcam
