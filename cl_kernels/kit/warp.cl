// Warps a whole frame.
#include "kit/trace.h"

/// Tracing is one long chain of operations, so a CPU traces several blocks before it samples any.
#define BATCH (SERIAL ? 4 : 1)

SHAPED_KERNEL void warp(constant View* view, SOURCE_ARGUMENTS, OUTPUT(out)) {
  const Frame out = FRAME(out, OUT_FORMAT);
  const int y = get_global_id(1);
  if (y >= out.height) return;
  const bool aligned = is_aligned(out);
  const bool even_row = y % 2 == 0;
  const bool with_chroma = out.format.sub_x && (even_row || !out.format.sub_y);
  if (SUPERSAMPLES) {
    FOR_EACH_BLOCK(x, BLOCK, out.width) {
      store_pixels(out, x, y, even_row, traced_block(view, SOURCE, x, y, with_chroma),
                   fit_of(x, out.width, aligned));
    }
    return;
  }
  FOR_EACH_BLOCK(start, BATCH * BLOCK, out.width) {
    Spot spots[3][BATCH];
    UNROLLED(part, 3)
      UNROLLED(b, BATCH) {
        if (part == 2 && !with_chroma) continue;
        spots[part][b] =
            trace(view, columns_of(start + b * BLOCK, part), part < 2 ? y : y + OUT_SITE_Y);
      }
    _Pragma("nounroll") for (int b = 0; b < BATCH && start + b * BLOCK < out.width; ++b) {
      const int x = start + b * BLOCK;
      Colour halves[2];
      REPEATED(
          part, 2,
          halves[part] = colour_at(view, SOURCE, spots[part][b], columns_of(x, part), y, false));
      Pixels pixels = join_halves(halves[0], halves[1]);
      if (with_chroma) {
        const Colour chroma =
            colour_at(view, SOURCE, spots[2][b], columns_of(x, 2), y + OUT_SITE_Y, true);
        pixels.even.c[1] = chroma.c[1];
        pixels.even.c[2] = chroma.c[2];
      }
      store_pixels(out, x, y, even_row, pixels, fit_of(x, out.width, aligned));
    }
  }
}
