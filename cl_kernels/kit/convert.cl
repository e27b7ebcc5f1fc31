// Format and colour conversion at one size.
#include "kit/colour.h"
#include "kit/paint.h"
#include "kit/upsample.h"

struct Arguments {
  Frame in;
  float16 matrix;
};

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  Pixels pixels = load_pixels(args->in, x, y, fit);
  if (!VERBATIM) return transform_pixels(pixels, args->matrix, FACTORS);
  if (!has(IN_FORMAT, ALPHA)) pixels.even.c[ALPHA] = pixels.odd.c[ALPHA] = decode(IN_FORMAT, ~0u);
  return pixels;
}

SHAPED_KERNEL void convert(float16 matrix, INPUT(in), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), matrix};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), true);
}
