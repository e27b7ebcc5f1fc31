// Finds the camera's motion from the vectors of all blocks, some of which show things that move.
//
// Guesses from pairs of blocks compete for the support of the others, as in RANSAC, and weighted
// least squares then refine the winner. Places are complex numbers here, and a motion moves p by a
// p + b.
#include "kit/group.h"
#include "kit/layer_layout.h"
#include "stabilize/path.h"

/// A block that lies this many samples from a guess gives it half of its support.
#define SUPPORT_RADIUS 0.5f
#define REFINEMENTS 5
/// While refining, that radius follows the scatter of the blocks that agree, within these limits.
#define SCATTER_RADII 2.6f
#define LEAST_RADIUS 0.08f
#define MOST_RADIUS 4.0f
/// How quickly a block that keeps disagreeing loses its say, and how much it can lose.
#define DOUBT_SPEED 0.15f
#define MOST_DOUBT 0.8f
/// At a cut, less than this share of the texture is found again where the motion says.
#define CUT_SHARE 0.06f
#define DRIFT_SPEED 0.08f

typedef struct {
  global const float4* blocks;  // As rate() leaves them.
  global float* doubts;
  int across, count;
  float2 half_size;
} Blocks;

INLINE float2 conjugate(float2 a) { return (float2)(a.x, -a.y); }
INLINE float squared(float2 a) { return a.x * a.x + a.y * a.y; }

INLINE float2 place_of(Blocks all, int n) {
  const float2 middle = (float2)(n % all.across, n / all.across) * MOTION_BLOCK + MOTION_BLOCK / 2;
  return MIN(middle, 2 * all.half_size - MOTION_BLOCK / 2) - all.half_size;
}

INLINE float say_of(Blocks all, int n) {
  return all.blocks[n].w * (1 - MOST_DOUBT * all.doubts[n]);
}

/// `motion` is b and then a.
INLINE float squared_miss(Blocks all, int n, float4 motion) {
  return squared(all.blocks[n].xy - motion.xy - times(motion.zw, place_of(all, n)));
}

/// The one with the most say among a few blocks at random.
INLINE int draw_block(Blocks all, uint seed) {
  int best = 0;
  UNROLLED(k, 3) {
    seed = (seed ^ seed >> 15) * 2654435761u + 12345;
    const int n = (seed >> 8) % all.count;
    if (k == 0 || say_of(all, n) > say_of(all, best)) best = n;
  }
  return best;
}

INLINE float4 hypothesis(Blocks all, int number) {
  const int first = draw_block(all, 2 * number + 1), second = draw_block(all, 2 * number + 2);
  const float2 apart = place_of(all, second) - place_of(all, first);
  // Blocks that lie close together say little about turning.
  const float2 a = times(all.blocks[second].xy - all.blocks[first].xy, conjugate(apart)) /
                   (squared(apart) + 4 * MOTION_BLOCK * MOTION_BLOCK);
  return (float4)(all.blocks[first].xy - times(a, place_of(all, first)), a);
}

INLINE float4 best_hypothesis(Blocks all, SCRATCH float4* room) {
  SCRATCH float* supports = (SCRATCH float*)room;
  SHARE(number, HYPOTHESES, 1) {
    const float4 motion = hypothesis(all, number);
    float support = 0;
    // A third of the blocks are enough to tell.
    TAP_LOOP for (int n = 0; n < all.count; n += 3) support +=
        say_of(all, n) / (SUPPORT_RADIUS * SUPPORT_RADIUS + squared_miss(all, n, motion));
    supports[number] = support;
  }
  sync_tile();
  int best = 0;
  for (int number = 1; number < HYPOTHESES; ++number)
    best = supports[number] > supports[best] ? number : best;
  sync_tile();
  return hypothesis(all, best);
}

/// Geman and McClure's weight.
INLINE float agreement(float squared_miss, float squared_radius) {
  const float share = squared_radius / (squared_radius + squared_miss);
  return share * share;
}

/// One round of reweighted least squares. Without any texture, it gives no motion.
INLINE float4 refined(Blocks all, float4 motion, float* squared_radius, SCRATCH float4* room) {
  float4 firsts = 0, seconds = 0, totals = 0;
  SHARE(n, all.count, 1) {
    const float2 p = place_of(all, n), v = all.blocks[n].xy;
    const float miss = squared_miss(all, n, motion),
                w = say_of(all, n) * agreement(miss, *squared_radius);
    firsts += w * (float4)(p, v);
    seconds += w * (float4)(times(conjugate(p), v), squared(p), miss);
    totals.x += w;
  }
  const float total = group_sum(room, totals).x + 1e-4f;
  firsts = group_sum(room, firsts) / total, seconds = group_sum(room, seconds) / total;
  *squared_radius = clamp(SCATTER_RADII * SCATTER_RADII * seconds.w, LEAST_RADIUS * LEAST_RADIUS,
                          MOST_RADIUS * MOST_RADIUS);
  const float2 a = (seconds.xy - times(conjugate(firsts.xy), firsts.zw)) /
                   (seconds.z - squared(firsts.xy) + MOTION_BLOCK);
  return (float4)(firsts.zw - times(a, firsts.xy), a);
}

/// One work-group. It adds frame `number` to the path.
SHAPED_KERNEL void fit(int number, MotionLayout layout, float4 half_sizes,
                       global const float4* blocks, global float* doubts, global Path* path,
                       SCRATCH float4* room) {
  const Blocks all = {blocks, doubts, layout.across, layout.across * layout.down, half_sizes.xy};
  float4 motion = best_hypothesis(all, room);
  float squared_radius = 1;
  _Pragma("nounroll") for (int round = 0; round < REFINEMENTS; ++round) motion =
      refined(all, motion, &squared_radius, room);

  float4 found = 0;
  SHARE(n, all.count, 1) {
    const float miss = squared_miss(all, n, motion);
    found.xy += (float2)(blocks[n].w * agreement(miss, MOST_RADIUS * MOST_RADIUS), blocks[n].z);
    doubts[n] += DOUBT_SPEED * (1 - agreement(miss, squared_radius) - doubts[n]);
  }
  found = group_sum(room, found);
  if (get_local_id(0) != 0) return;
  const bool is_cut = found.x < CUT_SHARE * found.y;
  const float2 turn = (float2)(1 + motion.z, motion.w);
  motion = is_cut
               ? (float4)0
               : (float4)(motion.xy, 0.5f * log(MAX(squared(turn), 0.25f)), atan2(turn.y, turn.x));
  const float4 drift =
      is_cut ? (float4)0 : mix(path->steps[(number - 1) % KEPT_FRAMES].drift, motion, DRIFT_SPEED);
  path->steps[number % KEPT_FRAMES] = (Step){motion, drift, is_cut ? 1.0f : 0.0f};
}
