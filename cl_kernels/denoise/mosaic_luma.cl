// Takes the clean colour out of a mosaic. That leaves its luma, with all of its noise and with
// whatever colour was too fine for the cells.
#include "denoise/mosaic.h"
#include "kit/paint.h"

struct Arguments {
  float4 levels;
  Frame in, cells;
};

/// A colour difference at the pixels of a block.
INLINE Pair difference_at(Frame cells, int c, int x, int y, Fit fit) {
  const int upper = nearest_row(cells, c, y / 2), lower = nearest_row(cells, c, (y + 1) / 2);
  const floatv own = (load(cells, c, x / 2, upper, fit) + load(cells, c, x / 2, lower, fit)) / 2;
  const int outside = x / 2 + (CENTRE ? -1 : LANES);
  const float next = (load_one(cells, c, outside, upper) + load_one(cells, c, outside, lower)) / 2;
  const floatv between = (own + (CENTRE ? left_of(own, next) : right_of(own, next))) / 2;
  return CENTRE ? (Pair){between - NO_COLOUR, own - NO_COLOUR}
                : (Pair){own - NO_COLOUR, between - NO_COLOUR};
}

INLINE floatv without_colour(float4 levels, floatv codes, floatv u, floatv v, int odd, int y) {
  const bool is_green = (odd ^ CENTRE) != (y & 1);
  return to_root(root_at(levels, odd, y & 1), codes) - (is_green ? v : (y & 1 ? -2 : 2) * u - v);
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pair codes = load_pair(args->in, 0, x, nearest_row(args->in, 0, y), fit);
  const Pair u = difference_at(args->cells, 1, x, y, fit);
  const Pair v = difference_at(args->cells, 2, x, y, fit);
  Pixels pixels = {no_colour(), no_colour()};
  pixels.even.c[0] = without_colour(args->levels, codes.even, u.even, v.even, 0, y);
  pixels.odd.c[0] = without_colour(args->levels, codes.odd, u.odd, v.odd, 1, y);
  return pixels;
}

SHAPED_KERNEL void mosaic_luma(global const float4* levels, INPUT(in), INPUT(cells), OUTPUT(out)) {
  const Arguments args = {*levels, FRAME(in, IN_FORMAT), FRAME(cells, WORK_FORMAT)};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in) && is_aligned(args.cells), true);
}
