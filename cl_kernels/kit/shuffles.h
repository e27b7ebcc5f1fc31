// What moves values between the lanes of vectors: folds, gathers and shuffles.
#include "kit/lanes.h"

/// Folds the lanes into one with a macro of two arguments.
#define PLUS(a, b) ((a) + (b))
#define FOLD2(op, v) op((v).s0, (v).s1)
#define FOLD4(op, v) FOLD2(op, op((v).lo, (v).hi))
#define FOLD8(op, v) FOLD4(op, op((v).lo, (v).hi))
#define FOLD16(op, v) FOLD8(op, op((v).lo, (v).hi))
#define FOLD WIDE(FOLD)

/// The samples of `size` bytes that lie `byte` bytes after each offset. Higher bits are undefined.
/// A CPU fetches words, which samples next to each other then share.
INLINE uintv gather_samples(global const uchar* p, intv offsets, int byte, int size) {
  if (CLANG_VECTORS || size == 4) return gather_words(p + byte / 4 * 4, offsets) >> byte % 4 * 8;
  uintv bits;
  UNROLLED(i, LANES) {
    global const uchar* sample = p + LANE(int, offsets, i) + byte;
    LANE(uint, bits, i) = size == 1 ? *sample : *(global const ushort*)sample;
  }
  return bits;
}

/// Adds the first three elements of each lane's entry, weighted, to three vectors.
INLINE void add_entries(floatv* sums, global const float4* entries, intv index, floatv weight) {
  floatv parts[4];
  gather_quads(entries, index, parts);
  UNROLLED(c, 3) sums[c] += weight * parts[c];
}

/// Keys' cubic for the samples at -1, 0, 1 and 2 from a fraction t, as sharp as OpenCV's.
#define CUBIC_SIDE(t) (((1.25f * (t)-2.25f) * (t) * (t)) + 1)
#define CUBIC_WEIGHTS(t)                                                      \
  {                                                                           \
    -0.75f * (t) * (1 - (t)) * (1 - (t)), CUBIC_SIDE(t), CUBIC_SIDE(1 - (t)), \
        -0.75f * (1 - (t)) * (t) * (t)                                        \
  }

// Shuffles. They take two vectors as the halves of one list.
#define EVENS(type, a, b) ((type)((a).even, (b).even))
#define ODDS(type, a, b) ((type)((a).odd, (b).odd))

INLINE uintv zip_low(uintv a, uintv b) {
  uintv v;
  v.even = a.lo;
  v.odd = b.lo;
  return v;
}

INLINE uintv zip_high(uintv a, uintv b) {
  uintv v;
  v.even = a.hi;
  v.odd = b.hi;
  return v;
}

/// Each lane's left or right neighbour, given the one that lies outside the vector.
INLINE floatv left_of(floatv v, float outside) { return slide(outside, v, LANES - 1); }
INLINE floatv right_of(floatv v, float outside) { return slide(v, outside, 1); }
