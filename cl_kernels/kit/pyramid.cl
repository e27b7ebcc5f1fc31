// Pyramids: a picture at half its size, at a quarter, and so on.
#define SCALAR_ITEMS
#include "kit/layer.h"
#include "tile.h"

/// Makes the grids after `grid`, up to `last_grid`, from means of 2x2 samples. A work-group takes a
/// tile through all of them. Its `size` is given on the first of them, and stays whole to the last.
SHAPED_KERNEL void halve(READS(Layout) layouts, int2 size, int grid, int last_grid,
                         global const Sample* source, global Sample* pyramid) {
  Place place = find_tile(layouts, grid + 1, size, get_group_id(0));
  Layer finer = open_layer(source, layouts, grid, place.c);
  while (++grid <= last_grid) {
    const Layer coarser = open_layer(pyramid, layouts, grid, place.c);
    const int width = MIN(size.x, coarser.width - place.x);
    const int height = MIN(size.y, coarser.height - place.y);
    SHARE_BLOCKS(i, width, LANES, j, height, 1) {
      const int x = place.x + i, y = place.y + j;
      const Twins upper = load_twins(finer, x, 2 * y), lower = load_twins(finer, x, 2 * y + 1);
      store_samples(coarser, x, y,
                    0.25f * ((upper.at[0] + upper.at[1]) + (lower.at[0] + lower.at[1])));
    }
    if (!SERIAL) barrier(CLK_GLOBAL_MEM_FENCE);
    finer = coarser;
    place.x /= 2, place.y /= 2, size /= 2;
  }
}
