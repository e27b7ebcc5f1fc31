// Pyramids: a picture at half its size, at a quarter, and so on.
#define SCALAR_ITEMS
#include "kit/layer.h"
#include "kit/tile.h"

/// Makes the grids after `grid`, up to `last_grid`, from means of 2x2 samples. A work-group takes a
/// tile through all of them. `tiling` is that of the first, and its tiles stay whole to the last.
SHAPED_KERNEL void halve(READS(Layout) layouts, Tiling tiling, int grid, int last_grid,
                         global const Sample* source, global Sample* pyramid) {
  Place place = find_tile(tiling, get_group_id(0));
  int2 size = {tiling.width, tiling.height};
  Layer finer = open_layer(source, layouts, grid, place.c);
  while (++grid <= last_grid) {
    const Layer coarser = open_layer(pyramid, layouts, grid, place.c);
    const int width = MIN(size.x, coarser.width - place.x);
    const int height = MIN(size.y, coarser.height - place.y);
    SHARE_BLOCKS(i, width, LANES, j, height, 1) {
      const int x = place.x + i, y = place.y + j;
      const Twins upper = load_twins(sample_at(finer, 2 * x, 2 * y));
      const Twins lower = load_twins(sample_at(finer, 2 * x, 2 * y + 1));
      store_samples(coarser, x, y,
                    0.25f * ((upper.at[0] + upper.at[1]) + (lower.at[0] + lower.at[1])));
    }
    if (!SERIAL) barrier(CLK_GLOBAL_MEM_FENCE);
    finer = coarser;
    place.x /= 2, place.y /= 2, size /= 2;
  }
}
