// Dense motion, from coarse to fine: a full search on the coarsest grid of a pyramid, and on each
// finer one a choice among likely vectors, followed by Lucas-Kanade steps to a fraction of a
// sample.
//
// The host defines TILE_BLOCKS, the most blocks that a work-group of refine() takes.
#define SCALAR_ITEMS
#include "kit/motion.h"
#include "kit/tile.h"

#define SEARCH_SIDE (2 * SEARCH_RADIUS + 1)
/// Each sample of a vector's length raises its cost by this share, so that ties go to the shortest.
#define LENGTH_PENALTY 0.004f
#define LUCAS_KANADE_STEPS 2

/// See `MotionSearch::Tuning`.
typedef struct {
  float damping, switch_margin, still_margin, rest_margin;
} Tuning;

typedef struct {
  Layer frame, reference;
} Match;

/// The squared differences of LANES columns of a block, along a whole vector.
INLINE floatv column_costs(Match m, int x, int top, int2 v) {
  const int moved_x = loadable(m.reference, x + v.x);
  floatv sum = 0;
  UNROLLED(r, MOTION_BLOCK) {
    const floatv d = load_at(m.frame, x, top + r) - load_at(m.reference, moved_x, top + r + v.y);
    sum += d * d;
  }
  return sum;
}

INLINE int2 searched_vector(int i) {
  return (int2)(i % SEARCH_SIDE, i / SEARCH_SIDE) - SEARCH_RADIUS;
}

/// Scratch holds a cost for each vector.
SHAPED_KERNEL void search(READS(Layout) layouts, int grid, MotionLayout layout, Tuning tuning,
                          READS(Sample) frame, READS(Sample) reference, WRITES(int2) vectors,
                          SCRATCH float16* scratch) {
  SCRATCH float* costs = own_scratch(scratch, SEARCH_SIDE * (SEARCH_SIDE + 1));
  SCRATCH int* best_of_row = (SCRATCH int*)costs + SEARCH_SIDE * SEARCH_SIDE;
  const Match m = {open_layer(frame, layouts, grid, 0), open_layer(reference, layouts, grid, 0)};
  FOR_EACH_TILE(block, layout.across * layout.down) {
    const int2 corner = block_corner(m.frame, block % layout.across, block / layout.across);
    SHARE_BLOCKS(i, SEARCH_SIDE * SEARCH_SIDE, 1, unused, 1, 1) {
      const int2 v = searched_vector(i);
      floatv sums = 0;
      _Pragma("nounroll") for (int x = 0; x < MOTION_BLOCK; x += LANES) sums +=
          column_costs(m, corner.x + x, corner.y, v);
      float cost = 1;
      UNROLLED(lane, LANES) cost += LANE(float, sums, lane);
      const int length = MAX(v.x, -v.x) + MAX(v.y, -v.y);
      costs[i] = length == 0 ? cost : cost * (1 + tuning.rest_margin + LENGTH_PENALTY * length);
    }
    sync_tile();
    // The least cost of each row of vectors, and then of all.
    SHARE_BLOCKS(row, SEARCH_SIDE, 1, unused, 1, 1) {
      int best = row * SEARCH_SIDE;
      UNROLLED(i, SEARCH_SIDE)
        if (costs[row * SEARCH_SIDE + i] < costs[best]) best = row * SEARCH_SIDE + i;
      best_of_row[row] = best;
    }
    sync_tile();
    SHARE_BLOCKS(only, 1, 1, unused, 1, 1) {
      int best = best_of_row[0];
      UNROLLED(row, SEARCH_SIDE)
        if (costs[best_of_row[row]] < costs[best]) best = best_of_row[row];
      vectors[layout.start + block] = searched_vector(best) * MOTION_PHASES;
    }
    sync_tile();
  }
}

enum { PREDICTORS = 6, NEIGHBOURS = 9 };
/// The sums of a Lucas-Kanade step: products of the gradients X and Y and of the difference D.
enum { XX, XY, YY, XD, YD, DD, LUCAS_KANADE_SUMS };

/// What the work-items of a block share. MotionSearch allots room for it.
typedef struct {
  float sums[NEIGHBOURS][MOTION_BLOCK];  // One for each column.
  int2 candidates[NEIGHBOURS];           // The first is the best so far.
  int2 corner;
  int candidate_count;
  int is_settled;     // Whether another Lucas-Kanade step would be wasted.
  float padding[10];  // To a whole number of vectors.
} BlockSearch;

INLINE int2 nearest_to(int2 v) { return shifted_down(v, MOTION_PHASE_BITS); }

/// Adds a candidate, unless an earlier one rounds to the same. Mostly they all do.
INLINE void propose(SCRATCH BlockSearch* b, int2 v) {
  const int2 whole = nearest_to(v);
  for (int k = 0; k < b->candidate_count; ++k) {
    const int2 earlier = nearest_to(b->candidates[k]);
    if (earlier.x == whole.x && earlier.y == whole.y) return;
  }
  b->candidates[b->candidate_count++] = v;
}

/// Leaves the best of the candidates first. Each must beat those before it by a margin, since
/// noise alone always favours some vector a little.
INLINE void choose(Match m, SCRATCH BlockSearch* blocks, int block_count, int most, float margin,
                   float rest_margin) {
  SHARE_BLOCKS(column, MOTION_BLOCK * block_count, LANES, k, most, 1) {
    SCRATCH BlockSearch* b = blocks + column / MOTION_BLOCK;
    const int x = column % MOTION_BLOCK;
    if (k >= b->candidate_count || b->candidate_count == 1) continue;
    AT(SCRATCH, floatv, b->sums[k] + x) =
        column_costs(m, b->corner.x + x, b->corner.y, nearest_to(b->candidates[k]));
  }
  sync_tile();
  SHARE_BLOCKS(i, block_count, 1, unused, 1, 1) {
    SCRATCH BlockSearch* b = blocks + i;
    if (b->candidate_count == 1) continue;
    const bool rests = b->candidates[0].x == 0 && b->candidates[0].y == 0;
    float least = sum_of_16(b->sums[0]) / (rests ? 1 + rest_margin : 1);
    for (int k = 1; k < b->candidate_count; ++k) {
      const float cost = sum_of_16(b->sums[k]);
      if (cost * (1 + margin) < least) least = cost, b->candidates[0] = b->candidates[k];
    }
  }
  sync_tile();
}

/// Walks down LANES columns of a block, with the reference interpolated along the vector v.
INLINE void sum_gradients(Match m, int x, int top, int2 v, floatv* sums) {
  const int2 whole = v >> MOTION_PHASE_BITS, phase = v & (MOTION_PHASES - 1);
  const float2 t = (float2)(phase.x, phase.y) * (1.0f / MOTION_PHASES);
  floatv last_value = 0, last_slope = 0;  // Of the last row, interpolated along it.
  floatv above = 0, here = 0, slope = 0;  // Interpolated both ways.
  UNROLLED(k, LUCAS_KANADE_SUMS) sums[k] = 0;
  _Pragma("unroll 4") for (int r = -3; r < MOTION_BLOCK; ++r) {
    floatv p[4];
    UNROLLED(i, 4) {
      p[i] =
          load_at(m.reference, loadable(m.reference, x + whole.x + i - 1), top + whole.y + r + 2);
    }
    const floatv next_value = p[1] + t.x * (p[2] - p[1]);
    const floatv next_slope = (p[2] - p[0]) + t.x * ((p[3] - p[1]) - (p[2] - p[0]));
    const floatv below = last_value + t.y * (next_value - last_value);
    if (r >= 0) {
      const floatv gx = 0.5f * slope, gy = 0.5f * (below - above);
      const floatv d = load_at(m.frame, x, top + r) - here;
      sums[XX] += gx * gx, sums[XY] += gx * gy, sums[YY] += gy * gy;
      sums[XD] += gx * d, sums[YD] += gy * d, sums[DD] += d * d;
    }
    above = here, here = below;
    slope = last_slope + t.y * (next_slope - last_slope);
    last_value = next_value, last_slope = next_slope;
  }
}

/// One damped Lucas-Kanade step. A block at rest stays so, unless the step explains more of
/// its difference than noise would.
INLINE void take_step(SCRATCH BlockSearch* b, Tuning tuning) {
  float s[LUCAS_KANADE_SUMS];
  UNROLLED(k, LUCAS_KANADE_SUMS) s[k] = sum_of_16(b->sums[k]);
  // Relative to the trace, the products below cannot overflow.
  const float damping = tuning.damping * s[DD] + 1e-3f * (s[XX] + s[YY]) + 1;
  const float scale = 1 / (s[XX] + s[YY] + damping);
  const float xx = (s[XX] + damping) * scale, yy = (s[YY] + damping) * scale, xy = s[XY] * scale;
  const float2 step =
      (float2)(yy * s[XD] - xy * s[YD], xx * s[YD] - xy * s[XD]) * (scale / (xx * yy - xy * xy));
  const int2 v = b->candidates[0];
  const float explained = step.x * s[XD] + step.y * s[YD];
  b->is_settled = explained <= tuning.still_margin * s[DD];
  if (b->is_settled && v.x == 0 && v.y == 0) return;
  // At most one sample, and rounded while it is positive.
  const float2 phases = (MIN(MAX(step, (float2)-1), (float2)1) + 1) * MOTION_PHASES + 0.5f;
  b->candidates[0] = v + (int2)((int)phases.x, (int)phases.y) - MOTION_PHASES;
}

/// Finds the vectors of `grid` from those of the next coarser one and from its own last ones.
SHAPED_KERNEL void refine(READS(Layout) layouts, int grid, MotionLayout layout,
                          MotionLayout coarser, int tile_blocks, Tuning tuning, READS(Sample) frame,
                          READS(Sample) reference, global int2* vectors, SCRATCH float16* scratch) {
  SCRATCH BlockSearch* blocks =
      (SCRATCH BlockSearch*)own_scratch(scratch, TILE_BLOCKS * sizeof(BlockSearch) / 4);
  const Match m = {open_layer(frame, layouts, grid, 0), open_layer(reference, layouts, grid, 0)};
  const int all = layout.across * layout.down;
  FOR_EACH_TILE(tile, (all + tile_blocks - 1) / tile_blocks) {
    const int first = tile * tile_blocks, count = MIN(all - first, tile_blocks);
    SHARE_BLOCKS(i, count, 1, unused, 1, 1) {
      SCRATCH BlockSearch* b = blocks + i;
      const int x = (first + i) % layout.across, y = (first + i) / layout.across;
      b->corner = block_corner(m.frame, x, y);
      // No motion, the four nearest coarser blocks, and this block in the last frame.
      b->candidates[0] = 0, b->candidate_count = 1, b->is_settled = false;
      UNROLLED(k, 4) {
        propose(b, 2 * block_vector(vectors, coarser, x / 2 + k % 2 * (x % 2 * 2 - 1),
                                    y / 2 + k / 2 * (y % 2 * 2 - 1)));
      }
      const int2 most = (int2)(m.frame.width, m.frame.height) * MOTION_PHASES;
      propose(b, MIN(MAX(vectors[layout.start + first + i], -most), most));
    }
    sync_tile();
    choose(m, blocks, count, PREDICTORS, tuning.switch_margin, grid > 0 ? tuning.rest_margin : 0);
    if (grid > 0) {
      SHARE_BLOCKS(i, count, 1, unused, 1, 1) {
        SCRATCH int2* candidates = blocks[i].candidates;
        blocks[i].candidate_count = NEIGHBOURS;
        UNROLLED(k, NEIGHBOURS)
          candidates[k] =
              candidates[0] + MOTION_PHASES * (int2)((k + 1) % 3 - 1, (k / 3 + 1) % 3 - 1);
      }
      sync_tile();
      choose(m, blocks, count, NEIGHBOURS, tuning.switch_margin, tuning.rest_margin);
    }
    _Pragma("nounroll") for (int step = 0; step < LUCAS_KANADE_STEPS; ++step) {
      SHARE_BLOCKS(x, MOTION_BLOCK, LANES, i, count, 1) {
        SCRATCH BlockSearch* b = blocks + i;
        if (b->is_settled) continue;
        floatv sums[LUCAS_KANADE_SUMS];
        sum_gradients(m, b->corner.x + x, b->corner.y, b->candidates[0], sums);
        UNROLLED(k, LUCAS_KANADE_SUMS) AT(SCRATCH, floatv, b->sums[k] + x) = sums[k];
      }
      sync_tile();
      SHARE_BLOCKS(i, count, 1, unused, 1, 1)
        if (!blocks[i].is_settled) take_step(blocks + i, tuning);
      sync_tile();
    }
    SHARE_BLOCKS(i, count, 1, unused, 1, 1)
      vectors[layout.start + first + i] = blocks[i].candidates[0];
    sync_tile();
  }
}
