// Canny's first two steps: thin the gradient to its ridges, and link the weak ones.
#include "canny/edge_map.h"
#include "kit/around.h"

/// The gradients of one row at columns 1 to 4 of an Around, and their squared sizes.
typedef struct {
  Gradient gradient[6];
  floatv energy[6];
} Slopes;

INLINE Slopes slopes(Frame in, const Around* rows, int x, int y) {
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

/// The maps are written in whole bytes at the least, which may take more than one block.
#define STEP (BLOCK < 8 ? 8 : BLOCK)

INLINE void store_bits(global uint* row, int x, uint bits) {
  if (STEP == 32) row[x / 32] = bits;
  if (STEP == 16) ((global ushort*)row)[x / 16] = bits;
  if (STEP == 8) {
    global uchar* byte = (global uchar*)row + x / 8;
    *byte = x % 8 == 0 ? bits : *byte | bits << x % 8;
  }
}

/// Marks a block of row y, given the slopes from the row above on.
INLINE void mark_row(EdgeMap map, float2 thresholds, const Slopes* s, int x, int y) {
  if (y >= map.rows) return;
  const floatv even = ridge(s, EVEN), odd = ridge(s, ODD);
  const uint strong = interleaved_bits(even > thresholds.y, odd > thresholds.y);
  const uint weak = interleaved_bits(even > thresholds.x, odd > thresholds.x) & ~strong;
  store_bits(strong_row(map, y), x, strong);
  store_bits(weak_row(map, y), x, weak);
  const uint node = node_at(map, x, y);
  fetch_nodes_ahead(map, x, y);
  if (SERIAL || weak != 0) AT(global, uintv, map.parents + node) = node + as_uintv(LANE_INDEX);
}

INLINE void mark_block(Frame in, EdgeMap map, float2 thresholds, int x, int y, Fit fit) {
  Around luma[BLOCK_ROWS + 4];
  Slopes s[BLOCK_ROWS + 2];
  REPEATED(r, BLOCK_ROWS + 4, {
    luma[r] = load_around(in, 0, x, y + r - 2, fit);
    if (r >= 2) s[r - 2] = slopes(in, &luma[r - 2], x, y + r - 3);
    if (r >= 4) mark_row(map, thresholds, &s[r - 4], x, y + r - 4);
  });
}

/// `thresholds` are the low and the high one, squared.
SHAPED_KERNEL void mark(float2 thresholds, global uint* restrict bits,
                        global uint* restrict parents, INPUT(in)) {
  const Frame in = FRAME(in, IN_FORMAT);
  const EdgeMap map = edge_map(bits, parents, in.width, in.height);
  const int y = (int)get_global_id(1) * BLOCK_ROWS;
  if (y >= in.height) return;
  const bool aligned = is_aligned(in);
  FOR_EACH_BLOCK(start, STEP, 32 * map.words) {
    _Pragma("nounroll") for (int x = start; x < start + STEP; x += BLOCK) {
      const Fit fit = fit_of(x, in.width, aligned);
      if (fit == ALIGNED) {
        mark_block(in, map, thresholds, x, y, ALIGNED);
      } else {
        mark_block(in, map, thresholds, x, y, CLANG_VECTORS ? AT_EDGE : fit);
      }
    }
  }
}

// Few words have anything to link. A CPU sifts a vector of them at once, and so spares itself a
// branch for each that it could not predict.
#if CLANG_VECTORS
#define WORDS LANES
typedef stored_uintv Words;
INLINE uint occupied(Words words) { return interleaved_bits(words != 0, 0); }
#define WORD(words, i) (words)[i]
#else
#define WORDS 1
typedef uint Words;
INLINE uint occupied(Words words) { return words != 0; }
#define WORD(words, i) (words)
#endif

INLINE Words words_at(global const uint* row, int x) { return *(global const Words*)(row + x); }

/// The pixels that have one of the row's to their left or right.
INLINE Words beside(global const uint* row, int x) {
  return words_at(row, x) << 1 | words_at(row, x) >> 1 | words_at(row, x - 1) >> 31 |
         words_at(row, x + 1) << 31;
}

/// The pixels that have one of the map's among their eight neighbours.
INLINE Words near(EdgeMap map, global const uint* row, int x) {
  global const uint *above = row - 3 * map.pitch, *below = row + 3 * map.pitch;
  return words_at(above, x) | beside(above, x) | beside(row, x) | words_at(below, x) |
         beside(below, x);
}

INLINE void link_word(EdgeMap map, int x, int y, uint hopeful, uint near_strong) {
  global const uint *line = weak_row(map, y) + x, *upper = weak_row(map, y - 1) + x;
  const uint2 own = {line[-1], line[0]};
  const uint3 above = {upper[-1], upper[0], upper[1]};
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
  if (y >= height) return;
  FOR_EACH_BLOCK(x, WORDS, map.words) {
    const Words weak = words_at(weak_row(map, y), x);
    Words near_strong = 0, hopeful = 0;
    if (occupied(weak)) {
      near_strong = near(map, strong_row(map, y), x);
      hopeful = weak & (near_strong | near(map, weak_row(map, y), x));
    }
    *(global Words*)(hopeful_row(map, y) + x) = hopeful;
    for (uint rest = occupied(hopeful); rest != 0; rest &= rest - 1) {
      const int i = (31 - leading_zeros(rest & -rest)) / 2;
      fetch_nodes_ahead(map, 32 * (x + i), y);
      link_word(map, x + i, y, WORD(hopeful, i), WORD(near_strong, i));
    }
  }
}
