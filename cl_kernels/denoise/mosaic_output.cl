// Takes the noise that was found in a mosaic's luma away from the mosaic. Where that is none, no
// bit changes.
#include "denoise/mosaic.h"
#include "kit/paint.h"

struct Arguments {
  float4 levels;
  Frame in;
  Frame lumas;  // Its first component is the noisy luma, and its second the clean one.
};

INLINE floatv cleaned(Root r, floatv codes, floatv change) {
  const floatv rooted = to_root(r, codes);
  return codes + (from_root(r, rooted + change) - from_root(r, rooted));
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pair codes = load_pair(args->in, 0, x, y, fit);
  const Pair noisy = load_pair(args->lumas, 0, x, y, fit);
  const Pair clean = load_pair(args->lumas, 1, x, y, fit);
  Pixels pixels = {no_colour(), no_colour()};
  pixels.even.c[0] = cleaned(root_at(args->levels, 0, y & 1), codes.even, clean.even - noisy.even);
  pixels.odd.c[0] = cleaned(root_at(args->levels, 1, y & 1), codes.odd, clean.odd - noisy.odd);
  return pixels;
}

SHAPED_KERNEL void mosaic_output(global const float4* levels, INPUT(in), INPUT(lumas),
                                 OUTPUT(out)) {
  const Arguments args = {*levels, FRAME(in, IN_FORMAT), FRAME(lumas, WORK_FORMAT)};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in) && is_aligned(args.lumas), true);
}
