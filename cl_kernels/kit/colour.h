// Colour matrices.
#include "kit/pixel.h"

/// `matrix` has three rows of three factors and an offset, then alpha's factor and offset. Bit
/// 3 * row + column of the constant `used` is set where a factor is not zero. Unused components
/// are then neither loaded nor able to spread a NaN.
INLINE Colour transform(Colour in, float16 matrix, int used) {
  Colour out;
  UNROLLED(r, 3) {
    out.c[r] = LANE(float, matrix, 4 * r + 3);
    UNROLLED(c, 3)
      if (used >> (3 * r + c) & 1) out.c[r] += LANE(float, matrix, 4 * r + c) * in.c[c];
  }
  out.c[ALPHA] = matrix.sc * in.c[ALPHA] + matrix.sd;
  return out;
}

#define ALL_FACTORS 0x1ff
#define DIAGONAL_FACTORS 0x111

INLINE Pixels transform_pixels(Pixels in, float16 matrix, int used) {
  return (Pixels){transform(in.even, matrix, used), transform(in.odd, matrix, used)};
}
