// 8-bit samples as 16-bit fixed point, which puts twice as many in a CPU's register as floats do.
//
// The host defines FIXED_POINT as 1, and does so only for the CPUs that have these primitives.
#include "kit/lanes.h"

/// The bytes in a vector.
#define VECTOR_BYTES (4 * LANES)
/// A sample that has been loaded has this many bits after the point.
#define SAMPLE_POINT 7

/// A vector of bytes, split by column.
typedef struct {
  shorts even, odd;
} Split;

INLINE Split split_bytes(bytev v) {
  const shorts pairs = as_shorts(v), mask = 255 << SAMPLE_POINT;
  return (Split){pairs << SAMPLE_POINT & mask, pairs >> (8 - SAMPLE_POINT) & mask};
}

/// Clips whole numbers to bytes.
INLINE bytev join_bytes(shorts even, shorts odd) {
  const intv order = 0x09010800 + 0x02020202 * (LANE_INDEX & 3);
  return shuffle_bytes(narrow_shorts(even, odd), as_bytev(order));
}

/// Rounds to a number with `point` bits after the point, in every lane.
INLINE shorts to_fixed(float v, int point) {
  return (short)(int)(v * (1 << point) + (v < 0 ? -0.5f : 0.5f));
}

/// From a towards b by a share below 1.
INLINE shorts towards(shorts a, shorts b, float share) {
  return a + fraction_of(b - a, to_fixed(share, 15));
}

/// Steps through a row of at least `block` columns. The last block moves left until it fits.
#define FOR_WHOLE_BLOCKS(x, block, width)                         \
  _Pragma("nounroll") for (int x = 0, next_ = 0; next_ < (width); \
                           next_ = x + (block), x = MIN(next_, (width) - (block)))
