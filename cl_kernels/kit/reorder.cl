// Conversion between packed RGB formats of 8 bits, which only moves bytes within each pixel.
#include "kit/pixel.h"

/// Each lane holds a pixel. What the input lacks is opaque.
INLINE uintv reordered(uintv pixels) {
  uintv result = 0;
  UNROLLED(c, 4) {
    if (!stores(OUT_FORMAT, c)) continue;
    const bool kept = has(IN_FORMAT, c) && has(OUT_FORMAT, c);
    const uintv sample = kept ? pixels >> 8 * offset_of(IN_FORMAT, c) & 255u : (uintv)255;
    result |= sample << 8 * offset_of(OUT_FORMAT, c);
  }
  return result;
}

SHAPED_KERNEL void reorder(INPUT(in), OUTPUT(out)) {
  const Frame in = FRAME(in, IN_FORMAT), out = FRAME(out, OUT_FORMAT);
  const int y = get_global_id(1);
  if (y >= out.height) return;
  const int from = step_of(IN_FORMAT, 0), to = step_of(OUT_FORMAT, 0);
  const Fit fit = is_aligned(in) && is_aligned(out) ? ALIGNED : UNALIGNED;
  const int end = end_column(LANES, out.width);
  int x = first_column(LANES);
  for (; x < MIN(end, out.width - LANES + 1); x += LANES) {
    const uintv pixels = reordered(load_bits(row(in, 0, y) + x * from, from, 0, fit));
    store_units(row(out, 0, y) + x * to, to, &pixels, fit);
  }
  for (; x < end; ++x) {
    uint pixel = 0;
    UNROLLED_UP_TO(b, 4, from) pixel |= (uint)row(in, 0, y)[x * from + b] << 8 * b;
    pixel = reordered(pixel).s0;
    UNROLLED_UP_TO(b, 4, to) row(out, 0, y)[x * to + b] = pixel >> 8 * b;
  }
}
