#include "operations/denoise/temporal_filter.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace clcam::denoise {
namespace {

/// Windowed sinc filters, one for each fraction of a sample.
std::vector<cl_float> interpolation_filters(double window) {
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  std::vector<cl_float> filters;
  for (int phase = 0; phase < MOTION_PHASES; ++phase) {
    std::array<double, MOTION_TAPS> taps{};
    for (int i = 0; i < MOTION_TAPS; ++i) {
      const double x =
          i + 1 - 0.5 * int{MOTION_TAPS} - static_cast<double>(phase) / int{MOTION_PHASES};
      taps.at(i) = sinc(x) * sinc(x / window);
    }
    const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
    for (const double tap : taps) filters.push_back(static_cast<cl_float>(tap / sum));
  }
  return filters;
}

}  // namespace

void TemporalFilter::plan(Queue& queue, const Workspace& work, const Tuning& tuning) {
  last_removed_.resize(queue, work.layers.pyramid_bytes());
  blend_.build(queue, work, "blend",
               {.reach = 2, .bands = work.is_fast() ? 1 : 3, .overlaps = false},
               work.layers.defines().add("FAST", work.is_fast() ? 1 : 0));
  if (work.is_fast()) return;
  filters_.upload(queue, interpolation_filters(tuning.sinc_window));
  if (work.params.quality == Quality::best) plan_mix(queue, work);
  difference_tile_ = queue.tuning.difference_tile;
  difference_.build(queue, "denoise/difference.cl", "difference",
                    work.layers.defines()
                        .add("TILE_WIDTH", difference_tile_.width)
                        .add("TILE_HEIGHT", difference_tile_.height));
}

void TemporalFilter::plan_mix(Queue& queue, const Workspace& work) {
  constexpr Size tile{128, MOTION_BLOCK / 2};
  // The size of a `Tile` of mix.cl.
  constexpr int floats = 6 * (tile.height + 1) * tile.width;
  mix_tiling_ = work.layers.tiling(0, tile, 1);
  Defines defines = work.layers.defines().add("TILE_WIDTH", tile.width);
  mix_memory_.plan(queue, floats, mix_tiling_.count, defines);
  mix_.build(queue, "denoise/mix.cl", "mix_difference", defines);
}

void TemporalFilter::subtract(Batch& batch, const Workspace& work) {
  const Layers& layers = work.layers;
  const bool mixes = work.params.quality == Quality::best;
  if (mixes) {
    batch.launch(mix_, mix_.groups(mix_memory_.groups()), layers.table(), mix_tiling_,
                 work.motion.layout(), work.motion.vectors(), filters_, work.frame, work.history,
                 work.spare, mix_memory_);
  }
  const Tiling tiling = layers.tiling(0, difference_tile_);
  const int first_tile = mixes ? tiling.luma_tiles : 0;
  if (first_tile == tiling.count) return;
  batch.launch(difference_, difference_.groups(tiling.count - first_tile), layers.table(), tiling,
               first_tile, work.motion.layout(), work.motion.vectors(), filters_, work.frame,
               work.history, work.spare);
}

void TemporalFilter::blend(Batch& batch, Workspace& work) {
  // Where nothing moves, the input kernel has made the first grid already.
  const int grid = work.is_fast() ? 1 : 0;
  work.halver.enqueue(batch, work.layers, grid > 0 ? work.pictures : work.spare, grid,
                      work.pictures, BLEND_LEVELS - 1);
  std::swap(work.removed, last_removed_);
  for (int n = BLEND_LEVELS - 1; n >= 0; --n) {
    blend_.launch(batch, work, {n, n, n + 1, n == BLEND_LEVELS - 1},
                  static_cast<cl_float>(work.params.temporal), work.motion.layout(),
                  work.motion.vectors(), work.frame, work.luma, n > 0 ? work.pictures : work.spare,
                  work.pictures, work.results, n > 0 ? work.results : work.history, last_removed_,
                  work.removed, work.notes);
  }
}

}  // namespace clcam::denoise
