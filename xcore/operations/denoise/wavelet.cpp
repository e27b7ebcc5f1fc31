#include "operations/denoise/wavelet.hpp"

#include "arithmetic.hpp"

namespace clcam::denoise {
namespace {

constexpr int fewest_tile_rows = 4;

}  // namespace

void WaveletKernel::build(Queue& queue, const Workspace& work, const std::string& name, Kind kind,
                          Defines defines) {
  // On a GPU, the tile with its margins is a whole number of work-groups.
  const int overlap = kind.overlaps ? 1 : 0;
  const int margins = overlap + 2 * kind.reach;
  tile_ = queue.tuning.wavelet_tile;
  if (!queue.tuning.serial) tile_ = {tile_.width - margins, tile_.height - margins};

  // The size of a `Tile` of wavelet.h.
  const int lanes = scalar_item_lanes(queue.info);
  const int columns =
      round_up(overlap + kind.reach, lanes) + tile_.width + round_up(kind.reach, lanes);
  const int floats = 2 * kind.bands * (tile_.height + margins) * columns;

  defines.add("REACH", kind.reach).add("JUDGED_BANDS", kind.bands).add("OVERLAPS", overlap);
  defines.add("TILE_COLUMNS", tile_.width).add("TILE_ROWS", tile_.height);
  memory_.plan(queue, floats, work.layers.tiling(1, {tile_.width, fewest_tile_rows}).count,
               defines);
  kernel_.build(queue, "denoise/" + name + ".cl", name.c_str(), defines);
}

Level WaveletKernel::describe(Position at, const Workspace& work, const DeviceInfo& device) const {
  // Lower tiles spend more on their margins, but keep the whole device busy on a small grid.
  int rows = tile_.height;
  const auto tiling = [&] { return work.layers.tiling(at.grid + 1, {tile_.width, rows}); };
  while (rows > fewest_tile_rows && tiling().count < 3 * static_cast<int>(device.compute_units))
    rows = std::max(rows / 2, fewest_tile_rows);
  return {.number = at.number,
          .grid = at.grid,
          .is_coarsest = at.is_coarsest ? 1 : 0,
          .guide_grid = at.next_grid + 1,
          .tiling = tiling(),
          .luma_gain = work.gain(false),
          .chroma_gain = work.gain(true)};
}

}  // namespace clcam::denoise
