// BC7 and BC6H. Each has a mode with one fine line and one with two coarser lines, and BC7 has a
// third for alpha that does not follow the colour.
#include "texture/encode.h"
#include "texture/line.h"

/// The first of the standard's ways to part a block in two: the texels of the second part.
#define PARTITIONS 16
constant ushort partitions[PARTITIONS] = {0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec,
                                          0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800,
                                          0xffe8, 0xff00, 0xfff0, 0xf000};
/// In all of those, this texel is in the second part and anchors it, as texel 0 does the first.
#define LAST (TEXELS - 1)

/// An anchor's step is stored without its top bit, so its line is turned to make that 0.
INLINE Line anchored(Mode mode, const Block* block, intv members, int anchor, Line line,
                     intv* steps) {
  find_steps(mode, block, members, line, steps);
  const intv turns = steps[anchor] > mode.steps / 2;
  UNROLLED(i, TEXELS)
    steps[i] = turns != 0 && (members >> i & 1) != 0 ? mode.steps - steps[i] : steps[i];
  return reversed_if(mode, turns, line);
}

INLINE void put_steps(Bits* bits, int position, int width, const intv* steps, bool has_two_parts) {
  UNROLLED(i, TEXELS)
    put(bits, position + width * i - (i > 0), width - (i == 0 || (has_two_parts && i == LAST)),
        steps[i]);
}

/// How far some texels lie off their principal axis, from the sums of their channels and products.
INLINE floatv scatter(Mode mode, Covariance products, Texel sums, float count) {
  floatv all = 0, along;
  EACH_CHANNEL(c)
  EACH_CHANNEL(d) products.rows[c].c[d] -= sums.c[c] * sums.c[d] * (1 / count);
  EACH_CHANNEL(c) all += products.rows[c].c[c];
  principal_axis(mode, products, 1, &along);
  // Rounding to steps loses this share of what lies along it.
  return all - (1 - 1.0f / (2 * mode.steps * mode.steps)) * along;
}

INLINE intv best_partition(Mode mode, const Block* block, intv* members) {
  Texel mean;
  const Covariance whole = covariance_of(mode, block, ALL_TEXELS, &mean);
  floatv least = INFINITY;
  intv best = 0;
  *members = partitions[0];
  _Pragma("nounroll") for (int p = 0; p < PARTITIONS; ++p) {
    const int second = partitions[p];
    Texel sums = {{0, 0, 0, 0}}, other_sums;
    Covariance products = {{sums, sums, sums, sums}}, other_products;
    int count = 0;
    UNROLLED(i, TEXELS) {
      if ((second >> i & 1) == 0) continue;
      ++count;
      EACH_CHANNEL(c) {
        sums.c[c] += block->at[i].c[c] - mean.c[c];
        EACH_CHANNEL(d)
        products.rows[c].c[d] += (block->at[i].c[c] - mean.c[c]) * (block->at[i].c[d] - mean.c[d]);
      }
    }
    EACH_CHANNEL(c) {
      other_sums.c[c] = -sums.c[c];
      EACH_CHANNEL(d) other_products.rows[c].c[d] = whole.rows[c].c[d] - products.rows[c].c[d];
    }
    const floatv error = scatter(mode, products, sums, count) +
                         scatter(mode, other_products, other_sums, TEXELS - count);
    best = error < least ? p : best;
    *members = error < least ? second : *members;
    least = minv(error, least);
  }
  return best;
}

typedef struct {
  Line lines[2];
  intv partition, steps[TEXELS];
  floatv error;
} TwoLines;

INLINE void fit_two_lines(Mode mode, const Block* block, TwoLines* two) {
  intv second;
  two->partition = best_partition(mode, block, &second);
  UNROLLED(i, TEXELS) two->steps[i] = 0;
  // A loop compiles the fitting once.
  Line first, last;
  _Pragma("nounroll") for (int part = 0; part < 2; ++part) {
    if (part > 0) first = last;
    last = fit_line(mode, block, part == 0 ? ~second : second);
  }
  two->lines[0] = anchored(mode, block, ~second, 0, first, two->steps);
  two->lines[1] = anchored(mode, block, second, LAST, last, two->steps);
  two->error = first.error + last.error;
}

INLINE Line fit_one_line(Mode mode, const Block* block, intv* steps) {
  UNROLLED(i, TEXELS) steps[i] = 0;
  return anchored(mode, block, ALL_TEXELS, 0, fit_line(mode, block, ALL_TEXELS), steps);
}

INLINE floatv end_of(Line line, int end, int c) { return end == 0 ? line.from.c[c] : line.to.c[c]; }

// BC7. A mode's number is that of its first bit that is set.

INLINE Bits bc7_mode_6(const Block* block, floatv* error) {
  const Mode mode = {0, HAS_ALPHA ? 4 : 3, 15, EIGHT_WITH_PARITY, 2};
  intv steps[TEXELS];
  Line line = fit_one_line(mode, block, steps);
  if (!HAS_ALPHA) line.from.c[3] = line.to.c[3] = 255;
  Bits bits = no_bits();
  put(&bits, 6, 1, 1);
  UNROLLED(i, 8) put(&bits, 7 + 7 * i, 7, narrowed(end_of(line, i % 2, i / 2), 7));
  UNROLLED(end, 2) put(&bits, 63 + end, 1, to_int(end_of(line, end, 0)) & 1);
  put_steps(&bits, 65, 4, steps, false);
  *error = line.error;
  return bits;
}

INLINE Bits bc7_mode_1(const Block* block, floatv* error) {
  TwoLines two;
  fit_two_lines((Mode){0, 3, 7, SEVEN_WITH_SHARED_PARITY, 2}, block, &two);
  Bits bits = no_bits();
  put(&bits, 1, 1, 1);
  put(&bits, 2, 6, two.partition);
  UNROLLED(i, 12) put(&bits, 8 + 6 * i, 6, narrowed(end_of(two.lines[i / 2 % 2], i % 2, i / 4), 6));
  UNROLLED(part, 2) put(&bits, 80 + part, 1, narrowed(two.lines[part].from.c[0], 7) & 1);
  put_steps(&bits, 82, 3, two.steps, true);
  *error = two.error;
  // It is opaque, and so only for blocks that are.
  UNROLLED(i, HAS_ALPHA * TEXELS) *error = block->at[i].c[3] < 255 ? INFINITY : *error;
  return bits;
}

INLINE Bits bc7_mode_5(const Block* block, floatv* error) {
  intv steps[TEXELS];
  Bits bits = no_bits();
  put(&bits, 5, 1, 1);
  const Line colour = fit_one_line((Mode){0, 3, 3, SEVEN_BITS, 1}, block, steps);
  UNROLLED(i, 6) put(&bits, 8 + 7 * i, 7, narrowed(end_of(colour, i % 2, i / 2), 7));
  put_steps(&bits, 66, 2, steps, false);
  const Line alpha = fit_one_line((Mode){3, 4, 3, EIGHT_BITS, 1}, block, steps);
  UNROLLED(end, 2) put(&bits, 50 + 8 * end, 8, to_int(end_of(alpha, end, 3)));
  put_steps(&bits, 97, 2, steps, false);
  *error = colour.error + alpha.error;
  return bits;
}

INLINE Bits bc7(const Block* block) {
  floatv least, error;
  Bits best = bc7_mode_6(block, &least);
  const Bits parted = bc7_mode_1(block, &error);
  best = either(error < least, parted, best);
  if (!HAS_ALPHA) return best;
  least = minv(error, least);
  const Bits apart = bc7_mode_5(block, &error);
  return either(error < least, apart, best);
}

// BC6H, without a sign. Its modes are numbered as in Direct3D.

INLINE intv half_code(Mode mode, floatv end) { return to_int(end * (1 / spacing(mode, 0))); }

INLINE Bits bc6h_mode_11(const Block* block, floatv* error) {
  const Mode mode = {0, 3, 15, HALF_TEN_BITS, 2};
  intv steps[TEXELS];
  const Line line = fit_one_line(mode, block, steps);
  Bits bits = no_bits();
  put(&bits, 0, 5, 3);
  UNROLLED(i, 6) put(&bits, 5 + 10 * i, 10, half_code(mode, end_of(line, i / 3, i % 3)));
  put_steps(&bits, 65, 4, steps, false);
  *error = line.error;
  return bits;
}

/// The first end has seven bits, and the others are differences from it of six. The green and blue
/// of the second line lie scattered, at these positions from their lowest bit up.
INLINE Bits bc6h_mode_2(const Block* block, floatv* error) {
  const int scattered[4][6] = {{41, 42, 43, 44, 24, 2},
                               {61, 62, 63, 64, 14, 22},
                               {51, 52, 53, 54, 3, 4},
                               {12, 13, 23, 32, 34, 33}};
  const Mode mode = {0, 3, 7, HALF_SEVEN_BITS, 2};
  TwoLines two;
  fit_two_lines(mode, block, &two);
  *error = two.error;
  Bits bits = no_bits();
  put(&bits, 0, 2, 1);
  UNROLLED(c, 3) {
    const intv base = half_code(mode, two.lines[0].from.c[c]);
    put(&bits, 5 + 10 * c, 7, base);
    UNROLLED(k, 3) {
      const intv difference = half_code(mode, end_of(two.lines[k > 0], k != 1, c)) - base;
      *error = difference < -32 || difference > 31 ? INFINITY : *error;
      if (k == 0 || c == 0) {
        put(&bits, k == 0 ? 35 + 10 * c : 59 + 6 * k, 6, difference & 63);
      } else {
        UNROLLED(b, 6) put(&bits, scattered[2 * (k - 1) + c - 1][b], 1, difference >> b & 1);
      }
    }
  }
  put(&bits, 77, 5, two.partition);
  put_steps(&bits, 82, 3, two.steps, true);
  return bits;
}

INLINE Bits bc6h(const Block* block) {
  floatv whole_error, parted_error;
  const Bits whole = bc6h_mode_11(block, &whole_error), parted = bc6h_mode_2(block, &parted_error);
  return either(parted_error < whole_error, parted, whole);
}

INLINE Bits encoded(const Block* block) { return TEXTURE == BC7 ? bc7(block) : bc6h(block); }
