// Between 8-bit YUV with halved chroma and packed 8-bit RGB, in fixed point.
//
// It has convert.cl's filters and defines, and comes within a twentieth of a code of its results
// before rounding. Rows have an even number of pixels, and at least VECTOR_BYTES.
#include "kit/fixed_point.h"
#include "kit/upsample.h"

/// The bits after the point in the matrix's factors, and so in its results. Those for RGB
/// reach 2.2.
#define FACTOR_POINT (IN_FORMAT.sub_x ? 13 : 14)
#define RESULT_POINT (SAMPLE_POINT + FACTOR_POINT - 15)
/// Chroma is taken from its middle, so that grey stays exactly grey.
#define MIDDLE (IN_FORMAT.sub_x ? 128 : 0)

/// Two components of chroma for each pair of pixels in a row, and for one more at either end.
typedef struct {
  short at[2][MOST_WIDTH / 2 + 2 * VECTOR_BYTES];
} Line;
#define IN_LINE(line, c, i) AT(private, shorts, (line)->at[c] + VECTOR_BYTES + (i))

INLINE void repeat_end(Line* line, int from, int to) {
  UNROLLED(c, 2) line->at[c][VECTOR_BYTES + to] = line->at[c][VECTOR_BYTES + from];
}

/// Row r of the matrix, without its offset.
INLINE shorts products(float16 matrix, int r, const shorts* in) {
  shorts sum = 0;
  UNROLLED(c, 3) {
    if (FACTORS >> (3 * r + c) & 1)
      sum += fraction_of(in[c], to_fixed(LANE(float, matrix, 4 * r + c), FACTOR_POINT));
  }
  return sum;
}

/// Adds the offset of row r, and rounds to whole codes.
INLINE shorts to_codes(float16 matrix, int r, shorts sum) {
  const float chroma = LANE(float, matrix, 4 * r + 1) + LANE(float, matrix, 4 * r + 2);
  const float offset = LANE(float, matrix, 4 * r + 3) + MIDDLE * chroma + 0.5f;
  return (sum + to_fixed(offset, RESULT_POINT)) >> RESULT_POINT;
}

INLINE bool is_packed(Format f) { return plane_of(f, 1) == 0; }
INLINE bool is_planar(Format f) { return plane_of(f, 1) != plane_of(f, 2); }
INLINE bool cb_comes_first(Format f) { return offset_of(f, 1) < offset_of(f, 2); }

/// The luma of the pixels from x on, or their interleaved chroma.
INLINE bytev load_bytes(Frame in, int c, int x, int y) {
  if (!is_packed(in.format)) return AT(global const, bytev, row(in, c, y) + x);
  bytev both[2];
  load_interleaved(row(in, 0, y) + 2 * x, 2, both);
  return both[offset_of(in.format, c) % 2];
}

/// Component c of the pairs of pixels from x on.
INLINE shorts load_chroma(Frame in, int c, int x, int y) {
  if (is_planar(in.format)) return load_widened(row(in, c, y) + (x >> 1)) << SAMPLE_POINT;
  const Split both = split_bytes(load_bytes(in, c, x, y));
  return cb_comes_first(in.format) == (c == 1) ? both.even : both.odd;
}

INLINE void to_rgb(float16 matrix, Frame in, Frame out, int y, Line* chroma) {
  const ChromaRows from = chroma_rows(in, y);
  FOR_WHOLE_BLOCKS(x, VECTOR_BYTES, in.width) {
    UNROLLED(c, 2) {
      shorts v = load_chroma(in, c + 1, x, from.own);
      if (in.format.sub_y) v = towards(v, load_chroma(in, c + 1, x, from.other), from.weight);
      IN_LINE(chroma, c, x >> 1) = v - (short)(MIDDLE << SAMPLE_POINT);
    }
  }
  repeat_end(chroma, 0, -1);
  repeat_end(chroma, in.chroma_width - 1, in.chroma_width);

  FOR_WHOLE_BLOCKS(x, VECTOR_BYTES, in.width) {
    const Split luma = split_bytes(load_bytes(in, 0, x, y));
    shorts even[3] = {luma.even}, odd[3] = {luma.odd};
    UNROLLED(c, 2) {
      const shorts own = IN_LINE(chroma, c, x >> 1);
      even[c + 1] =
          IN_SITE_X == 0 ? own : towards(own, IN_LINE(chroma, c, (x >> 1) - 1), IN_SITE_X / 2);
      const shorts right = IN_LINE(chroma, c, (x >> 1) + 1);
      odd[c + 1] = IN_SITE_X == 0 ? (own + right) >> 1 : towards(own, right, (1 - IN_SITE_X) / 2);
    }
    bytev bytes[4];
    UNROLLED(c, 4) bytes[c] = -1;
    UNROLLED(c, 3) {
      bytes[offset_of(out.format, c)] = join_bytes(to_codes(matrix, c, products(matrix, c, even)),
                                                   to_codes(matrix, c, products(matrix, c, odd)));
    }
    const int step = step_of(out.format, 0);
    store_interleaved(row(out, 0, y) + x * step, step, bytes);
  }
}

INLINE void load_rgb(Frame in, int x, int y, shorts* even, shorts* odd) {
  const int step = step_of(in.format, 0);
  bytev bytes[4];
  load_interleaved(row(in, 0, y) + x * step, step, bytes);
  UNROLLED(c, 3) {
    const Split both = split_bytes(bytes[offset_of(in.format, c)]);
    even[c] = both.even, odd[c] = both.odd;
  }
}

/// Writes the luma of row y, and with halved rows that of the next. `lines` get the chroma of the
/// even and of the odd pixels.
INLINE void to_luma(float16 matrix, Frame in, Frame out, int y, Line* lines) {
  FOR_WHOLE_BLOCKS(x, VECTOR_BYTES, in.width) {
    shorts mixed[2][3];
    UNROLLED_UP_TO(r, 2, 1 + out.format.sub_y) {
      const int at = MIN(y + r, in.height - 1);
      shorts own[2][3];
      load_rgb(in, x, at, own[0], own[1]);
      AT(global, bytev, row(out, 0, at) + x) =
          join_bytes(to_codes(matrix, 0, products(matrix, 0, own[0])),
                     to_codes(matrix, 0, products(matrix, 0, own[1])));
      UNROLLED(i, 2)
        UNROLLED(c, 3)
          mixed[i][c] = r == 0 ? own[i][c] : towards(mixed[i][c], own[i][c], OUT_SITE_Y);
    }
    UNROLLED(i, 2)
      UNROLLED(c, 2) IN_LINE(lines + i, c, x >> 1) = products(matrix, c + 1, mixed[i]);
  }
}

INLINE void to_chroma(float16 matrix, Frame out, int y, Line* lines) {
  UNROLLED(c, 2) lines[1].at[c][VECTOR_BYTES - 1] = lines[0].at[c][VECTOR_BYTES];
  FOR_WHOLE_BLOCKS(x, VECTOR_BYTES, out.width) {
    shorts codes[2];
    UNROLLED(c, 2) {
      const shorts even = IN_LINE(lines, c, x >> 1), odd = IN_LINE(lines + 1, c, x >> 1);
      const shorts before = OUT_SITE_X == 0 ? IN_LINE(lines + 1, c, (x >> 1) - 1) : odd;
      codes[c] = to_codes(matrix, c + 1, (even + even + before + odd + (short)2) >> 2);
      if (is_planar(out.format))
        store_narrowed(row(out, c + 1, y) + (x >> 1), MIN(MAX(codes[c], (shorts)0), (shorts)255));
    }
    if (is_planar(out.format)) continue;
    const int first = cb_comes_first(out.format) ? 0 : 1;
    AT(global, bytev, row(out, 1, y) + x) = join_bytes(codes[first], codes[1 - first]);
  }
}

SHAPED_KERNEL void convert_fixed(float16 matrix, INPUT(in), OUTPUT(out)) {
  const Frame in = FRAME(in, IN_FORMAT), out = FRAME(out, OUT_FORMAT);
  const int top = (int)get_global_id(1) * PAINT_ROWS, end = MIN(top + PAINT_ROWS, out.height);
  Line lines[2] __attribute__((aligned(64)));
  _Pragma("nounroll") for (int y = top; y < end; y += 1 + out.format.sub_y) {
    if (in.format.sub_x) {
      to_rgb(matrix, in, out, y, lines);
    } else {
      to_luma(matrix, in, out, y, lines);
      if (y >> out.format.sub_y < out.chroma_height)
        to_chroma(matrix, out, y >> out.format.sub_y, lines);
    }
  }
}
