// The 3x3 Sobel gradient of luma, as a grey picture.
#include "kit/around.h"
#include "kit/grey.h"
#include "kit/paint.h"

enum { MAGNITUDE, X, Y };

struct Arguments {
  Frame in;
  float4 luma;  // The weights of R, G and B, and a gain that makes the result 1 for white.
  float4 levels;
};

INLINE Pair luma_of(float4 weights, Pair red, Pair green, Pair blue) {
  return (Pair){weights.x * red.even + weights.y * green.even + weights.z * blue.even,
                weights.x * red.odd + weights.y * green.odd + weights.z * blue.odd};
}

INLINE Around load_luma(const Arguments* args, int x, int y, Fit fit) {
  if (HAS_CHROMA || args->in.format.colours == 1) return load_around(args->in, 0, x, y, fit);
  y = within(y, args->in.height);
  Pair p[3];
  Margins m[3];
  REPEATED(c, 3,
           (p[c] = load_pair(args->in, c, x, y, fit), m[c] = load_margins(args->in, c, x, y)));
  return surround(luma_of(args->luma, p[0], p[1], p[2]),
                  (Margins){luma_of(args->luma, m[0].before, m[1].before, m[2].before),
                            luma_of(args->luma, m[0].after, m[1].after, m[2].after)});
}

INLINE floatv brightness(Gradient g, float gain) {
  const floatv size =
      RESULT == MAGNITUDE ? root(g.x * g.x + g.y * g.y) : absv(RESULT == X ? g.x : g.y);
  return minv(gain * size, 1);
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Around up = load_luma(args, x, y - 1, fit);
  const Around middle = load_luma(args, x, y, fit);
  const Around down = load_luma(args, x, y + 1, fit);
  const Pair result = {brightness(sobel_at(up, middle, down, EVEN), args->luma.w),
                       brightness(sobel_at(up, middle, down, ODD), args->luma.w)};
  return grey_pixels(result, args->levels, args->in, x, y, fit);
}

SHAPED_KERNEL void sobel(float4 luma, float4 levels, INPUT(in), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), luma, levels};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), true);
}
