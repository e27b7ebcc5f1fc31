// Loading pixels with their chroma interpolated to full resolution.
//
// The host defines IN_FORMAT; IN_SITE_X and IN_SITE_Y, how far a chroma sample lies from the first
// of its two luma samples; and REPEAT_CHROMA_X and REPEAT_CHROMA_Y, to repeat samples instead.
#include "kit/pixel.h"

/// The chroma row that covers luma row y, and the next nearest with its weight.
typedef struct {
  int own, other;
  float weight;
} ChromaRows;

INLINE ChromaRows chroma_rows(Frame in, int y) {
  if (!in.format.sub_y) return (ChromaRows){y, y, 0};
  const bool odd = y & 1;
  const float weight = REPEAT_CHROMA_Y ? 0 : (odd ? 1 - IN_SITE_Y : IN_SITE_Y) / 2;
  return (ChromaRows){nearest_row(in, 1, y >> 1), nearest_row(in, 1, (y >> 1) + (odd ? 1 : -1)),
                      weight};
}

INLINE float chroma_at(Frame in, int c, int x, ChromaRows r) {
  const float own = load_one(in, c, x, r.own);
  return r.weight == 0 ? own : own + r.weight * (load_one(in, c, x, r.other) - own);
}

INLINE Pair upsample_chroma(Frame in, int c, int x, ChromaRows r, Fit fit) {
  floatv v = load(in, c, x, r.own, fit);
  if (in.format.sub_y && !REPEAT_CHROMA_Y) v += r.weight * (load(in, c, x, r.other, fit) - v);
  if (REPEAT_CHROMA_X) return (Pair){v, v};
  const floatv left = left_of(v, chroma_at(in, c, x - 1, r));
  const floatv right = right_of(v, chroma_at(in, c, x + LANES, r));
  return (Pair){IN_SITE_X == 0 ? v : v + IN_SITE_X / 2 * (left - v),
                v + (1 - IN_SITE_X) / 2 * (right - v)};
}

/// A block of row y, or of the last row if y is past it. Absent components are 0.
INLINE Pixels load_pixels(Frame in, int x, int y, Fit fit) {
  in = as_input(in);
  const int luma_y = MIN(y, in.height - 1);
  Pixels pixels;
  UNROLLED(c, 4) {
    Pair pair = {0, 0};
    if (is_halved(in.format, c)) {
      pair = upsample_chroma(in, c, x / 2, chroma_rows(in, in.format.sub_y ? y : luma_y), fit);
    } else if (has(in.format, c)) {
      pair = load_pair(in, c, x, luma_y, fit);
    }
    pixels.even.c[c] = pair.even;
    pixels.odd.c[c] = pair.odd;
  }
  return pixels;
}
