// Loading and storing vectors of pixels in any format.
#include "kit/frame.h"

/// Pixels go in blocks, split by column into two vectors. Halved chroma then needs no shuffles.
#define BLOCK (2 * LANES)

/// How the samples that are accessed together lie in their row, which must exist.
typedef enum {
  AT_EDGE,    // They may stick out of it, and go one by one: loads repeat the edge, stores stop at
              // it.
  UNALIGNED,  // They are all within it.
  ALIGNED,    // Also, the frame is_aligned(), and x is a multiple of their number or CLANG_VECTORS
              // holds.
} Fit;

/// For a block at a multiple of BLOCK.
INLINE Fit fit_of(int x, int width, bool aligned) {
  return x + BLOCK > width ? AT_EDGE : aligned ? ALIGNED : UNALIGNED;
}

typedef struct {
  floatv c[4];
} Colour;

typedef struct {
  floatv even, odd;
} Pair;

typedef struct {
  Colour even, odd;
} Pixels;

/// All zeros. Mesa 22's compiler crashes on the same as a compound literal.
INLINE Colour no_colour(void) {
  Colour colour;
  UNROLLED(c, 4) colour.c[c] = 0;
  return colour;
}

// A compiler optimises each function for every format before it inlines it and learns which one is
// meant, and that takes most of its time. So the large functions begin by saying what they can
// know: pixels are stored only in the output, and loaded only from inputs. The host defines
// MIXED_FORMATS if those differ.

INLINE Frame as_input(Frame frame) {
#ifndef MIXED_FORMATS
  frame.format = IN_FORMAT;
#endif
  return frame;
}

INLINE Format as_output(Format format) {
#ifdef OUT_FORMAT
  format = OUT_FORMAT;
#endif
  return format;
}

/// With this, bytes are stored with 128 taken off, in two's complement.
#ifndef SIGNED_BYTES
#define SIGNED_BYTES 0
#endif

/// LANES integers of one to four bytes each.
INLINE uintv load_integers(global const uchar* p, int size, Fit fit) {
  if (CLANG_VECTORS || fit == ALIGNED) {
    if (size == 1) return CONVERT(uint, AT(global const, ucharv, p));
    if (size == 2) return kept_wide(CONVERT(uint, AT(global const, ushortv, p)));
    return size == 3 ? load_triples(p) : AT(global const, uintv, p);
  }
  // A driver makes the widest loads of these that its device has for any alignment.
  uintv v;
  UNROLLED(i, LANES) {
    LANE(uint, v, i) = size == 1   ? p[i]
                       : size == 2 ? as_ushort(vload2(i, p))
                       : size == 3 ? as_uint((uchar4)(vload3(i, p), 0))
                                   : as_uint(vload4(i, p));
  }
  return v;
}

INLINE void store_integers(global uchar* p, int size, Fit fit, uintv v) {
  if (CLANG_VECTORS || fit == ALIGNED) {
    if (size == 1) AT(global, ucharv, p) = CONVERT(uchar, v);
    if (size == 2) AT(global, ushortv, p) = CONVERT(ushort, v);
    if (size == 3) store_triples(p, v);
    if (size == 4) AT(global, uintv, p) = v;
  } else if (size == 4 && (size_t)p % 4 == 0) {
    WIDE(vstore)(v, 0, (global uint*)p);
  } else {
    UNROLLED(i, LANES)
      UNROLLED_UP_TO(b, 4, size) p[i * size + b] = LANE(uint, v, i) >> 8 * b;
  }
}

/// From each of LANES units in memory, the bits from byte `offset` on.
INLINE uintv load_bits(global const uchar* p, int unit, int offset, Fit fit) {
  if (unit <= 4) return load_integers(p, unit, fit) >> 8 * offset;
  uintv w[4];
  UNROLLED_UP_TO(i, 4, unit / 4) w[i] = load_integers(p + i * 4 * LANES, 4, fit);
  uintv a = offset & 4 ? ODDS(uintv, w[0], w[1]) : EVENS(uintv, w[0], w[1]);
  if (unit == 16) {
    const uintv b = offset & 4 ? ODDS(uintv, w[2], w[3]) : EVENS(uintv, w[2], w[3]);
    a = offset & 8 ? ODDS(uintv, a, b) : EVENS(uintv, a, b);
  }
  return a >> 8 * (offset & 3);
}

/// Stores LANES units, given as their first, second, third and fourth words.
INLINE void store_units(global uchar* p, int unit, const uintv* w, Fit fit) {
  if (unit <= 4) return store_integers(p, unit, fit, w[0]);
  UNROLLED_UP_TO(i, 2, unit / 8) {
    uintv a = w[0], b = w[1];
    if (unit == 16) {
      a = i == 0 ? zip_low(w[0], w[2]) : zip_high(w[0], w[2]);
      b = i == 0 ? zip_low(w[1], w[3]) : zip_high(w[1], w[3]);
    }
    store_integers(p + i * 8 * LANES, 4, fit, zip_low(a, b));
    store_integers(p + (i * 8 + 4) * LANES, 4, fit, zip_high(a, b));
  }
}

/// Whether two neighbouring units make one of a size that load_bits and store_units know.
INLINE bool pairs_up(int unit) { return unit != 3 && unit != 16; }

/// Samples x, x + spacing, ... one by one.
INLINE floatv load_spaced(Frame frame, int c, int x, int spacing, int y) {
  frame = as_input(frame);
  uintv bits = 0;
  EACH_LANE(i) LANE(uint, bits, i) = nearest_bits(frame, c, x + i * spacing, y);
  return decode(frame.format, bits);
}

/// LANES samples of component c, in that component's own coordinates.
INLINE floatv load(Frame frame, int c, int x, int y, Fit fit) {
  frame = as_input(frame);
  if (fit == AT_EDGE) return load_spaced(frame, c, x, 1, y);
  const int unit = unit_bytes(frame.format, c);
  return decode(frame.format,
                load_bits(row(frame, c, y) + x * unit, unit, offset_bytes(frame.format, c), fit));
}

INLINE Pair split_pair(floatv low, floatv high) {
  return (Pair){EVENS(floatv, low, high), ODDS(floatv, low, high)};
}

/// A block, from its left and its right half.
INLINE Pixels join_halves(Colour low, Colour high) {
  Pixels pixels;
  UNROLLED(c, 4) {
    const Pair pair = split_pair(low.c[c], high.c[c]);
    pixels.even.c[c] = pair.even;
    pixels.odd.c[c] = pair.odd;
  }
  return pixels;
}

/// BLOCK samples of component c.
INLINE Pair load_pair(Frame frame, int c, int x, int y, Fit fit) {
  frame = as_input(frame);
  if (fit == AT_EDGE)
    return (Pair){load_spaced(frame, c, x, 2, y), load_spaced(frame, c, x + 1, 2, y)};
  const Format f = frame.format;
  const int unit = unit_bytes(f, c);
  if (!pairs_up(unit))
    return split_pair(load(frame, c, x, y, fit), load(frame, c, x + LANES, y, fit));
  global const uchar* p = row(frame, c, y) + x * unit;
  return (Pair){decode(f, load_bits(p, 2 * unit, offset_bytes(f, c), fit)),
                decode(f, load_bits(p, 2 * unit, offset_bytes(f, c) + unit, fit))};
}

INLINE Pixels with_alpha_of(Pixels pixels, Frame frame, int x, int y, Fit fit) {
  Pair alpha = {0, 0};
  if (has(frame.format, ALPHA)) alpha = load_pair(frame, ALPHA, x, MIN(y, frame.height - 1), fit);
  pixels.even.c[ALPHA] = alpha.even;
  pixels.odd.c[ALPHA] = alpha.odd;
  return pixels;
}

/// How much a sample's colour counts when it is mixed with others. It is never quite 0, so that
/// colour survives where all of them are transparent.
INLINE floatv alpha_weight(Format f, floatv alpha) { return alpha + f.top * 0x1p-20f; }

/// What undoes that weighting, given the mixed alpha. A sharp filter may have made that negative,
/// along with the weighted colour.
INLINE floatv per_alpha_weight(Format f, floatv alpha) {
  const floatv weight = alpha_weight(f, alpha), least = alpha_weight(f, 0) / 2;
  return quotient(1, absv(weight) < least ? least : weight);
}

/// Thresholds of an 8x8 ordered dither, within half a code either way.
INLINE floatv dither(intv x, int y) {
  const intv d = x ^ y;
  const intv rank =
      (d & 1) << 5 | (y & 1) << 4 | (d & 2) << 2 | (y & 2) << 1 | (d & 4) >> 1 | (y & 4) >> 2;
  return (to_float(rank) - 31.5f) * (1 / 64.0f);
}

/// What to store for component c, at columns x of row y.
INLINE floatv value_to_store(Format f, int c, floatv v, intv x, int y) {
  f = as_output(f);
  if (!has(f, c)) return decode(f, (uint)f.top);
#ifdef DITHER
  if (c != ALPHA && !is_float(f)) v += dither(x, y);
#endif
  return v;
}

/// Encodes up to eight samples that follow each other in memory, as up to four words.
INLINE void encode_words(Format f, const floatv* samples, int count, uintv* words) {
  f = as_output(f);
  const int per_word = 4 / sample_bytes(f);
  UNROLLED(w, 4) {
    words[w] = 0;
    if (w * per_word >= count) continue;
    if (f.sample == U8 && !VERBATIM && !is_float(IN_FORMAT)) {
      words[w] = pack_bytes(samples + 4 * w);
    } else {
      UNROLLED_UP_TO(i, 4, per_word)
        words[w] |= encode(f, samples[w * per_word + i]) << 8 * sample_bytes(f) * i;
    }
    if (SIGNED_BYTES) words[w] ^= 0x80808080u >> (count == 4 && step_of(f, 0) == 3 ? 8 : 0);
  }
}

/// The slow way to store a component of a block, sample by sample and only within the row.
INLINE void store_at_edge(Frame frame, int c, global uchar* line, intv column, Pair values) {
  frame.format = as_output(frame.format);
  const Format f = frame.format;
  const uint sign = SIGNED_BYTES << 7;
  const uintv even = encode(f, values.even) ^ sign, odd = encode(f, values.odd) ^ sign;
  EACH_LANE(i) {
    const int left = LANE(int, column, i);
    const int n = left * step_of(f, c) + offset_of(f, c);
    if (left < columns(frame, c)) put_sample_bits(f, line, n, LANE(uint, even, i));
    if (!is_halved(f, c) && left + 1 < frame.width) {
      put_sample_bits(f, line, n + step_of(f, c), LANE(uint, odd, i));
    }
  }
}

/// Stores pixels of three samples that are wider than bytes, which only tensors have.
INLINE void store_wide_triples(Format f, global uchar* p, const floatv* even, const floatv* odd) {
  uintv bits[6];
  UNROLLED(i, 6) bits[i] = encode(f, i < 3 ? even[i] : odd[i - 3]);
  UNROLLED(k, 6) {
    uintv run;
    UNROLLED(i, LANES) {
      const int n = k * LANES + i;
      LANE(uint, run, i) = LANE(uint, bits[n % 6], n / 6);
    }
    store_integers(p + k * LANES * sample_bytes(f), sample_bytes(f), UNALIGNED, run);
  }
}

/// Stores a block's components in one plane. x counts pixels and y the plane's rows. Halved chroma
/// is taken from the even pixels.
INLINE void store_plane(Frame frame, int plane, int x, int y, Pixels pixels, Fit fit) {
  frame.format = as_output(frame.format);
  const Format f = frame.format;
  global uchar* line = plane_row(frame, plane, y);
  // The samples of a pair of pixels, in the order of memory. Odd pixels that do not pair up begin
  // at 4.
  const bool paired = pairs_up(unit_bytes(f, 0)) && step_of(f, 0) != 3;
  floatv samples[8] = {0};
  int count = 0;
  UNROLLED(c, 4) {
    if (!stores(f, c) || plane_of(f, c) != plane) continue;
    const bool halved = is_halved(f, c);
    const intv column = halved ? x / 2 + LANE_INDEX : x + 2 * LANE_INDEX;
    const Pair values = {value_to_store(f, c, pixels.even.c[c], column, y),
                         value_to_store(f, c, pixels.odd.c[c], column + 1, y)};
    if (fit == AT_EDGE) store_at_edge(frame, c, line, column, values);
    samples[offset_of(f, c)] = values.even;
    if (!halved) samples[offset_of(f, c) + (paired ? step_of(f, c) : 4)] = values.odd;
    count = (halved ? 1 : 2) * step_of(f, c);
  }
  if (fit == AT_EDGE || count == 0) return;
  const int bytes = count * sample_bytes(f);
  global uchar* p = line + x / 2 * bytes;
  if (step_of(f, 0) == 3 && f.sample != U8) return store_wide_triples(f, p, samples, samples + 4);
  uintv even[4], odd[4], low[4], high[4];
  encode_words(f, samples, paired ? count : 4, even);
  if (paired) {
    store_units(p, bytes, even, fit);
    return;
  }
  encode_words(f, samples + 4, 4, odd);
  UNROLLED(i, 4) {
    low[i] = zip_low(even[i], odd[i]);
    high[i] = zip_high(even[i], odd[i]);
  }
  store_units(p, bytes / 2, low, fit);
  store_units(p + LANES * bytes / 2, bytes / 2, high, fit);
}

/// Stores a block of row y, if there is such a row. Chroma with half the rows goes with even rows.
INLINE void store_pixels(Frame frame, int x, int y, bool even_row, Pixels pixels, Fit fit) {
  frame.format = as_output(frame.format);
  if (y >= frame.height) return;
  store_plane(frame, 0, x, y, pixels, fit);
  const int alpha_plane = plane_of(frame.format, ALPHA);
  if (alpha_plane > 0) store_plane(frame, alpha_plane, x, y, pixels, fit);
  const int chroma_y = y >> frame.format.sub_y;
  if (frame.format.sub_y && (!even_row || chroma_y >= frame.chroma_height)) return;
  store_plane(frame, 1, x, chroma_y, pixels, fit);
  if (alpha_plane != 2) store_plane(frame, 2, x, chroma_y, pixels, fit);
}
