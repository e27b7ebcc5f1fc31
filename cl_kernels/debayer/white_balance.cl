// Grey-world white balance, from a lattice of Bayer cells. One work-group runs it.
#include "debayer/mosaic.h"
#include "kit/tile.h"

#define LATTICE 64

/// The colour of a cell. One near clipping has lost its colour, and counts as black.
INLINE float3 cell_colour(Frame raw, float2 levels, int x, int y) {
  const float4 codes = {load_one(raw, 0, x + RED_X, within(y + RED_Y, raw.height)),
                        load_one(raw, 0, x + 1 - RED_X, within(y + RED_Y, raw.height)),
                        load_one(raw, 0, x + RED_X, within(y + 1 - RED_Y, raw.height)),
                        load_one(raw, 0, x + 1 - RED_X, within(y + 1 - RED_Y, raw.height))};
  const float4 v = (codes - levels.x) * levels.y;
  return MAX(MAX(v.x, v.y), MAX(v.z, v.w)) < 0.95f ? (float3)(v.x, (v.y + v.z) / 2, v.w) : 0;
}

/// Moves `balance` towards this frame's gains by `rate`. Scratch has 3 floats for each column.
SHAPED_KERNEL void white_balance(float2 levels, float rate, global float4* balance,
                                 SCRATCH floatv* scratch, INPUT(in)) {
  const Frame raw = FRAME(in, IN_FORMAT);
  SCRATCH float* parts = (SCRATCH float*)scratch;
  SHARE_BLOCKS(column, LATTICE, 1, unused, 1, 1) {
    const int x = (2 * column + 1) * raw.width / (2 * LATTICE) & -2;
    float3 sum = 0;
    TAP_LOOP for (int i = 0; i < LATTICE; ++i) {
      sum += cell_colour(raw, levels, x, (2 * i + 1) * raw.height / (2 * LATTICE) & -2);
    }
    vstore3(sum, column, parts);
  }
  sync_tile();
  if (get_local_id(0) != 0) return;
  float3 sum = 0;
  for (int i = 0; i < LATTICE; ++i) sum += vload3(i, parts);
  // A black or burnt-out frame says nothing about the light.
  const float most = MAX(MAX(sum.x, sum.y), sum.z);
  if (most < 1) return;
  const float3 gains = most / fmax(sum, most / 8);
  balance->xyz += rate * (gains - balance->xyz);
}
