// Video stabilisation. Motion is measured, smoothed and undone on the device, so nothing waits for
// it.
#include <cmath>
#include <cstddef>

#include "graph/describe.hpp"
#include "graph/intermediate.hpp"
#include "kit/motion.hpp"
#include "kit/scaler.hpp"
#include "kit/warp_view.h"
#include "kit/warper.hpp"
#include "stabilize/path.h"

namespace clcam {
namespace {

enum class Mode { follow, lock };

/// Motion is measured on a grey picture with square pixels, whose longer side is at most this.
constexpr int small_side = 640;
/// Unlike a denoiser, this must see the least motion, and is not harmed by stray vectors.
constexpr MotionSearch::Tuning search_tuning{
    .damping = 0.02F, .switch_margin = 0.02F, .still_margin = 0.03F, .rest_margin = 0.02F};
/// At a `smoothness` of 1, the virtual camera takes about this many frames to follow the real one.
constexpr double following_frames = 30;

struct StabilizeParams : Params {
  double zoom = 1.2;
  int look_ahead = 0;
  double smoothness = 1;
  Mode mode = Mode::follow;
  WarpFilter filter = WarpFilter::cubic;

  [[nodiscard]] Reach reach(const FrameInfo& /*in*/) const override {
    return {.after = look_ahead};
  }
};

FrameInfo small_picture(const FrameInfo& in) {
  const double width = in.width * in.pixel_aspect;
  const double scale = std::min(small_side / std::max<double>(width, in.height), 1.0);
  const auto side = [scale](double length) {
    return std::max(static_cast<int>(std::lround(scale * length)), 1);
  };
  return FrameInfo{&format_named("GRAY8"), side(width), side(in.height)}.with_defaults();
}

class Stabilize final : public OperationWith<StabilizeParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const FrameInfo& in = ports.inputs.front().info;
    if (in.interlaced)
      fail(Errc::unsupported, "interlaced video cannot be stabilised; deinterlace it first");
    const FrameInfo small = small_picture(in);
    ensure_frame(small_, queue, small);
    shrinker_.plan({queue, in, small}, {{Area::of(in.size()), Orientation::identity, whole(small)},
                                        ScaleMethod::area,
                                        conversion(in, small),
                                        {}});
    layers_.plan(queue, {small.size()});
    for (Picture& picture : pictures_) {
      picture.full.resize(queue, layers_.full_bytes());
      picture.pyramid.resize(queue, layers_.pyramid_bytes());
    }
    halver_.plan(queue, layers_);
    search_.plan(queue, layers_);
    const std::size_t blocks = 1UL * search_.layout().across * search_.layout().down;
    blocks_.resize(queue, blocks * sizeof(cl_float4));
    doubts_.resize(queue, blocks * sizeof(cl_float));
    path_.resize(queue, sizeof(Path));

    to_layer_.build(queue, "stabilize/blocks.cl", "to_layer", layers_.defines());
    rate_.build(queue, "stabilize/blocks.cl", "rate", layers_.defines());
    Defines defines;
    room_.plan(queue, 4 * HYPOTHESES, 1, defines);
    fit_.build(queue, "stabilize/fit.cl", "fit", defines);
    steer_.build(queue, "stabilize/steer.cl", "steer", {});
    warper_.plan({queue, in, ports.output},
                 {.sight = {}, .filter = params.filter, .address = AddressMode::clamp_to_edge});
    half_sizes_ = floats(small.width / 2.0, small.height / 2.0, in.width / 2.0, in.height / 2.0);
    output_ = ports.output;
  }

  void enqueue(Batch& batch, const Call& call) override {
    // The frames that the graph keeps would no longer line up with the path.
    if (std::exchange(look_ahead_, params.look_ahead) != look_ahead_) reset();
    measure(batch, call.input(0, look_ahead_));
    const int shown = std::max(newest_ - look_ahead_, 0);
    const double stiffness =
        params.mode == Mode::lock ? 0 : std::pow(following_frames * params.smoothness, -4);
    const Steering steering{half_sizes_, static_cast<float>(params.zoom),
                            static_cast<float>(stiffness), shown, newest_ - shown};
    batch.launch(steer_, steer_.groups(1, 1), steering, path_, warper_.view());
    warper_.enqueue(batch, call.input(), call.output);
    // Only its place in the ring counts, so the number need not grow for ever.
    newest_ += newest_ + 1 < 4 * KEPT_FRAMES ? 1 : 1 - 2 * KEPT_FRAMES;
  }

  void reset() override { newest_ = 0; }

  [[nodiscard]] ResultValue correction() const {
    return {.buffer = &warper_.view(), .offset = offsetof(View, homography), .count = 9};
  }

  [[nodiscard]] std::optional<PointMap> point_map(int /*input*/) const override {
    PointMap map;
    map.measured = [out = output_](const Results& results) {
      const Affine matrix = Affine::linear(results.numbers("correction"));
      // Before the first frame there is none.
      return Sight{matrix.determinant() != 0 ? matrix : Affine()}.point_map(out);
    };
    return map;
  }

 private:
  struct Picture {
    DeviceBuffer full;
    DeviceBuffer pyramid;
  };

  /// Adds the newest frame's motion to the path.
  void measure(Batch& batch, const Frame& in) {
    const Picture& own = pictures_.at(newest_ % 2);
    const Picture& last = pictures_.at(1 - newest_ % 2);
    shrinker_.enqueue(batch, in, small_);
    batch.launch(to_layer_,
                 to_layer_.blocks(small_.info.size(), {scalar_item_lanes(batch.queue().info), 1}),
                 layers_.table(), reads(small_.planes[0]), own.full);
    halver_.enqueue(batch, layers_, own.full, 0, own.pyramid, MotionSearch::coarsest_grid(layers_));
    if (newest_ == 0) {
      search_.reset();
      doubts_.clear(batch.queue());
      path_.clear(batch.queue());
      return;
    }
    search_.enqueue(batch, layers_, search_tuning, {own.full, own.pyramid},
                    {last.full, last.pyramid});
    const MotionLayout layout = search_.layout();
    batch.launch(rate_, rate_.blocks({layout.across, layout.down}, {1, 1}), layers_.table(), layout,
                 own.full, last.full, search_.vectors(), blocks_);
    batch.launch(fit_, fit_.groups(1, HYPOTHESES), newest_, layout, half_sizes_, blocks_, doubts_,
                 path_, room_);
  }

  int newest_ = 0;  ///< The number of the frame that comes next.
  int look_ahead_ = 0;
  cl_float4 half_sizes_{};
  FrameInfo output_;

  Scaler shrinker_;
  Frame small_;
  Layers layers_;
  std::array<Picture, 2> pictures_;
  Halver halver_;
  MotionSearch search_;
  Kernel to_layer_, rate_, fit_, steer_;
  TileMemory room_;
  DeviceBuffer blocks_, doubts_, path_;
  Warper warper_;
};

}  // namespace

HandlerType describe_stabilize() {
  using P = StabilizeParams;
  return Describe<Stabilize>("stabilize", "Takes the shake out of video", {.joins_fields = true})
      .number("zoom", &P::zoom, 1, 4,
              "How far the picture is enlarged. That is the margin for corrections")
      .number("look-ahead", &P::look_ahead, 0, MOST_LOOK_AHEAD,
              "Frames of delay, with which it sees a pan coming")
      .number("smoothness", &P::smoothness, 0.05, 10, "More is steadier, and follows a pan later")
      .choice("mode", &P::mode, {"follow", "lock"},
              "lock holds the view like a tripod, as far as the margin allows")
      .choice("filter", &P::filter, {"nearest", "linear", "cubic"}, "Interpolation")
      .results("correction", &Stabilize::correction,
               "The 9 numbers of the matrix from output pixels to input pixels");
}

}  // namespace clcam
