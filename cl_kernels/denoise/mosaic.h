// A Bayer mosaic as a picture that the denoiser can take.
//
// A mosaic is luma at full resolution, plus two colour differences that change sign from sample to
// sample (Alleysson and others, 2005). Each cell has one value of those, at the sample of its upper
// row that is not green. The host defines CENTRE as that sample's column, and MIRROR_EDGES.
#include "kit/around.h"

// Shot noise grows with the square root of the light, so in the square root it is nearly even. Mid
// grey keeps its slope there, and so its noise. The result counts in 12 bits.
#define ROOT_OFFSET 0.006f
#define ROOT_OF_OFFSET 0.07745967f
#define ROOT_SCALE (0.85f * 4095)
#define NO_COLOUR 2048

/// One colour's way to the square root.
typedef struct {
  float black, scale;
} Root;

/// `levels` has the gains of the centre, green and the other colour, and then the black level. With
/// the colours balanced, grey detail has no colour differences.
INLINE Root root_at(float4 levels, int odd_column, int odd_row) {
  const bool is_green = (odd_column ^ CENTRE) != odd_row;
  return (Root){levels.w, ROOT_SCALE * (is_green ? levels.y : odd_row ? levels.z : levels.x)};
}

/// Below black, the curve is its own mirror image.
INLINE floatv to_root(Root r, floatv codes) {
  const floatv light = codes * (1.0f / IN_FORMAT.top) - r.black;
  const floatv rooted = root(absv(light) + ROOT_OFFSET);
  return r.scale * (light < 0 ? 2 * ROOT_OF_OFFSET - rooted : rooted);
}

INLINE floatv from_root(Root r, floatv rooted) {
  const floatv above = rooted * (1 / r.scale) - ROOT_OF_OFFSET;
  return (above * (absv(above) + 2 * ROOT_OF_OFFSET) + r.black) * IN_FORMAT.top;
}
