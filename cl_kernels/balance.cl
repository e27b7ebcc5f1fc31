// Brightness, contrast, saturation, hue and gamma. The host defines FACTORS for both matrices.
#include "kit/colour.h"
#include "kit/maths.h"
#include "kit/paint.h"
#include "kit/upsample.h"

struct Arguments {
  Frame in;
  float16 to_adjusted, to_codes;
  float exponent;
};

/// Between the matrices it is YUV in the codes of 8-bit video.
INLINE Colour balanced(const Arguments* args, Colour colour) {
  colour = transform(colour, args->to_adjusted, FACTORS);
  if (IS_RGB && !is_float(IN_FORMAT))
    UNROLLED(c, 3) colour.c[c] = clampv(colour.c[c], 0, 255);
  if (args->exponent != 1) {
    const floatv luma = (colour.c[0] - 16) * (1 / 219.0f);
    colour.c[0] = luma > 0 ? 16 + 219 * power(luma, args->exponent) : colour.c[0];
  }
  return transform(colour, args->to_codes, IS_RGB ? FACTORS : DIAGONAL_FACTORS);
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pixels pixels = load_pixels(args->in, x, y, fit);
  return (Pixels){balanced(args, pixels.even), balanced(args, pixels.odd)};
}

SHAPED_KERNEL void balance(constant float16* matrices, float exponent, INPUT(in), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), matrices[0], matrices[1], exponent};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), true);
}
