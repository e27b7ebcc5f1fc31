// Fills a frame with a checkerboard of two colours, which may be the same.
#include "kit/paint.h"

#define SQUARE_SIDE 8

struct Arguments {
  float4 first, second;
};

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const intv is_second = ((x + 2 * LANE_INDEX ^ y) & SQUARE_SIDE) != 0;
  const float4 first = args->first, second = args->second;
  Colour colour;
  UNROLLED(c, 4) colour.c[c] = is_second ? (floatv)(LANE(float, second, c)) : LANE(float, first, c);
  return (Pixels){colour, colour};
}

SHAPED_KERNEL void fill(float4 first, float4 second, OUTPUT(out)) {
  const Arguments args = {first, second};
  paint(&args, FRAME(out, OUT_FORMAT), true, true);
}
