// Fills a frame of any format from a function that gives full-resolution pixels.
//
// A kernel defines `struct Arguments` and shade(), and calls paint(). The host defines OUT_FORMAT,
// OUT_SITE_X and OUT_SITE_Y (as in upsample.h), and PICK_CHROMA_X and PICK_CHROMA_Y, to take the
// first pixel's chroma unfiltered. It launches a work-item for each BLOCK of PAINT_ROWS rows.
#include "kit/pixel.h"

typedef struct Arguments Arguments;

/// A block of pixels in the output's code values. The block may stick out of the frame to the
/// right or below, and `fit` is AT_EDGE if it does so to the right.
INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit);

/// Co-sited chroma is filtered with the pixel to the left of the block.
#define LOOKS_LEFT (OUT_FORMAT.sub_x && !PICK_CHROMA_X && OUT_SITE_X == 0)

/// Leaves filtered chroma in the even pixels. `left` carries the last odd pixels to the next block.
INLINE void halve_columns(Pixels* pixels, Colour* left, bool first) {
  if (!OUT_FORMAT.sub_x || PICK_CHROMA_X) return;
  UNROLLED(i, 2) {
    const floatv even = pixels->even.c[i + 1];
    const floatv odd = pixels->odd.c[i + 1];
    const floatv before = slide(first ? (floatv)even.s0 : left->c[i + 1], odd, LANES - 1);
    pixels->even.c[i + 1] = LOOKS_LEFT ? 0.5f * even + 0.25f * (before + odd) : 0.5f * (even + odd);
  }
  *left = pixels->odd;
}

INLINE void halve_rows(Pixels* upper, Pixels lower) {
  UNROLLED(i, 2) {
    upper->even.c[i + 1] += OUT_SITE_Y * (lower.even.c[i + 1] - upper->even.c[i + 1]);
    upper->odd.c[i + 1] += OUT_SITE_Y * (lower.odd.c[i + 1] - upper->odd.c[i + 1]);
  }
}

/// The rows of a block, with the chroma of each pair of them in the upper one if the format has so.
INLINE void shade_block(const Arguments* args, int x, int y, Fit fit, Pixels* lines) {
  REPEATED(r, PAINT_ROWS, lines[r] = shade(args, x, y + r, fit));
  if (!OUT_FORMAT.sub_y || PICK_CHROMA_Y) return;
  UNROLLED(pair, PAINT_ROWS / 2) halve_rows(&lines[2 * pair], lines[2 * pair + 1]);
}

INLINE void paint_block(const Arguments* args, Frame out, int x, int y, Colour* left, Fit fit) {
  Pixels lines[PAINT_ROWS];
  shade_block(args, x, y, fit, lines);
  REPEATED(r, PAINT_ROWS, halve_columns(&lines[r], &left[r], x == 0));
  REPEATED(r, PAINT_ROWS, store_pixels(out, x, y + r, r % 2 == 0, lines[r], fit));
}

/// `aligned` says whether the inputs are. A cheap shade() is worth `specialising`:
/// it is then compiled twice, and blocks inside the frame run without any checks, at any even x.
INLINE void paint(const Arguments* args, Frame out, bool aligned, bool specialising) {
  const int y = (int)get_global_id(1) * PAINT_ROWS;
  const int end = end_column(BLOCK, out.width);
  int x = first_column(BLOCK);
  if (y >= out.height || x >= end) return;
  aligned = aligned && is_aligned(out);
  const int inside_end = aligned ? out.width - BLOCK + 1 : 0;
  Colour left[PAINT_ROWS];
  UNROLLED(r, PAINT_ROWS) left[r] = no_colour();
  if (LOOKS_LEFT && !SERIAL) {
    // The compiler keeps only the one pixel of this block that is needed.
    Pixels lines[PAINT_ROWS];
    shade_block(args, MAX(x - BLOCK, 0), y, AT_EDGE, lines);
    UNROLLED(r, PAINT_ROWS) left[r] = lines[r].odd;
  }
  // A CPU moves a last block that would stick out to the left. That one goes first, since it lacks
  // its left neighbour: the block before it then paints over its first pixels.
  const bool moves =
      CLANG_VECTORS && specialising && inside_end > 0 && end % BLOCK != 0 && end % 2 == 0;
  _Pragma("nounroll") for (int pass = !moves; specialising && pass < 2; ++pass) {
    x = pass == 0 ? end - BLOCK : first_column(BLOCK);
    for (; x < MIN(end, inside_end); x += BLOCK) paint_block(args, out, x, y, left, ALIGNED);
  }
  for (; !moves && x < end; x += BLOCK) {
    const Fit fit =
        CLANG_VECTORS && specialising ? AT_EDGE : fit_of(x, out.width, aligned && !specialising);
    paint_block(args, out, x, y, left, fit);
  }
}
