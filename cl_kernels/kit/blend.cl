// Blends a layer into a part of a frame, in place.
//
// The layer has the frame's codes, with alpha and with chroma at full resolution. The host defines
// LAYER_FORMAT, OPERATOR, and for a layer whose alpha is multiplied by a grey picture, MASK_FORMAT.
#include "kit/paint.h"
#include "kit/upsample.h"

enum { SOURCE, OVER, ADD };

#ifdef MASK_FORMAT
#define MASKED 1
#else
#define MASKED 0
#define MASK_FORMAT LAYER_FORMAT
#endif

struct Arguments {
  Frame layer, mask, below;
  int4 picture;  // Left, top, right and bottom. Around it, the layer only fills up chroma blocks.
  float opacity;
};

/// Porter and Duff's operators on straight alpha. `alpha` is that of `above`, from 0 to 1.
INLINE Colour blended(Colour above, floatv alpha, Colour below, intv inside) {
  const bool has_alpha = has(OUT_FORMAT, ALPHA);
  const floatv own = has_alpha ? below.c[ALPHA] * (1.0f / OUT_FORMAT.top) : 1;
  const floatv both = alpha + own * (1 - alpha);
  const floatv share = OPERATOR == SOURCE ? 1
                       : has_alpha        ? quotient(alpha, maxv(both, 1e-9f))
                                          : alpha;
  Colour result;
  UNROLLED(c, 3) result.c[c] = below.c[c] + share * (above.c[c] - below.c[c]);
  result.c[ALPHA] = OUT_FORMAT.top * (OPERATOR == SOURCE ? alpha
                                      : OPERATOR == ADD  ? minv(alpha + own, 1)
                                                         : both);
  UNROLLED(c, 4) result.c[c] = inside ? result.c[c] : below.c[c];
  return result;
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pixels above = load_pixels(args->layer, x, y, fit);
  const Pixels below = load_pixels(args->below, x, y, fit);
  const float unit = args->opacity / LAYER_FORMAT.top;
  Pair alpha = {unit * above.even.c[ALPHA], unit * above.odd.c[ALPHA]};
  y = MIN(y, args->below.height - 1);
  if (MASKED) {
    const Pair mask = load_pair(args->mask, 0, x, y, fit);
    alpha.even *= mask.even * (1.0f / MASK_FORMAT.top);
    alpha.odd *= mask.odd * (1.0f / MASK_FORMAT.top);
  }
  const int4 picture = args->picture;
  const int right = y >= picture.y && y < picture.w ? picture.z : 0;
  // Past the frame's side, loads repeat its last column.
  const intv even = x + 2 * LANE_INDEX, odd = MIN(even + 1, (intv)(args->below.width - 1));
  return (Pixels){blended(above.even, alpha.even, below.even, even >= picture.x & even < right),
                  blended(above.odd, alpha.odd, below.odd, odd >= picture.x & odd < right)};
}

SHAPED_KERNEL void blend(int4 picture, float opacity, INPUT(layer), INPUT(mask), OUTPUT(out)) {
  const Frame out = FRAME(out, OUT_FORMAT);
  const Arguments args = {FRAME(layer, LAYER_FORMAT), FRAME(mask, MASK_FORMAT), out, picture,
                          opacity};
  // Specialising would blend some pixels twice.
  paint(&args, out, is_aligned(args.layer) && is_aligned(args.mask), false);
}
