// The luma and the two colour differences of each cell of a mosaic.
#include "denoise/mosaic.h"
#include "kit/paint.h"

struct Arguments {
  float4 levels;
  Frame in;
};

/// The cells of the block at (x, y) of the mosaic.
INLINE Colour cells_at(const Arguments* args, int x, int y, Fit fit) {
  floatv middle[3], sides[3];
  REPEATED(r, 3, {
    const Around line = load_around(args->in, 0, x, y + r - 1, fit);
    const Root beside = root_at(args->levels, !CENTRE, r != 1);
    middle[r] = to_root(root_at(args->levels, CENTRE, r != 1), line.at[EVEN + CENTRE]);
    sides[r] =
        to_root(beside, line.at[EVEN + CENTRE - 1]) + to_root(beside, line.at[EVEN + CENTRE + 1]);
  });
  const floatv own = middle[1] / 4, green = (sides[1] + middle[0] + middle[2]) / 8;
  const floatv other = (sides[0] + sides[2]) / 16;
  return (Colour){{own + green + other, NO_COLOUR + own - other, NO_COLOUR + green - own - other}};
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  return join_halves(cells_at(args, 2 * x, 2 * y, fit), cells_at(args, 2 * x + BLOCK, 2 * y, fit));
}

SHAPED_KERNEL void mosaic_cells(global const float4* levels, INPUT(in), OUTPUT(out)) {
  const Arguments args = {*levels, FRAME(in, IN_FORMAT)};
  // With an odd width, the last cell sticks out of the mosaic.
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in) && args.in.width % 2 == 0, true);
}
