// Finds the `levels` of mosaic.h, roughly, from a lattice of cells. One work-group runs it.
#include "denoise/mosaic.h"
#include "kit/group.h"

#define LATTICE 32
/// No sensor's black is above this share of its range.
#define HIGHEST_BLACK 0.0625f

/// The means of two by two cells: at their centres, their greens and their other colour.
INLINE float3 colour_at(Frame in, int x, int y) {
  float3 sum = 0;
  TAP_LOOP for (int i = 0; i < 4; ++i) {
    const int left = x + i % 2 * 2, top = y + i / 2 * 2;
    const int upper = within(top, in.height), lower = within(top + 1, in.height);
    sum += (float3)(load_one(in, 0, left + CENTRE, upper), load_one(in, 0, left + CENTRE, lower),
                    load_one(in, 0, left + 1 - CENTRE, lower));
  }
  return sum * (0.25f / IN_FORMAT.top);
}

/// They move by `rate` of the way, so that the denoiser's history stays valid.
SHAPED_KERNEL void mosaic_levels(float rate, global float4* levels, SCRATCH float4* room,
                                 INPUT(in)) {
  const Frame in = FRAME(in, IN_FORMAT);
  float3 sum = 0;
  float darkest = HIGHEST_BLACK;
  SHARE(i, LATTICE * LATTICE, 1) {
    const float3 colour = colour_at(in, (2 * (i % LATTICE) + 1) * in.width / (2 * LATTICE) & -2,
                                    (2 * (i / LATTICE) + 1) * in.height / (2 * LATTICE) & -2);
    sum += colour;
    darkest = MIN(darkest, (colour.x + colour.y + colour.z) / 3);
  }
  const float black = -group_max(room, -darkest).x;
  const float3 mean = group_sum(room, (float4)(sum, 0)).xyz / (LATTICE * LATTICE);
  const float3 light = fmax(mean - black, 0.0f) + ROOT_OFFSET;
  const float4 now = (float4)(sqrt(clamp(light.y / light, 0.5f, 2.5f)), black);
  if (get_local_id(0) == 0) *levels = rate < 1 ? mix(*levels, now, rate) : now;
}
