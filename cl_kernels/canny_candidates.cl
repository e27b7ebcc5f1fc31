// Canny's first two steps: thin the gradient to its ridges, and link the weak ones.
#include "around.h"
#include "edge_map.h"

/// The gradients of one row at columns 1 to 4 of an Around, and their squared sizes.
typedef struct {
  Gradient gradient[6];
  floatv energy[6];
} Slopes;

INLINE Slopes slopes(Image in, const Around* rows, int x, int y) {
  Slopes s;
  const uint width = y >= 0 && y < in.height ? in.width : 0;
  UNROLLED(k, 4) {
    const Gradient g = s.gradient[k + 1] = sobel_at(rows[0], rows[1], rows[2], k + 1);
    const intv in_frame = as_uintv(x + 2 * LANE_INDEX + k - 1) < width;
    s.energy[k + 1] = in_frame ? g.x * g.x + g.y * g.y : 0;
  }
  return s;
}

/// The energy at column i where it peaks across the edge, and 0 elsewhere. Ties go as in OpenCV.
INLINE floatv ridge(const Slopes* s, int i) {
  const float tan_22_5 = M_SQRT2_F - 1;
  const Gradient g = s[1].gradient[i];
  const intv sideways = absv(g.y) < tan_22_5 * absv(g.x);
  const intv upright = absv(g.x) < tan_22_5 * absv(g.y);
  const intv rising = g.x * g.y < 0;
  const floatv before = sideways  ? s[1].energy[i - 1]
                        : upright ? s[0].energy[i]
                        : rising  ? s[0].energy[i + 1]
                                  : s[0].energy[i - 1];
  const floatv after = sideways  ? s[1].energy[i + 1]
                       : upright ? s[2].energy[i]
                       : rising  ? s[2].energy[i - 1]
                                 : s[2].energy[i + 1];
  const floatv own = s[1].energy[i];
  return (own > before & (own > after | ((sideways | upright) & own == after))) ? own : 0;
}

INLINE void store_bits(global uint* row, int x, uint bits) {
  if (BLOCK == 32) {
    row[x / 32] = bits;
  } else {
    ((global uchar*)row)[x / 8] = bits;
  }
}

INLINE void mark_block(Image in, EdgeMap map, float2 thresholds, int x, int y, bool inside) {
  Around luma[BLOCK_ROWS + 4];
  Slopes s[BLOCK_ROWS + 2];
  UNROLLED(r, BLOCK_ROWS + 4) {
    luma[r] = load_around(in, 0, x, y + r - 2, inside);
    if (r >= 2) s[r - 2] = slopes(in, &luma[r - 2], x, y + r - 3);
    if (r < 4 || y + r - 4 >= in.height) continue;
    const floatv even = ridge(&s[r - 4], EVEN);
    const floatv odd = ridge(&s[r - 4], ODD);
    const uint strong = interleaved_bits(even > thresholds.y, odd > thresholds.y);
    const uint weak = interleaved_bits(even > thresholds.x, odd > thresholds.x) & ~strong;
    store_bits(strong_row(map, y + r - 4), x, strong);
    store_bits(weak_row(map, y + r - 4), x, weak);
    const uint node = node_at(map, x, y + r - 4);
    fetch_nodes_ahead(map, x, y + r - 4);
    if (SERIAL || weak != 0) AT(global, uintv, map.parents + node) = node + as_uintv(LANE_INDEX);
  }
}

/// `thresholds` are the low and the high one, squared.
SHAPED_KERNEL void mark(float2 thresholds, global uint* restrict bits,
                        global uint* restrict parents, INPUT(in)) {
  const Image in = IMAGE(in, IN_FORMAT);
  const EdgeMap map = edge_map(bits, parents, in.width, in.height);
  const int y = (int)get_global_id(1) * BLOCK_ROWS;
  if (y >= in.height) return;
  const int inside_end = takes_vectors(in) ? in.width - BLOCK + 1 : 0;
  FOR_EACH_BLOCK(x, BLOCK, 32 * map.words) {
    if (x < inside_end) {
      mark_block(in, map, thresholds, x, y, true);
    } else {
      mark_block(in, map, thresholds, x, y, false);
    }
  }
}

/// A word of a row with the words to its left and right, which are 0 outside the map.
INLINE uint3 words_around(EdgeMap map, bool weak, int x, int y) {
  if (y < 0 || y >= map.rows) return 0;
  global const uint* row = weak ? weak_row(map, y) : strong_row(map, y);
  return (uint3)(x > 0 ? row[x - 1] : 0, row[x], x + 1 < map.words ? row[x + 1] : 0);
}

/// The pixels of the middle word that have one of these to their left or right.
INLINE uint beside(uint3 words) {
  return words.y << 1 | words.y >> 1 | words.x >> 31 | words.z << 31;
}

INLINE void link_word(EdgeMap map, int x, int y) {
  fetch_nodes_ahead(map, 32 * x, y);
  if (weak_row(map, y)[x] == 0) {
    hopeful_row(map, y)[x] = 0;
    return;
  }
  const uint3 own = words_around(map, true, x, y);
  const uint3 above = words_around(map, true, x, y - 1);
  const uint3 upright = above | words_around(map, true, x, y + 1);
  uint3 strong = 0;
  UNROLLED(r, 3) strong |= words_around(map, false, x, y + r - 1);
  const uint near_strong = strong.y | beside(strong);
  const uint hopeful = own.y & (near_strong | upright.y | beside(upright | own));
  hopeful_row(map, y)[x] = hopeful;
  const uint top_bit = 1u << 31;

  for (uint rest = hopeful; rest != 0;) {
    const uint run = first_run(rest);
    rest ^= run;
    uint node = node_of(map, own.y, run & -run, x, y);
    if (run & near_strong) node = unite(map, node, STRONG);
    for (uint touched = above.y & (run | run << 1 | run >> 1); touched != 0;) {
      node = unite(map, node, node_of(map, above.y, touched & -touched, x, y - 1));
      touched ^= first_run(touched);
    }
    if (run & own.x >> 31) node = unite(map, node, node_of(map, own.x, top_bit, x - 1, y));
    if (run & above.x >> 31) node = unite(map, node, node_of(map, above.x, top_bit, x - 1, y - 1));
    if (run & above.z << 31) unite(map, node, node_at(map, 32 * (x + 1), y - 1));
  }
}

SHAPED_KERNEL void link_runs(global uint* bits, global uint* parents, int width, int height) {
  const EdgeMap map = edge_map(bits, parents, width, height);
  const int y = get_global_id(1);
  if (y < height)
    FOR_EACH_BLOCK(x, 1, map.words) link_word(map, x, y);
}
