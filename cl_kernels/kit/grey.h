// Grey results in the format of a colour picture.
#include "kit/pixel.h"

/// `levels` holds the codes of black in its first three elements, and in the last the step from
/// black to white, which applies to luma or to all of R, G and B. Alpha is the input's.
INLINE Pixels grey_pixels(Pair brightness, float4 levels, Frame in, int x, int y, Fit fit) {
  Pixels pixels;
  UNROLLED(c, 3) {
    const bool lit = c == 0 || !HAS_CHROMA;
    const float black = LANE(float, levels, c);
    pixels.even.c[c] = lit ? black + levels.s3 * brightness.even : black;
    pixels.odd.c[c] = lit ? black + levels.s3 * brightness.odd : black;
  }
  return with_alpha_of(pixels, in, x, y, fit);
}
