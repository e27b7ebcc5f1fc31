// Motion vectors: the frame at p looks like the reference at p + vector, in samples of their grid.
#include "kit/layer.h"

/// The vector of a block, or of the nearest one that exists.
INLINE float2 block_vector(global const float2* vectors, MotionLayout layout, int x, int y) {
  const int row = clampi(y, 0, layout.down - 1), column = clampi(x, 0, layout.across - 1);
  return vectors[layout.start + row * layout.across + column];
}

/// The vector at a sample of a layer that has been halved `halvings` times, in that layer's samples.
INLINE float2 vector_at(global const float2* vectors, MotionLayout layout, int2 halvings, int x,
                        int y) {
  const float2 v = block_vector(vectors, layout, x * (1 << halvings.x) / MOTION_BLOCK,
                                y * (1 << halvings.y) / MOTION_BLOCK);
  // A power of two is just its exponent.
  return v * as_float2((127 - halvings) << 23);
}

/// For vectors within 2^15 samples. The drivers' own conversions are slow on CPUs.
INLINE int2 floor_of(float2 v) {
  const int x = (int)v.x, y = (int)v.y;
  return (int2)(x - (x > v.x), y - (y > v.y));
}
INLINE int2 nearest_to(float2 v) { return floor_of(v + 0.5f); }
INLINE float2 to_float2(int2 v) { return (float2)(v.x, v.y); }
