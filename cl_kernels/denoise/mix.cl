// The difference between luma and its history, with quality=best.
//
// One vector does not fit a block in which two things move, or one that turns or grows. So each
// quarter of a block also tries the vectors of the blocks next to it, and mixes the results by how
// well they match. Where several match, that also averages some noise away.
//
// The host defines TILE_WIDTH, in samples. A tile has ROWS rows.
#define SCALAR_ITEMS
#include "denoise/moved.h"
#include "kit/tile.h"

/// The block's own vector, that of the nearer block above or below, and those to the sides of both.
#define CANDIDATES 6
#define QUARTER_WIDTH (MOTION_BLOCK / 2)

/// TemporalFilter allots room for this.
typedef struct {
  float differences[CANDIDATES][ROWS][TILE_WIDTH];
  float errors[CANDIDATES][TILE_WIDTH];  // Of each column, and later its weight.
} Tile;

/// Weights go with the eighth power of the inverse error, so a tenth more error halves them.
INLINE void weigh_quarter(SCRATCH Tile* tile, int first, int columns) {
  float weights[CANDIDATES], least = FLT_MAX, total = 0;
  UNROLLED(k, CANDIDATES) {
    weights[k] = 1;
    UNROLLED_UP_TO(i, QUARTER_WIDTH, columns) weights[k] += tile->errors[k][first + i];
    least = MIN(least, weights[k]);
  }
  UNROLLED(k, CANDIDATES) {
    weights[k] = least / weights[k];
    UNROLLED(squaring, 3) weights[k] *= weights[k];
    total += weights[k];
  }
  UNROLLED(k, CANDIDATES)
    UNROLLED(i, QUARTER_WIDTH) tile->errors[k][first + i] = weights[k] * (1 / total);
}

SHAPED_KERNEL void mix_difference(READS(Layout) layouts, Tiling tiling, MotionLayout motion,
                                  READS(int2) vectors, READS(float) filters, READS(Sample) frames,
                                  READS(Sample) histories, WRITES(Sample) differences,
                                  SCRATCH float16* scratch) {
  SCRATCH Tile* tile = (SCRATCH Tile*)own_scratch(scratch, sizeof(Tile) / 4);
  const Layer frame = open_layer(frames, layouts, 0, 0),
              history = open_layer(histories, layouts, 0, 0);
  const Layer out = open_layer(differences, layouts, 0, 0);
  FOR_EACH_TILE(index, tiling.count) {
    const Place place = find_tile(tiling, index);
    const int columns = MIN(TILE_WIDTH, frame.width - place.x), y = place.y;
    SHARE_BLOCKS(i, TILE_WIDTH, LANES, k, CANDIDATES, 1) {
      if (i >= columns) continue;
      const int x = place.x + i, nearer = y % MOTION_BLOCK == 0 ? -1 : 1;
      const int2 v = block_vector(vectors, motion, x / MOTION_BLOCK + k % 3 - 1,
                                  y / MOTION_BLOCK + k / 3 * nearer);
      floatv moved[ROWS], error = 0;
      fetch_moved(history, filters, x, y, v, moved);
      UNROLLED(r, ROWS) {
        const floatv d = load_at(frame, x, y + r) - moved[r];
        AT(SCRATCH, floatv, tile->differences[k][r] + i) = d;
        error += d * d;
      }
      AT(SCRATCH, floatv, tile->errors[k] + i) = error;
    }
    sync_tile();
    SHARE_BLOCKS(i, columns, QUARTER_WIDTH, unused, 1, 1) weigh_quarter(tile, i, columns - i);
    sync_tile();
    SHARE_BLOCKS(i, TILE_WIDTH, LANES, r, MIN(ROWS, frame.height - y), 1) {
      if (i >= columns) continue;
      floatv sum = 0;
      UNROLLED(k, CANDIDATES)
        sum += AT(SCRATCH, floatv, tile->errors[k] + i) *
               AT(SCRATCH, floatv, tile->differences[k][r] + i);
      store_samples(out, place.x + i, y + r, sum);
    }
    sync_tile();
  }
}
