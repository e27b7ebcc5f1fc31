#include "operations/stitch/matcher.hpp"

namespace clcam {
namespace {

constexpr int match_items = 256;
/// The share of the way to a frame's own gains that is gone in that frame.
constexpr cl_float gain_speed = 0.1F;

}  // namespace

void Matcher::plan(Queue& queue, const FrameInfo& out, const Seams& seams, const Config& config) {
  if (seams.grid.cameras != grid_.cameras) reset();
  config_ = config;
  grid_ = seams.grid;
  nodes_in_turn_ =
      config.wraps ? std::max((out.width + (1 << grid_.bits) / 2) >> grid_.bits, 1) : 0;
  to_rgb_ = codes_to_rgb(out).argument();
  to_codes_ = rgb_to_codes(out).argument();
  pair_count_ = config.matches_exposure ? static_cast<int>(seams.pairs.size()) : 0;

  probes_.upload(queue, seams.probes);
  pairs_.reserve(queue, sizeof(cl_int2));
  if (pair_count_ > 0) pairs_.upload(queue, seams.pairs);
  colours_.resize(queue, seams.probes.size() * sizeof(cl_float4));
  exposure_.resize(queue, sizeof(Exposure));
  matrices_.resize(queue, MOST_CAMERAS * sizeof(cl_float16));
  corrections_.resize(queue, seams.probes.size() / grid_.cameras * sizeof(cl_float4));
  for (DeviceBuffer& bands : bands_)
    bands.resize(queue, config.is_multiband ? seams.probes.size() * sizeof(Band) : 0);

  probe_.build(queue, "stitch/probe.cl", "probe", Defines().add("IN_FORMAT", *out.format));
  Defines defines = Defines().add("HALVED_CHROMA", out.format->chroma_shift_x);
  room_.plan(queue, 4 * match_items, 1, defines);
  match_.build(queue, "stitch/match.cl", "match", defines);
  if (!config.is_multiband) return;
  differ_.build(queue, "stitch/bands.cl", "differ", {});
  widen_.build(queue, "stitch/bands.cl", "widen", {});
}

void Matcher::enqueue(Batch& batch, std::span<const Frame> cameras, const DeviceBuffer& weights) {
  const auto each_node = [this](const Kernel& kernel) {
    return kernel.blocks({grid_.across, grid_.down}, {1, 1});
  };
  for (int c = 0; c < grid_.cameras && (pair_count_ > 0 || config_.is_multiband); ++c)
    batch.launch(probe_, each_node(probe_), grid_, c, to_rgb_, probes_, colours_,
                 reads(cameras[c]));
  // Without pairs to compare, all gains are 1.
  const cl_float speed = std::exchange(has_gains_, true) && pair_count_ > 0 ? gain_speed : 1;
  batch.launch(match_, match_.groups(1, match_items), grid_, pairs_, pair_count_, speed, to_rgb_,
               to_codes_, colours_, exposure_, matrices_, room_);
  if (!config_.is_multiband) return;
  batch.launch(differ_, each_node(differ_), grid_, weights, colours_, exposure_, bands_[0],
               corrections_);
  for (int band = 0; band < BANDS; ++band)
    batch.launch(widen_, each_node(widen_), grid_, 1 << band, nodes_in_turn_, to_codes_,
                 bands_.at(band % 2), bands_.at(1 - band % 2), corrections_);
}

}  // namespace clcam
