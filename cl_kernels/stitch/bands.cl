// Multi-band blending.
//
// Burt and Adelson blend each band of detail over a width that suits it. Here that is done on the
// grid, to what each camera differs by from the picture with sharp seams, which gives a correction
// to that picture.
#include "kit/lanes.h"
#include "stitch/nodes.h"

INLINE float4 mean_of(Band band) { return band.difference / MAX(band.difference.w, 1e-9f); }

/// Fills in the finest band.
SHAPED_KERNEL void differ(Grid grid, global const float4* restrict weights,
                          global const float4* restrict colours,
                          global const Exposure* restrict state, global Band* restrict bands,
                          global float4* restrict corrections) {
  const int j = get_global_id(1), nodes = grid.across * grid.down;
  if (j >= grid.down) return;
  FOR_EACH_BLOCK(i, 1, grid.across) {
    const int node = j * grid.across + i;
    float4 shown = 0;
    for (int c = 0; c < grid.cameras; ++c)
      shown += weights[c * nodes + node].x * colours[c * nodes + node] *
               (float4)(state->gains[c].xyz, 1);
    for (int c = 0; c < grid.cameras; ++c) {
      const float4 own = colours[c * nodes + node];
      const float weight = weights[c * nodes + node].x;
      // A camera that is shown alone differs by nothing.
      float4 difference = (float4)(0, 0, 0, weight > 0);
      if (own.w > 0 && shown.w > 0)
        difference.xyz = own.xyz * state->gains[c].xyz - shown.xyz / shown.w, difference.w = 1;
      bands[c * nodes + node] = (Band){difference, weight};
    }
    corrections[node] = 0;
  }
}

/// Blurs the bands with taps `step` nodes apart, and adds what that takes away to the corrections.
/// After the last step it adds what is left too. `wraps` is the nodes in a whole turn, or 0.
SHAPED_KERNEL void widen(Grid grid, int step, int wraps, float16 to_codes,
                         global const Band* restrict finer, global Band* restrict coarser,
                         global float4* restrict corrections) {
  const int j = get_global_id(1), nodes = grid.across * grid.down;
  if (j >= grid.down) return;
  FOR_EACH_BLOCK(i, 1, grid.across) {
    const int node = j * grid.across + i;
    int columns[3], rows[3];
    UNROLLED(k, 3) {
      const int column = i + (k - 1) * step;
      columns[k] = wraps > 0 ? (column + step * wraps) % wraps : clampi(column, 0, grid.across - 1);
      rows[k] = clampi(j + (k - 1) * step, 0, grid.down - 1) * grid.across;
    }
    float4 sum = 0;
    for (int c = 0; c < grid.cameras; ++c) {
      Band blurred = {0, 0};
      UNROLLED(k, 9) {
        const Band tap = finer[c * nodes + rows[k / 3] + columns[k % 3]];
        const float share = (1 + k / 3 % 2) * (1 + k % 3 % 2) / 16.0f;
        blurred.difference += share * tap.difference, blurred.weight += share * tap.weight;
      }
      coarser[c * nodes + node] = blurred;
      const Band own = finer[c * nodes + node];
      sum += own.weight.x * (mean_of(own) - mean_of(blurred));
      if (step == 1 << (BANDS - 1)) sum += blurred.weight.x * mean_of(blurred);
    }
    corrections[node] += (float4)(dot(to_codes.s012, sum.xyz), dot(to_codes.s456, sum.xyz),
                                  dot(to_codes.s89a, sum.xyz), 0);
  }
}
