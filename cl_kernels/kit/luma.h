// The luma of pixels in any format. The host defines IS_RGB, and what upsample.h needs.
#include "kit/luma_map.h"
#include "kit/upsample.h"

INLINE floatv luma_of(Colour codes, float4 weights) {
  const floatv first = weights.x * codes.c[0] + weights.w;
  return IS_RGB ? first + weights.y * codes.c[1] + weights.z * codes.c[2] : first;
}

/// Takes a pixel of `luma` to `wanted`, and multiplies its distance from grey by `colour_gain`.
INLINE Colour with_luma(Colour codes, LumaMap map, floatv luma, floatv wanted, floatv colour_gain) {
  UNROLLED(c, 3) {
    const float black = LANE(float, map.black, c), step = LANE(float, map.step, c);
    if (IS_RGB || c > 0)
      codes.c[c] += (colour_gain - 1) * (codes.c[c] - (IS_RGB ? black + step * luma : black));
    if (IS_RGB || c == 0) codes.c[c] += step * (wanted - luma);
  }
  return codes;
}
