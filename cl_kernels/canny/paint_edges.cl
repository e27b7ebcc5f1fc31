// Canny's last step: paint the strong candidates and the weak ones that are connected to them.
#include "canny/edge_map.h"
#include "kit/grey.h"
#include "kit/paint.h"

struct Arguments {
  Frame in;
  EdgeMap map;
  float4 levels;
};

/// The edge pixels of the block at x, from bit 0 on.
INLINE uint edge_bits(EdgeMap map, int x, int y) {
  fetch_nodes_ahead(map, x, y);
  const uint weak = hopeful_row(map, y)[x / 32];
  uint edges = strong_row(map, y)[x / 32];
  for (uint rest = weak & (~0u >> (32 - BLOCK) << x % 32); rest != 0;) {
    const uint run = first_run(rest);
    rest ^= run;
    if (find_root(map, node_of(map, weak, run & -run, x / 32, y)) == STRONG) edges |= run;
  }
  return edges >> x % 32;
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const uintv bits =
      (uintv)edge_bits(args->map, x, MIN(y, args->map.rows - 1)) >> as_uintv(2 * LANE_INDEX);
  const Pair lit = {(bits & 1) != 0 ? (floatv)1 : 0, (bits & 2) != 0 ? (floatv)1 : 0};
  return grey_pixels(lit, args->levels, args->in, x, y, fit);
}

SHAPED_KERNEL void canny(float4 levels, global uint* bits, global uint* parents, INPUT(in),
                         OUTPUT(out)) {
  const Frame in = FRAME(in, IN_FORMAT);
  const Arguments args = {in, edge_map(bits, parents, in.width, in.height), levels};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(in), false);
}
