// Blocks of 4x4 texels, and the bits that they become. Each lane works on a block of its own.
#define SCALAR_ITEMS
#include "kit/lanes.h"

#define TEXELS 16

typedef struct {
  floatv c[4];
} Texel;

typedef struct {
  Texel at[TEXELS];  // In reading order.
} Block;

typedef struct {
  uintv words[4];
} Bits;

INLINE Bits no_bits(void) {
  Bits bits;
  UNROLLED(i, 4) bits.words[i] = 0;
  return bits;
}

/// Sets `count` bits from `position` on, the lowest first. Both are constants.
INLINE void put(Bits* bits, int position, int count, intv value) {
  const int word = position / 32, shift = position % 32;
  bits->words[word] |= as_uintv(value) << shift;
  if (shift + count > 32) bits->words[word + 1] |= as_uintv(value) >> (32 - shift);
}

INLINE Bits either(intv condition, Bits yes, Bits no) {
  UNROLLED(i, 4) no.words[i] = condition ? yes.words[i] : no.words[i];
  return no;
}

INLINE floatv rounded(floatv v) { return to_float(floor_to_int(v + 0.5f)); }
INLINE intv to_int(floatv v) { return CONVERT(int, v); }

/// A code of `bits` bits as decoders widen it to eight, and the way back.
INLINE floatv widened(intv code, int bits) {
  return to_float(code << (8 - bits) | code >> (2 * bits - 8));
}
INLINE intv narrowed(floatv value, int bits) { return to_int(value) >> (8 - bits); }

/// The nearest value that `bits` bits can give.
INLINE floatv nearest_value(floatv v, int bits) {
  return widened(to_int(clampv(v, 0, 255) * (((1 << bits) - 1) / 255.0f) + 0.5f), bits);
}
