// Motion vectors: the frame at p looks like the reference at p + vector. They count in steps of
// 1 / MOTION_PHASES samples of their grid.
#include "kit/layer.h"

/// A block at the right or lower edge moves inwards, so that it is all picture.
INLINE int2 block_corner(Layer frame, int i, int j) {
  return (int2)(MAX(MIN(i * MOTION_BLOCK, frame.width - MOTION_BLOCK), 0),
                MAX(MIN(j * MOTION_BLOCK, frame.height - MOTION_BLOCK), 0));
}

/// The vector of a block, or of the nearest one that exists.
INLINE int2 block_vector(global const int2* vectors, MotionLayout layout, int x, int y) {
  const int row = clampi(y, 0, layout.down - 1), column = clampi(x, 0, layout.across - 1);
  return vectors[(uint)(layout.start + row * layout.across + column)];
}

/// Divides by a power of two, and rounds.
INLINE int2 shifted_down(int2 v, int2 bits) { return (v + ((int2)1 << bits >> 1)) >> bits; }

/// The vector at a sample of a layer that has been halved `halvings` times, in steps of grid 0.
INLINE int2 vector_at(global const int2* vectors, MotionLayout layout, int2 halvings, int x,
                      int y) {
  return block_vector(vectors, layout, x << halvings.x >> MOTION_BLOCK_BITS,
                      y << halvings.y >> MOTION_BLOCK_BITS);
}
