// Block matching between the frame's luma and its history. With SUBPIXEL it uses more rows, and
// ends with a parabola through the neighbouring costs. With FAST it only looks for a scene cut.
#include "denoise_motion.h"
#include "tile.h"

#define ROW_STEP (SUBPIXEL ? 2 : FAST ? 16 : 4)
#define COLUMNS (MOTION_WIDTH / LANES)
#define MOST_MOTION 128

typedef struct {
  Layer frame, history;
  int x, y;
  SCRATCH float* costs;  // Of nine candidates, and then of each of their columns.
} Search;

/// The candidates are a 3x3 lattice in reading order. With `pair` there are two, 0 and `centre`.
INLINE int2 candidate(int2 centre, int step, bool pair, int i) {
  return pair ? centre * i : centre + step * (int2)(i % 3 - 1, i / 3 - 1);
}

INLINE void find_costs(Search s, int2 centre, int step, bool pair, int row_step) {
  const int count = FAST ? 1 : pair ? 2 : 9;
  sync_tile();
  SHARE_BLOCKS(column, COLUMNS, 1, i, count, 1) {
    const int2 v = candidate(centre, step, pair, i);
    const int x = s.x + column * LANES;
    floatv sum = 0;
    _Pragma("unroll 8") for (int y = s.y; y < s.y + MOTION_HEIGHT; y += row_step) {
      const floatv d = load_work(s.frame, x, y) - load_work_at(s.history, x + v.x, y + v.y);
      sum += d * d;
    }
    s.costs[9 + i * COLUMNS + column] = sum_lanes(sum);
  }
  sync_tile();
  SHARE_BLOCKS(i, count, 1, unused, 1, 1) {
    float sum = 0;
    UNROLLED(column, COLUMNS) sum += s.costs[9 + i * COLUMNS + column];
    s.costs[i] = sum;
  }
  sync_tile();
}

INLINE float vertex(float before, float at, float after) {
  return clamp(0.5f * (before - after) / fmax(before + after - 2 * at, 1e-3f), -0.5f, 0.5f);
}

/// `gain` scales the noise. With `fresh`, the vectors of the last frame mean nothing.
SHAPED_KERNEL void match(int2 size, float gain, int fresh, READS(Work) frame, READS(Work) history,
                         global Noise* noise, global float2* vectors, SCRATCH floatv* scratch) {
  const int2 blocks = motion_blocks(size);
  FOR_EACH_TILE(block, blocks.x * blocks.y) {
    const Search s = {LAYER(frame, size, 0, 0), LAYER(history, size, 0, 0),
                      block % blocks.x * MOTION_WIDTH, block / blocks.x * MOTION_HEIGHT,
                      own_scratch(scratch, 16 * (COLUMNS + 1))};
    int2 v = fresh ? 0 : clamp(floor2(vectors[block] + 0.5f), -MOST_MOTION, MOST_MOTION);
    find_costs(s, v, 0, true, ROW_STEP);
    const float still = s.costs[0];
    float cost = FAST ? still : MIN(still, s.costs[1]);
    if (cost == still) v = 0;
    _Pragma("nounroll") for (int step = FAST ? 0 : 4; step > 0; step /= 2) {
      find_costs(s, v, step, false, ROW_STEP);
      int best = 4;
      UNROLLED(i, 9)
        if (s.costs[i] < s.costs[best]) best = i;
      cost = s.costs[best];
      v = candidate(v, step, false, best);
    }
    // Noise alone always makes some vector look a little better than none.
    if (still <= 1.05f * cost) v = 0, cost = still;

    float2 exact = {v.x, v.y};
    if (SUBPIXEL) {
      find_costs(s, v, 1, false, 1);
      exact += (float2)(vertex(s.costs[3], s.costs[4], s.costs[5]),
                        vertex(s.costs[1], s.costs[4], s.costs[7]));
    }
    const bool reports = get_local_id(0) == 0;
    if (reports) vectors[block] = exact;
    const float samples = MOTION_WIDTH * MOTION_HEIGHT / ROW_STEP;
    if (reports) atomic_inc(&noise->changes[bucket_of(cost / samples)]);
    if (reports && cost > 4 * samples * mean_of(sample_curve(noise, 0, gain)))
      atomic_inc(&noise->lost_blocks);
    sync_tile();
  }
}
