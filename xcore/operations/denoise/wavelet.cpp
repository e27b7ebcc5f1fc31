#include "operations/denoise/wavelet.hpp"

#include "arithmetic.hpp"

namespace clcam::denoise {
namespace {

constexpr int fewest_tile_rows = 4;

}  // namespace

void WaveletKernel::build(Runtime& runtime, const Workspace& work, const std::string& name,
                          int reach, int bands, Defines defines) {
  // On a GPU, the tile with its margins is a whole number of work-groups.
  const int margins = 1 + 2 * reach;
  tile_ = runtime.info.serial ? Size{480, 32} : Size{64 - margins, 20 - margins};

  // The size of a `Tile` of wavelet.h.
  const int lanes = scalar_item_lanes(runtime.info);
  const int judged = lanes + tile_.width;
  const int measured = round_up(1 + reach, lanes) + tile_.width + round_up(reach, lanes);
  const int floats = bands * (tile_.height + margins) * (judged + measured);

  defines.add("REACH", reach).add("JUDGED_BANDS", bands).add("TILE_COLUMNS", tile_.width).add("TILE_ROWS", tile_.height);
  memory_.plan(runtime, floats, work.layers.tiles(1, {tile_.width, fewest_tile_rows}), defines);
  kernel_.build(runtime, "denoise/" + name + ".cl", name.c_str(), defines);
}

Level WaveletKernel::describe(Position at, const Workspace& work, const DeviceInfo& device) const {
  // Lower tiles spend more on their margins, but keep the whole device busy on a small grid.
  int rows = tile_.height;
  const auto tiles = [&] { return work.layers.tiles(at.grid + 1, {tile_.width, rows}); };
  while (rows > fewest_tile_rows && tiles() < 3 * static_cast<int>(device.compute_units))
    rows = std::max(rows / 2, fewest_tile_rows);
  return {.number = at.number,
          .grid = at.grid,
          .is_coarsest = at.is_coarsest ? 1 : 0,
          .guide_grid = at.next_grid + 1,
          .tile_rows = rows,
          .tiles = tiles(),
          .gains = {work.gain(false), work.gain(true)}};
}

}  // namespace clcam::denoise
