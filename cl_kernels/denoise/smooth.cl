// The pictures of the levels of shrink.cl, where it is not FAST.
#define SCALAR_ITEMS
#include "kit/layer.h"
#include "kit/tile.h"

/// From the picture of `level`, the next one: means of 2x2 samples. Those of level 0 are neighbours
/// and stay on its grid. Later ones lie two apart, and go to the next grid.
SHAPED_KERNEL void smooth(READS(Layout) layouts, Tiling tiling, int level,
                          global const Sample* finer, global Sample* coarser) {
  const int grid = MAX(level - 1, 0);
  const Place tile = find_tile(tiling, get_group_id(0));
  const Layer from = open_layer(finer, layouts, grid, tile.c);
  const Layer to = open_layer(coarser, layouts, level, tile.c);
  const int width = MIN(tiling.width, (from.width + 1) / 2 - tile.x);
  const int height = MIN(tiling.height, (from.height + 1) / 2 - tile.y);
  SHARE_BLOCKS(i, width, LANES, j, height, 1) {
    const int x = tile.x + i, y = tile.y + j;
    Twins own[3];
    floatv next[3];
    UNROLLED(r, 3) {
      global const Sample* p = sample_at(from, 2 * x, 2 * y + r);
      own[r] = load_twins(p), next[r] = load_beside(p, 2);
    }
    if (level > 0) {
      store_samples(to, x, y, 0.25f * ((own[0].at[0] + own[2].at[0]) + (next[0] + next[2])));
      continue;
    }
    UNROLLED(r, 2) {
      const floatv middle = own[r].at[1] + own[r + 1].at[1];
      const Twins means = {{0.25f * (middle + (own[r].at[0] + own[r + 1].at[0])),
                            0.25f * (middle + (next[r] + next[r + 1]))}};
      if (2 * y + r < to.height) store_twins(to, 2 * x, 2 * y + r, means);
    }
  }
}
