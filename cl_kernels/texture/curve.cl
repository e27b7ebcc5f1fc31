// Takes RGBA to linear light or back, for mipmaps. The host defines IS_LINEAR, IS_PQ and DECODES.
#include "kit/maths.h"
#include "kit/paint.h"
#include "kit/pq.h"
#include "kit/upsample.h"

struct Arguments {
  Frame in;
};

// PQ's light counts nits here, which keeps its dark end within a half's range.

INLINE floatv to_light(floatv v) {
  if (!IS_PQ) return v <= 0.04045f ? v * (1 / 12.92f) : power((v + 0.055f) * (1 / 1.055f), 2.4f);
  const floatv e = power(saturated(v), 1 / PQ_M2);
  return 10000 * power(quotient(maxv(e - PQ_C1, 0), PQ_C2 - PQ_C3 * e), 1 / PQ_M1);
}

INLINE floatv to_signal(floatv v) {
  if (!IS_PQ) return v <= 0.0031308f ? 12.92f * v : 1.055f * power(v, 1 / 2.4f) - 0.055f;
  const floatv y = power(v * 1e-4f, PQ_M1);
  return power(quotient(PQ_C1 + PQ_C2 * y, 1 + PQ_C3 * y), PQ_M2);
}

INLINE Colour curved(Colour colour) {
  UNROLLED(c, 4) {
    const floatv v = colour.c[c] * (1.0f / IN_FORMAT.top);
    colour.c[c] = OUT_FORMAT.top * (c == ALPHA || IS_LINEAR ? v
                                    : DECODES               ? to_light(v)
                                                            : to_signal(v));
  }
  return colour;
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pixels pixels = load_pixels(args->in, x, y, fit);
  return (Pixels){curved(pixels.even), curved(pixels.odd)};
}

SHAPED_KERNEL void curve(INPUT(in), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT)};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), false);
}
