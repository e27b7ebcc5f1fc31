// Copies a frame, and covers some of its pixels with a colour or with a coarse picture of itself.
//
// `rows` has the index of each row's first span, and then the end of the last. A span is its first
// column and the one after its last. Spans hold whole samples of chroma. The host defines EFFECT.
#include "kit/paint.h"
#include "kit/upsample.h"

enum { FILL, PIXELATE, BLUR };

struct Arguments {
  Frame in;
  global const int* rows;
  float4 colour;
  global const float4* cells;  // The mean codes of each square of pixels.
  int4 grid;  // Cells across, cells down, the step to the next row, and their side.
};

/// How much a cell counts at a distance from its middle, in cells. The blur is a quadratic
/// B-spline.
#define CELL_WEIGHT(d)                                     \
  (EFFECT == PIXELATE ? ((d) < 0.5f ? 1.0f : 0.0f * (d))   \
   : (d) < 0.5f       ? 0.75f - (d) * (d)                  \
   : (d) < 1.5f       ? 0.5f * (1.5f - (d)) * (1.5f - (d)) \
                      : 0.0f * (d))

INLINE Pixels coarse_pixels(const Arguments* args, int x, int y) {
  const int4 grid = args->grid;
  const int reach = EFFECT == BLUR;
  const float per_side = 1.0f / grid.w;
  const floatv across = (to_float(x + 2 * LANE_INDEX) + 0.5f) * per_side - 0.5f;
  const float down = (y + 0.5f) * per_side - 0.5f;
  Pixels sums = {no_colour(), no_colour()};
  _Pragma("nounroll") for (int i = x / grid.w - reach; i <= (x + BLOCK - 1) / grid.w + reach; ++i) {
    float4 column = 0;
    UNROLLED(k, 2 * reach + 1) {
      const int j = y / grid.w - reach + k;
      const float distance = MAX(down - j, j - down);
      column += CELL_WEIGHT(distance) *
                args->cells[clampi(j, 0, grid.y - 1) * grid.z + clampi(i, 0, grid.x - 1)];
    }
    const floatv even = absv(across - (float)i), odd = absv(across + per_side - (float)i);
    UNROLLED(c, 4) {
      sums.even.c[c] += CELL_WEIGHT(even) * LANE(float, column, c);
      sums.odd.c[c] += CELL_WEIGHT(odd) * LANE(float, column, c);
    }
  }
  return sums;
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  Pixels pixels = load_pixels(args->in, x, y, fit);
  y = MIN(y, args->in.height - 1);
  const intv column = x + 2 * LANE_INDEX;
  intv even = 0, odd = 0;
  bool is_touched = false;
  for (int span = args->rows[y]; span < args->rows[y + 1]; span += 2) {
    const int first = args->rows[span], end = args->rows[span + 1];
    if (first >= x + BLOCK || end <= x) continue;
    even |= column >= first & column < end;
    odd |= column + 1 >= first & column + 1 < end;
    is_touched = true;
  }
  if (!is_touched) return pixels;
  Pixels cover;
  if (EFFECT != FILL) cover = coarse_pixels(args, x, y);
  const float4 colour = args->colour;
  UNROLLED(c, 4) {
    if (EFFECT == FILL) cover.even.c[c] = cover.odd.c[c] = LANE(float, colour, c);
    pixels.even.c[c] = even != 0 ? cover.even.c[c] : pixels.even.c[c];
    pixels.odd.c[c] = odd != 0 ? cover.odd.c[c] : pixels.odd.c[c];
  }
  return pixels;
}

SHAPED_KERNEL void cover(global const int* restrict rows, float4 colour, int4 grid,
                         global const uchar* restrict cells, uint2 cells_layout, INPUT(in),
                         OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), rows, colour,
                          (global const float4*)(cells + cells_layout.x), grid};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), true);
}
