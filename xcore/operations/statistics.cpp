// What a camera's control loops and a recorder need to know about a frame.
#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "kit/luma.hpp"
#include "kit/mosaic.hpp"
#include "kit/tile.hpp"
// They need OpenCL's types.
#include "kit/tally_shape.h"
#include "statistics/zones.h"

namespace clcam {
namespace {

struct StatisticsParams : Params {
  int zones_x = 16;
  int zones_y = 12;
  int bins = 256;
  int stride = 0;

  [[nodiscard]] RawLayout raw_layout() const override { return {stride}; }
};

class ZoneStatistics final : public OperationWith<StatisticsParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const FrameInfo& in = ports.inputs.front().info;
    const bool is_mosaic = in.format->model == Model::bayer;
    plan_zones(queue, in.size());
    plan_scales(in, is_mosaic);

    const RedSite red = is_mosaic ? red_site(*in.format) : RedSite();
    const auto with_pattern = [&](Defines defines) {
      return defines.add("IS_MOSAIC", is_mosaic ? 1 : 0).add("RED_X", red.x).add("RED_Y", red.y);
    };
    Defines defines = with_pattern(luma_reader_defines(in));
    // Each group has a histogram to clear and to hand in, so there are no more than keep all busy.
    const int groups = std::min(zones() * zoning_.parts, busy_groups(queue));
    measure_floats_ = round_up(4 * ZONE_ITEMS + TALLY_COPIES * (params.bins + 1), 16);
    measure_memory_.plan(queue, measure_floats_, groups, defines);
    histograms_.reserve(queue, sizeof(cl_int) * groups * params.bins);
    measure_.build(queue, "statistics/measure.cl", "measure", defines);

    defines = with_pattern({});
    zone_memory_.plan(queue, 4 * ZONE_ITEMS, zones(), defines);
    describe_.build(queue, "statistics/zones.cl", "describe_zones", defines);
    sum_up_.build(queue, "statistics/zones.cl", "sum_up", defines);
    count_changes_.build(queue, "statistics/zones.cl", "count_changes", defines);
  }

  void enqueue(Batch& batch, const Call& call) override {
    const bool compares = std::exchange(has_history_, true);
    if (!compares) noise_.clear(batch.queue());
    std::swap(levels_, last_levels_);
    const DeviceBuffer& last = compares ? last_levels_ : levels_;
    batch.launch(measure_, measure_.groups(measure_memory_.groups(), ZONE_ITEMS), zoning_, weights_,
                 limits_, sums_, histograms_, levels_, measure_memory_, measure_floats_,
                 reads(call.input()));
    batch.launch(describe_, describe_.groups(zone_memory_.groups(), ZONE_ITEMS), zoning_, to_rgb_,
                 sums_, levels_, last, results_, noises_, zone_memory_);
    batch.launch(sum_up_, sum_up_.groups(1, ZONE_ITEMS), zoning_, least_change_,
                 measure_memory_.groups(), histograms_, noises_, noise_, results_, zone_memory_);
    batch.launch(count_changes_, count_changes_.groups(zone_memory_.groups(), ZONE_ITEMS), zoning_,
                 least_change_, levels_, last, noises_, noise_, results_, zone_memory_);
  }

  void reset() override { has_history_ = false; }

  template <int List>
  [[nodiscard]] ResultValue list() const {
    const auto count = static_cast<std::size_t>(List == ZONE_LISTS ? zoning_.bins : zones());
    return {.buffer = &results_, .offset = sizeof(float) * List * zones(), .count = count};
  }

 private:
  [[nodiscard]] int zones() const { return zoning_.across * zoning_.down; }
  static int busy_groups(const Queue& queue) {
    return 2 * queue.tuning.groups_per_unit * static_cast<int>(queue.info.compute_units);
  }

  void plan_zones(Queue& queue, Size size) {
    const Size cells{divide_up(size.width, 2), divide_up(size.height, 2)};
    const int count = params.zones_x * params.zones_y;
    const int parts = std::clamp(busy_groups(queue) / count, 1, divide_up(cells.height, 8));
    // See load_levels() in zones.cl.
    const int pitch = cells.width + queue.info.lanes + 2;
    zoning_ = {size.width, size.height, params.zones_x, params.zones_y, parts, params.bins, pitch};
    for (DeviceBuffer* each : {&levels_, &last_levels_}) {
      if (each->resize(queue, sizeof(cl_uint) * divide_up(pitch * (cells.height + 1), 2)))
        each->clear(queue);
    }
    sums_.reserve(queue, sizeof(cl_float4) * count * parts);
    noises_.reserve(queue, sizeof(float) * count);
    noise_.resize(queue, sizeof(ChangeNoise));
    results_.reserve(queue, sizeof(float) * (ZONE_LISTS * count + params.bins));
  }

  void plan_scales(const FrameInfo& in, bool is_mosaic) {
    const double top = in.format->full_scale();
    const auto [r, g, b] = luma_weights(in);
    weights_ = floats(r, g, b, 0);
    const LumaMap map = luma_map(in);
    const double clipping = is_mosaic ? 0.98 * top : map.black.s[0] + 0.98 * map.step.s[0];
    limits_ = floats(clipping, params.bins / (in.format->is_float() ? 1 : top + 1),
                     65535 / top / (is_mosaic ? 2 : 4), 0);
    to_rgb_ =
        (is_mosaic ? Affine::diagonal({1 / top, 1 / top, 1 / top}) : codes_to_rgb(in)).argument();
    // Less than this is a codec's doing, or the light's. Raw data is linear, and so mostly dark.
    least_change_ = is_mosaic ? 0.006F : 0.02F;
  }

  Zoning zoning_{};
  cl_float4 weights_{};
  cl_float4 limits_{};
  cl_float16 to_rgb_{};
  cl_float least_change_ = 0;
  bool has_history_ = false;
  DeviceBuffer sums_;
  DeviceBuffer histograms_;
  DeviceBuffer levels_;
  DeviceBuffer last_levels_;
  DeviceBuffer noises_;
  DeviceBuffer noise_;
  DeviceBuffer results_;
  Kernel measure_;
  TileMemory measure_memory_;
  int measure_floats_ = 0;
  Kernel describe_;
  Kernel sum_up_;
  Kernel count_changes_;
  TileMemory zone_memory_;
};

}  // namespace

HandlerType describe_statistics() {
  using P = StatisticsParams;
  using S = ZoneStatistics;
  return Describe<S>("statistics", "Measures exposure, colour, focus and motion",
                     {.keeps_raw = true, .only_measures = true})
      .number("zones-x", &P::zones_x, 1, 128, "Zones across the frame")
      .number("zones-y", &P::zones_y, 1, 128, "Zones down the frame")
      .number("bins", &P::bins, 1, 4096, "Of the histogram, evenly over all codes")
      .number("stride", &P::stride, 0, 1 << 20, stride_meaning)
      .results("red", &S::list<RED>, "Each zone's mean, from 0 to 1, in reading order")
      .results("green", &S::list<GREEN>, "The same for green")
      .results("blue", &S::list<BLUE>, "The same for blue")
      .results("clipped", &S::list<CLIPPED>, "Each zone's share of pixels within 2% of white")
      .results("focus", &S::list<FOCUS>, "Each zone's sharpness: its mean squared gradient")
      .results("motion", &S::list<MOTION>,
               "Each zone's share of 2x2 cells that have changed by more than noise does")
      .results("histogram", &S::list<ZONE_LISTS>, "Counts of luma, or of a mosaic's green");
}

}  // namespace clcam
