// Finds the gains that make the cameras agree where they overlap.
#include "kit/group.h"
#include "stitch/nodes.h"

/// A colour with a channel above this may be clipped, and says nothing about exposure.
#define CLIPPED 0.97f
/// Added to the means before they are compared, so that a dark overlap does not ask for a wild
/// gain.
#define DARK 0.004f
#define MOST_STOPS 1.5f

INLINE bool is_usable(float4 colour) {
  return colour.w > 0 && MAX(MAX(colour.x, colour.y), colour.z) < CLIPPED;
}

/// Least squares over all pairs, as in Brown and Lowe's stitcher, by Gauss and Seidel's method.
INLINE void solve_stops(global Exposure* state, int cameras, global const int2* pairs,
                        int pair_count) {
  for (int i = 0; i < cameras; ++i) state->wanted[i] = 0;
  for (int round = 0; round < 4 * cameras; ++round) {
    for (int i = 0; i < cameras; ++i) {
      float4 sum = 0;
      float nodes = 1e-3f;
      for (int p = 0; p < pair_count; ++p) {
        const int2 pair = pairs[p];
        if (pair.x != i && pair.y != i) continue;
        const float4 ratio = state->ratios[p];
        sum +=
            ratio.w * (pair.x == i ? state->wanted[pair.y] + ratio : state->wanted[pair.x] - ratio);
        nodes += ratio.w;
      }
      state->wanted[i] = sum / nodes;
    }
  }
}

/// One row of the matrix that takes codes to R'G'B', applies gains, and takes them back.
INLINE float4 gained_row(float4 to_code, float4 gains, float16 to_rgb) {
  const float4 w = to_code * gains;
  return w.x * to_rgb.s0123 + w.y * to_rgb.s4567 + w.z * to_rgb.s89ab +
         (float4)(0, 0, 0, to_code.w);
}

/// One work-group. The gains move by `speed` of the way to those that this frame asks for.
SHAPED_KERNEL void match(Grid grid, global const int2* pairs, int pair_count, float speed,
                         float16 to_rgb, float16 to_codes, global const float4* colours,
                         global Exposure* state, global float16* matrices, SCRATCH float4* room) {
  const int nodes = grid.across * grid.down;
  for (int p = 0; p < pair_count; ++p) {
    float4 first = 0, second = 0;
    SHARE(n, nodes, 1) {
      const float4 a = colours[pairs[p].x * nodes + n], b = colours[pairs[p].y * nodes + n];
      if (is_usable(a) && is_usable(b)) first += a, second += b;
    }
    first = group_sum(room, first), second = group_sum(room, second);
    const float4 dark = DARK * first.w + 1e-6f;
    const float4 ratio = log2((fmax(second, 0) + dark) / (fmax(first, 0) + dark));
    if (get_local_id(0) == 0) state->ratios[p] = (float4)(ratio.xyz, first.w);
  }
  if (get_local_id(0) != 0) return;
  solve_stops(state, grid.cameras, pairs, pair_count);
  float4 mean = 0;
  for (int i = 0; i < grid.cameras; ++i) mean += state->wanted[i] / (float)grid.cameras;
  for (int i = 0; i < grid.cameras; ++i) {
    const float4 wanted = clamp(state->wanted[i] - mean, -MOST_STOPS, MOST_STOPS);
    state->stops[i] = speed == 1 ? wanted : mix(state->stops[i], wanted, speed);
    const float4 gains = state->gains[i] = exp2(state->stops[i]);
    float4 luma = gained_row(to_codes.s0123, gains, to_rgb);
    // With halved chroma, luma is taken to have the neutral kind.
    if (HALVED_CHROMA)
      luma = (float4)(luma.x, 0, 0, luma.w + luma.y * to_codes.s7 + luma.z * to_codes.sb);
    matrices[i] = (float16)(luma, gained_row(to_codes.s4567, gains, to_rgb),
                            gained_row(to_codes.s89ab, gains, to_rgb), 1, 0, 0, 0);
  }
}
