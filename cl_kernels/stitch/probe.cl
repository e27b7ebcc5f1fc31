// Measures a camera's mean colour around each node at which it overlaps another.
#include "kit/frame.h"
#include "stitch/nodes.h"

#define PROBE_SIDE 3

/// A colour is R', G' and B' from 0 to 1, and then 1, or all zeros where there is none.
SHAPED_KERNEL void probe(Grid grid, int camera, float16 to_rgb, global const Probe* restrict probes,
                         global float4* restrict colours, INPUT(in)) {
  const Frame in = FRAME(in, IN_FORMAT);
  const int j = get_global_id(1);
  if (j >= grid.down) return;
  FOR_EACH_BLOCK(i, 1, grid.across) {
    const int node = (camera * grid.down + j) * grid.across + i;
    const float4 place = probes[node].place, steps = probes[node].steps;
    colours[node] = 0;
    if (place.z == 0) continue;
    float4 codes = (float4)(0, 0, 0, PROBE_SIDE * PROBE_SIDE);
    _Pragma("nounroll") for (int k = 0; k < PROBE_SIDE * PROBE_SIDE; ++k) {
      const float2 at = place.xy + 0.5f +
                        (steps.xy * (float)(k % PROBE_SIDE - PROBE_SIDE / 2) +
                         steps.zw * (float)(k / PROBE_SIDE - PROBE_SIDE / 2)) *
                            (1.0f / PROBE_SIDE);
      UNROLLED(c, 3) {
        const int halved = is_halved(in.format, c);
        const int y = nearest_row(in, c, (int)at.y >> (halved & in.format.sub_y));
        if (has(in.format, c)) LANE(float, codes, c) += load_one(in, c, (int)at.x >> halved, y);
      }
    }
    codes *= 1.0f / (PROBE_SIDE * PROBE_SIDE);
    colours[node] =
        (float4)(dot(to_rgb.s0123, codes), dot(to_rgb.s4567, codes), dot(to_rgb.s89ab, codes), 1);
  }
}
