// Brings what a user's kernel made, planes or an image, back into the frame's format.
#include "kit/colour.h"
#include "kit/paint.h"
#include "kit/upsample.h"

struct Arguments {
  Frame in;
  Frame made;
};

/// The user's kernel has no say in alpha if `made` has none, or with LUMA_ONLY in chroma.
INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pixels original = load_pixels(args->in, x, y, fit);
  Pixels pixels = transform_pixels(load_pixels(args->made, x, y, fit), MATRIX, FACTORS);
  UNROLLED(c, 4) {
    if (c == ALPHA ? has(args->made.format, ALPHA) : !(LUMA_ONLY && is_chroma(c))) continue;
    pixels.even.c[c] = original.even.c[c];
    pixels.odd.c[c] = original.odd.c[c];
  }
  return pixels;
}

SHAPED_KERNEL void program_result(INPUT(in), INPUT(made), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), FRAME(made, MADE_FORMAT)};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in) && is_aligned(args.made), false);
}
