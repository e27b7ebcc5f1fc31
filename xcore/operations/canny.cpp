// Canny's edge detector, with complete hysteresis.
#include "graph/describe.hpp"
#include "graph/intermediate.hpp"
#include "kit/converter.hpp"
#include "kit/gaussian.hpp"
#include "kit/grey.hpp"

namespace clcam {
namespace {

struct CannyParams : Params {
  double low_threshold = 50;
  double high_threshold = 150;
  double sigma = 0;
};

class Canny final : public Filter<CannyParams> {
 public:
  void plan(const Setup& setup) override {
    Queue& queue = setup.queue;
    const double unit = plan_luma(setup);
    const auto [low, high] = std::minmax(params.low_threshold, params.high_threshold);
    thresholds_ = floats(low * low * unit * unit, high * high * unit * unit);

    if (params.sigma > 0) {
      ensure_frame(blurred_, queue, luma_info_);
      blur_.plan({queue, luma_info_, luma_info_}, {.sigma = params.sigma});
    }

    plan_map(queue);
    block_ = {std::max(2 * queue.info.lanes, 8), queue.tuning.canny_rows};
    const auto defines =
        Defines().add("IN_FORMAT", *luma_info_.format).add("BLOCK_ROWS", block_.height);
    mark_.build(queue, "canny/candidates.cl", "mark", defines);
    link_.build(queue, "canny/candidates.cl", "link_runs", defines);
    levels_ = grey_levels(setup.out);
    painter_.build(setup, "canny/paint_edges.cl", "canny", {}, {.chroma = Chroma::keep});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    Frame luma{luma_info_, in.planes};
    if (extracts_) {
      extractor_.enqueue(batch, in, extracted_);
      luma = extracted_;
    }
    if (params.sigma > 0) {
      blur_.enqueue(batch, luma, blurred_);
      luma = blurred_;
    }
    batch.launch(mark_, mark_.blocks({32 * words_.width, words_.height}, block_), thresholds_,
                 bits_, parents_, reads(luma));
    batch.launch(link_, link_.blocks(words_, {1, 1}), bits_, parents_, luma_info_.width,
                 luma_info_.height);
    painter_.launch(batch, out, levels_, bits_, parents_, reads(in));
  }

 private:
  /// The buffers of cl_kernels/canny/edge_map.h.
  void plan_map(Queue& queue) {
    const Size words{divide_up(luma_info_.width, 32), luma_info_.height};
    if (words == words_) return;
    words_ = {};
    const std::size_t rows = words.height;
    bits_.resize(queue, 3 * (rows + 2) * (words.width + queue.info.lanes) * sizeof(cl_uint));
    bits_.clear(queue);
    parents_.resize(queue, 16 * (rows * words.width + 1) * sizeof(cl_uint));
    words_ = words;
  }

  /// Luma is the first plane as it is, or a grey copy. Returns its codes for each 8-bit code.
  double plan_luma(const Setup& setup) {
    const Format& format = *setup.in.format;
    const bool deep = format.depth > 8;
    luma_info_ = intermediate_info(setup.in, deep ? "GRAY16_LE" : "GRAY8");
    extracts_ = format.model == Model::rgb || format.component[0].step != 1;
    if (!extracts_) return code_unit(setup.in) * (1 << format.shift);

    const double unit = deep ? 257 : 1;
    const double gain = unit / code_unit(setup.in);
    const auto [r, g, b] = luma_weights(setup.in);
    Affine matrix = Affine::diagonal({});
    matrix.rows[0] = {r * gain, g * gain, b * gain, 0};
    ensure_frame(extracted_, setup.queue, luma_info_);
    extractor_.plan({setup.queue, setup.in, luma_info_}, matrix);
    return unit;
  }

  FrameInfo luma_info_;
  bool extracts_ = false;
  Converter extractor_;
  Frame extracted_;
  Gaussian blur_;
  Frame blurred_;
  Size words_;
  Size block_;
  DeviceBuffer bits_;
  DeviceBuffer parents_;
  Kernel mark_;
  Kernel link_;
  Painter painter_;
  cl_float2 thresholds_{};
  cl_float4 levels_{};
};

}  // namespace

HandlerType describe_canny() {
  using P = CannyParams;
  return Describe<Canny>("canny", "Finds thin, connected edges in luma")
      .number("low-threshold", &P::low_threshold, 0, 1500,
              "Sobel magnitude above which an edge is followed")
      .number("high-threshold", &P::high_threshold, 0, 1500,
              "Sobel magnitude above which an edge begins")
      .number("sigma", &P::sigma, 0, most_sigma, "Of a Gaussian blur beforehand. 0 means none");
}

}  // namespace clcam
