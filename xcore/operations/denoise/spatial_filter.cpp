#include "operations/denoise/spatial_filter.hpp"

#include "arithmetic.hpp"

namespace clcam::denoise {

void SpatialFilter::plan(Queue& queue, const Workspace& work) {
  const int fast = work.is_fast() ? 1 : 0;
  const auto build = [&](WaveletKernel& kernel, int step, int halves) {
    kernel.build(queue, work, "shrink", {.reach = 1, .bands = 3, .overlaps = !work.is_fast()},
                 work.layers.defines().add("FAST", fast).add("STEP", step).add("HALVES", halves));
  };
  build(finest_, 1, fast);
  build(coarser_, 2 - fast, 1);
  if (!work.is_fast()) smooth_.build(queue, "denoise/smooth.cl", "smooth", work.layers.defines());
  if (work.params.quality == Quality::best) plan_wiener(queue, work);
}

void SpatialFilter::plan_wiener(Queue& queue, const Workspace& work) {
  const Size tile = queue.tuning.wiener_tile;
  // The size of a `Strip` of wiener.cl.
  const int lanes = scalar_item_lanes(queue.info);
  const int blocks = round_up(tile.width + 8, lanes);
  const int floats = 16 * round_up(blocks + 8, lanes) + 76 * blocks + 12 * tile.width;

  wiener_tiling_ = work.layers.tiling(0, tile, 1);
  Defines defines =
      work.layers.defines().add("TILE_COLUMNS", tile.width).add("TILE_ROWS", tile.height);
  wiener_memory_.plan(queue, floats, wiener_tiling_.count, defines);
  wiener_.build(queue, "denoise/wiener.cl", "wiener", defines);
}

void SpatialFilter::shrink(Batch& batch, Workspace& work) {
  const Layers& layers = work.layers;
  const int levels = work.params.levels;
  const auto grid = [&work](int level) { return work.is_fast() ? level : std::max(level - 1, 0); };
  // Where level 1 lies on grid 0, it needs two buffers of that size.
  const auto picture_of = [&](int level) -> const DeviceBuffer& {
    return level == 0 ? work.history : grid(level) == 0 ? work.spare : work.pictures;
  };
  const auto result_of = [&](int level) -> const DeviceBuffer& {
    return level == 0 ? work.spare : grid(level) == 0 ? work.frame : work.results;
  };

  if (work.is_fast())
    work.halver.enqueue(batch, layers, work.history, 0, work.pictures, levels - 1);
  const Size tile = batch.queue().tuning.smooth_tile;
  for (int n = 0; !work.is_fast() && n + 1 < levels; ++n) {
    const Tiling tiling = layers.tiling(grid(n) + 1, tile);
    batch.launch(smooth_, smooth_.groups(tiling.count), layers.table(), tiling, n, picture_of(n),
                 picture_of(n + 1));
  }
  for (int n = levels - 1; n >= 0; --n) {
    WaveletKernel& kernel = n == 0 ? finest_ : coarser_;
    kernel.launch(batch, work, {n, grid(n), grid(n + 1), n == levels - 1}, work.luma, work.removed,
                  picture_of(n), result_of(n + 1), result_of(n), work.notes);
  }
}

void SpatialFilter::enqueue(Batch& batch, Workspace& work) {
  shrink(batch, work);
  if (work.params.quality != Quality::best) return;
  batch.launch(wiener_, wiener_.groups(wiener_memory_.groups(), 128), work.layers.table(),
               wiener_tiling_, work.gain(false), work.tuning, work.noise, work.removed,
               work.history, work.spare, work.frame, wiener_memory_);
}

}  // namespace clcam::denoise
