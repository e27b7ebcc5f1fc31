// ETC2's colour, in ETC1's modes and the planar one. Bit positions count as in the standard, in a
// word of 64 bits that is stored with its highest byte first.
#include "texture/encode.h"

/// A texel is its half's colour, plus or minus one of a pair of these in all channels.
constant float modifiers[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                  {18, 60}, {24, 80}, {33, 106}, {47, 183}};

typedef struct {
  Bits bits;
  floatv error;
} Candidate;

/// Texel k of the left or right half, or if the block is flipped of the upper or lower.
INLINE int texel_of(bool flipped, int side, int k) {
  return flipped ? 8 * side + k : 2 * side + k % 2 + k / 2 * 4;
}

typedef struct {
  Texel base;
  intv table;
  floatv small, large;
  floatv lift;  // The mean of the modifiers that its texels take.
} Half;

INLINE floatv modifier_for(Half own, floatv lighter) {
  const floatv size = absv(lighter) > 0.5f * (own.small + own.large) ? own.large : own.small;
  return lighter < 0 ? -size : size;
}

INLINE floatv lighter_than(Texel base, Texel texel) {
  return (texel.c[0] + texel.c[1] + texel.c[2] - base.c[0] - base.c[1] - base.c[2]) * (1 / 3.0f);
}

INLINE Half with_best_table(const Texel* texels, Texel base) {
  floatv lighter[8], least = INFINITY;
  UNROLLED(k, 8) lighter[k] = lighter_than(base, texels[k]);
  Half best = {base, 0, 0, 0, 0};
  _Pragma("nounroll") for (int table = 0; table < 8; ++table) {
    floatv error = 0;
    UNROLLED(k, 8) {
      const floatv miss = minv(absv(absv(lighter[k]) - modifiers[table][0]),
                               absv(absv(lighter[k]) - modifiers[table][1]));
      error += miss * miss;
    }
    best.table = error < least ? table : best.table;
    best.small = error < least ? modifiers[table][0] : best.small;
    best.large = error < least ? modifiers[table][1] : best.large;
    least = minv(error, least);
  }
  UNROLLED(k, 8) best.lift += modifier_for(best, lighter[k]) * (1 / 8.0f);
  return best;
}

/// The colour that a half would have if it could have any.
INLINE Texel ideal_base(const Texel* texels) {
  Texel mean = {{0, 0, 0, 0}};
  UNROLLED(k, 8)
    UNROLLED(c, 3) mean.c[c] += texels[k].c[c] * (1 / 8.0f);
  const floatv lift = with_best_table(texels, mean).lift;
  UNROLLED(c, 3) mean.c[c] -= lift;
  return mean;
}

INLINE Candidate in_halves(const Block* block, bool flipped) {
  Texel texels[2][8], ideal[2];
  UNROLLED(i, TEXELS) texels[i / 8][i % 8] = block->at[texel_of(flipped, i / 8, i % 8)];
  REPEATED(side, 2, ideal[side] = ideal_base(texels[side]));
  // Colours have five bits if the second is near the first, and otherwise four.
  intv differences[3], is_near = -1;
  UNROLLED(c, 3) {
    differences[c] =
        narrowed(nearest_value(ideal[1].c[c], 5), 5) - narrowed(nearest_value(ideal[0].c[c], 5), 5);
    is_near = differences[c] >= -4 && differences[c] <= 3 ? is_near : 0;
  }
  Candidate result = {no_bits(), 0};
  UNROLLED(c, 3) {
    UNROLLED(side, 2)
      ideal[side].c[c] =
          is_near != 0 ? nearest_value(ideal[side].c[c], 5) : nearest_value(ideal[side].c[c], 4);
    put(&result.bits, 56 - 8 * c, 8,
        is_near != 0 ? narrowed(ideal[0].c[c], 5) << 3 | (differences[c] & 7)
                     : narrowed(ideal[0].c[c], 4) << 4 | narrowed(ideal[1].c[c], 4));
  }
  put(&result.bits, 32, 2, (is_near & 2) | (int)flipped);
  UNROLLED(side, 2) {
    const Half own = with_best_table(texels[side], ideal[side]);
    put(&result.bits, 37 - 3 * side, 3, own.table);
    UNROLLED(k, 8) {
      const floatv modifier = modifier_for(own, lighter_than(own.base, texels[side][k]));
      // Here texels count down the columns.
      const int i = texel_of(flipped, side, k), position = i % 4 * 4 + i / 4;
      put(&result.bits, position, 1, (absv(modifier) > own.small) & 1);
      put(&result.bits, 16 + position, 1, (modifier < 0) & 1);
      UNROLLED(c, 3) {
        const floatv miss = clampv(own.base.c[c] + modifier, 0, 255) - texels[side][k].c[c];
        result.error += miss * miss;
      }
    }
  }
  return result;
}

/// A slope, by its colours at the origin, four texels to the right and four down.
INLINE Candidate as_plane(const Block* block) {
  Candidate result = {no_bits(), 0};
  intv o[3], h[3], v[3];
  UNROLLED(c, 3) {
    const int bits = c == 1 ? 7 : 6;
    floatv mean = 0, across = 0, down = 0;
    UNROLLED(i, TEXELS) {
      const floatv value = block->at[i].c[c];
      mean += value * (1 / 16.0f), across += (i % 4 - 1.5f) / 20 * value,
          down += (i / 4 - 1.5f) / 20 * value;
    }
    const floatv exact = mean - 1.5f * (across + down), origin = nearest_value(exact, bits);
    const floatv right = nearest_value(exact + 4 * across, bits),
                 below = nearest_value(exact + 4 * down, bits);
    UNROLLED(i, TEXELS) {
      const floatv miss = origin + i % 4 * 0.25f * (right - origin) +
                          i / 4 * 0.25f * (below - origin) - block->at[i].c[c];
      result.error += miss * miss;
    }
    o[c] = narrowed(origin, bits), h[c] = narrowed(right, bits), v[c] = narrowed(below, bits);
  }
  Bits* bits = &result.bits;
  put(bits, 57, 6, o[0]), put(bits, 56, 1, o[1] >> 6), put(bits, 49, 6, o[1] & 63);
  put(bits, 48, 1, o[2] >> 5), put(bits, 43, 2, o[2] >> 3 & 3), put(bits, 39, 3, o[2] & 7);
  put(bits, 34, 5, h[0] >> 1), put(bits, 32, 2, 2 | (h[0] & 1)), put(bits, 25, 7, h[1]),
      put(bits, 19, 6, h[2]);
  put(bits, 13, 6, v[0]), put(bits, 6, 7, v[1]), put(bits, 0, 6, v[2]);
  // The spare bits select the mode: read as ETC1's differences, blue must overflow and the others
  // not.
  put(bits, 63, 1, o[0] >> 1 & 1), put(bits, 55, 1, o[1] >> 1 & 1);
  put(bits, 42, 6, (o[2] >> 3 & 3) + (o[2] >> 1 & 3) < 4 ? 1 : 0x38);
  return result;
}

INLINE uintv with_bytes_reversed(uintv w) {
  return w << 24 | (w & 0xff00) << 8 | (w >> 8 & 0xff00) | w >> 24;
}

INLINE Bits encoded(const Block* block) {
  Candidate best = as_plane(block);
  UNROLLED(flipped, 2) {
    const Candidate other = in_halves(block, flipped);
    best = (Candidate){either(other.error < best.error, other.bits, best.bits),
                       minv(other.error, best.error)};
  }
  return (Bits){{with_bytes_reversed(best.bits.words[1]), with_bytes_reversed(best.bits.words[0])}};
}
