// What moves values between the lanes of vectors: folds, gathers and shuffles.
#include "lanes.h"

#if AVX512
/// Each lane picks one of the 32 elements of two vectors, many times faster than by a gather.
INLINE floatv permute(floatv low, floatv high, intv index) {
  return __builtin_ia32_vpermi2varps512(low, index, high);
}
#endif

/// Folds the lanes into one with a macro of two arguments.
#define PLUS(a, b) ((a) + (b))
#define FOLD4(op, v) op(op((v).s0, (v).s2), op((v).s1, (v).s3))
#if LANES == 16
#define FOLD(op, v) FOLD4(op, op(op((v).lo, (v).hi).lo, op((v).lo, (v).hi).hi))
#else
#define FOLD FOLD4
#endif

/// Bit 2i is lane i of `even`, and bit 2i + 1 that of `odd`. Both are results of comparisons.
INLINE uint interleaved_bits(intv even, intv odd) {
#if AVX512
  return __builtin_ia32_pdep_si(__builtin_ia32_cvtd2mask512(even), 0x55555555) |
         __builtin_ia32_pdep_si(__builtin_ia32_cvtd2mask512(odd), 0xaaaaaaaa);
#endif
  const uintv bits = (as_uintv(even) & (uintv)1 << as_uintv(2 * LANE_INDEX)) |
                     (as_uintv(odd) & (uintv)2 << as_uintv(2 * LANE_INDEX));
  return FOLD(PLUS, bits);
}

/// load_shared() reads a word that other work-items change with atomics.
#if CLANG_VECTORS
INLINE int leading_zeros(uint v) { return v == 0 ? 32 : __builtin_clz(v); }
INLINE uint load_shared(global uint* p) { return __atomic_load_n(p, __ATOMIC_RELAXED); }
#else
INLINE int leading_zeros(uint v) { return clz(v); }
INLINE uint load_shared(global uint* p) {
  return NVIDIA ? *(volatile global uint*)p : atomic_or(p, 0);
}
#endif

/// The words at byte offsets below 2^31 from p, each aligned unless CLANG_VECTORS holds.
INLINE uintv gather_words(global const uchar* p, intv offsets) {
#if AVX512
  return as_uintv(
      __builtin_ia32_gathersiv16si((intv)0, (const void*)(size_t)p, offsets, 0xffff, 1));
#else
  typedef uint ALIGNMENT stored_uint;
  uintv words;
  UNROLLED(i, LANES) LANE(uint, words, i) = AT(global const, uint, p + LANE(int, offsets, i));
  return words;
#endif
}

/// The samples of `size` bytes that lie `byte` bytes after each offset, under junk. A CPU fetches
/// words, which samples next to each other then share.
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
  floatv parts[3];
  UNROLLED(i, LANES) {
    const float4 entry = entries[LANE(int, index, i)];
    UNROLLED(c, 3) LANE(float, parts[c], i) = LANE(float, entry, c);
  }
  UNROLLED(c, 3) sums[c] += weight * parts[c];
}

/// Keys' cubic for the samples at -1, 0, 1 and 2 from a fraction t, as sharp as OpenCV's.
#define CUBIC_SIDE(t) (((1.25f * (t)-2.25f) * (t) * (t)) + 1)
#define CUBIC_WEIGHTS(t)                                                      \
  {                                                                           \
    -0.75f * (t) * (1 - (t)) * (1 - (t)), CUBIC_SIDE(t), CUBIC_SIDE(1 - (t)), \
        -0.75f * (1 - (t)) * (t) * (t)                                        \
  }

#define EITHER(a, b) ((a) | (b))
INLINE bool any_lane(intv mask) {
#if CLANG_VECTORS && __clang_major__ >= 14
  return __builtin_reduce_or(mask) != 0;
#else
  return FOLD(EITHER, mask) != 0;
#endif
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

/// The lanes of a and b from lane `by` on. `by` is a constant from 0 to LANES.
INLINE floatv slide(floatv a, floatv b, int by) {
#if CLANG_VECTORS
  // Given the loop below, the compiler would assemble each slide from seven pieces.
#define FOUR(n) n, n + 1, n + 2, n + 3
#define SLIDE(n) \
  if (by == n)   \
    return __builtin_shufflevector(a, b, FOUR(n), FOUR(n + 4), FOUR(n + 8), FOUR(n + 12));
#define SLIDES(n) SLIDE(n) SLIDE(n + 1) SLIDE(n + 2) SLIDE(n + 3)
  SLIDES(0) SLIDES(4) SLIDES(8) SLIDES(12) return b;
#else
  floatv v;
  UNROLLED(i, LANES) {
    LANE(float, v, i) =
        i + by < LANES ? LANE(float, a, (i + by) % LANES) : LANE(float, b, (i + by) % LANES);
  }
  return v;
#endif
}

/// Each lane's left or right neighbour, given the one that lies outside the vector.
INLINE floatv left_of(floatv v, float outside) { return slide(outside, v, LANES - 1); }
INLINE floatv right_of(floatv v, float outside) { return slide(v, outside, 1); }

// Three bytes to a lane. The top byte of a lane is junk when loaded, and must be 0 when stored.
#if LANES == 16
#define QUADS(a, b, c, d) ((uintv)(a, b, c, d, a, b, c, d, a, b, c, d, a, b, c, d))
#define TRIOS(a, b, c) ((uintv)(a, b, c, a, b, c, a, b, c, a, b, c, 0, 0, 0, 0))
typedef uint8 ALIGNMENT stored_uint8;
typedef uint4 ALIGNMENT stored_uint4;

INLINE uintv load_triples(global const uchar* p) {
  const uintv w = (uintv)(AT(global const, uint8, p), AT(global const, uint4, p + 32), (uint4)0);
  return w.s00123345667899ab >> QUADS(0, 24, 16, 8) | w.s0122345567889abb << QUADS(24, 8, 16, 24);
}

INLINE void store_triples(global uchar* p, uintv v) {
  const uintv w = v.s01245689acde0000 >> TRIOS(0, 8, 16) | v.s1235679abdef0000 << TRIOS(24, 16, 8);
  AT(global, uint8, p) = w.lo;
  AT(global, uint4, p + 32) = w.hi.lo;
}
#else
INLINE uintv load_triples(global const uchar* p) {
  const uint3 w = vload3(0, (global const uint*)p);
  return w.s0012 >> (uintv)(0, 24, 16, 8) | w.s0122 << (uintv)(24, 8, 16, 24);
}

INLINE void store_triples(global uchar* p, uintv v) {
  vstore3(v.s012 >> (uint3)(0, 8, 16) | v.s123 << (uint3)(24, 16, 8), 0, (global uint*)p);
}
#endif
