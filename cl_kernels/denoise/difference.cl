// Subtracts the history, moved along the motion vectors, from the frame.
//
// The host defines TILE_WIDTH and TILE_HEIGHT in samples.
#define SCALAR_ITEMS
#include "denoise/moved.h"
#include "kit/tile.h"

SHAPED_KERNEL void difference(READS(Layout) layouts, Tiling tiling, int first_tile,
                              MotionLayout motion, READS(int2) vectors, READS(float) filters,
                              READS(Sample) frames, READS(Sample) histories,
                              WRITES(Sample) differences) {
  const Place tile = find_tile(tiling, first_tile + get_group_id(0));
  const Layer frame = open_layer(frames, layouts, 0, tile.c);
  const Layer history = open_layer(histories, layouts, 0, tile.c);
  const Layer out = open_layer(differences, layouts, 0, tile.c);
  const int2 halvings = subsampling(tile.c);
  const int block_width = MOTION_BLOCK >> halvings.x;
  SHARE_BLOCKS(i, TILE_WIDTH, LANES, j, TILE_HEIGHT, ROWS) {
    const int x = tile.x + i, y = tile.y + j;
    if (x >= frame.width || y >= frame.height) continue;
    floatv result[ROWS];
    // The lanes of halved chroma may lie in more than one block.
    _Pragma("nounroll") for (int lane = 0; lane < LANES; lane += block_width) {
      floatv moved[ROWS];
      const int2 v = shifted_down(vector_at(vectors, motion, halvings, x + lane, y), halvings);
      fetch_moved(history, filters, x, y, v, moved);
      UNROLLED(r, ROWS)
        result[r] = lane == 0 ? moved[r] : LANE_INDEX >= lane ? moved[r] : result[r];
    }
    UNROLLED(r, ROWS) {
      if (y + r < frame.height) store_samples(out, x, y + r, load_at(frame, x, y + r) - result[r]);
    }
  }
}
