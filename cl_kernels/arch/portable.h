// The list of primitives: all that is worth writing again for an instruction set.
//
// The other files here come first. One that has a better version of a primitive also defines a
// macro of its name. tests/core/primitives_test.cpp holds each to the version in this file.

// Arithmetic

#ifndef minv
/// Both give `b` where `a` is NaN.
INLINE floatv minv(floatv a, floatv b) { return fmin(a, b); }
INLINE floatv maxv(floatv a, floatv b) { return fmax(a, b); }
#endif
INLINE floatv clampv(floatv v, float low, float high) { return minv(maxv(v, low), high); }

#ifndef saturated
/// Clamps to 0 to 1.
INLINE floatv saturated(floatv v) { return clampv(v, 0, 1); }
#endif

// Reciprocals and square roots are good to about 14 bits or better, which is all that pictures
// need.
#ifdef reciprocal
#define DIVIDES 0
#else
#define DIVIDES SERIAL
INLINE floatv reciprocal(floatv v) { return DIVIDES ? 1.0f / v : native_recip(v); }
#endif
#ifndef root
INLINE floatv root(floatv v) { return SERIAL ? sqrt(v) : native_sqrt(v); }
#endif
#ifndef inverse_root
/// For positive, normal v.
INLINE floatv inverse_root(floatv v) { return SERIAL ? 1.0f / root(v) : native_rsqrt(v); }
#endif

/// A quotient to nearly full precision. An estimate gets there by one step of Newton's method.
INLINE floatv quotient(floatv a, floatv b) {
  if (DIVIDES) return a / b;
  const floatv r = reciprocal(b);
  return a * (r + r * (1 - b * r));
}

// Between floats and integers

#ifndef floor_to_int
INLINE intv floor_to_int(floatv v) {
  const intv truncated = CONVERT(int, v);
  return to_float(truncated) > v ? truncated - 1 : truncated;
}
#endif

/// Rounds values from 0 to 65535. Adding 2^23 leaves the integer in the low bits, and is faster on
/// GPUs than a conversion.
INLINE uintv round_to_code(floatv v) {
  return as_uintv((ROUNDS_TO_NEAREST ? v : v + 0.5f) + 0x1p23f) & 0xffffu;
}

#ifndef code_to_float
/// For codes below 2^23. The same trick backwards, since GPUs convert narrow integers slowly.
INLINE floatv code_to_float(uintv code) { return as_floatv(code | 0x4b000000u) - 0x1p23f; }
#endif

#ifndef low_halves
/// The signed 16 bits at the bottom of each word, and those at the top.
INLINE floatv low_halves(intv words) { return to_float(words << 16 >> 16); }
INLINE floatv high_halves(intv words) { return to_float(words >> 16); }
#endif

#ifndef pack_bytes
/// Rounds and clips four values below 2^31 to the bytes of a word, the first one lowest.
INLINE uintv pack_bytes(const floatv* v) {
  uintv word = 0;
  UNROLLED(i, 4) word |= round_to_code(clampv(v[i], 0, 255)) << 8 * i;
  return word;
}
#endif

#ifndef kept_wide
/// Keeps the compiler from narrowing what is done to `v` next, and then widening each result.
INLINE uintv kept_wide(uintv v) { return v; }
#endif

#ifndef leading_zeros
INLINE int leading_zeros(uint v) { return clz(v); }
#endif

// Memory

#ifndef fetch_soon
/// Asks for memory that will soon be read or written. The address need not be valid.
INLINE void fetch_soon(global const uchar* p) {}
#endif

#ifndef load_shared
/// Reads a word that other work-items change with atomics.
INLINE uint load_shared(global uint* p) { return atomic_or(p, 0); }
#endif

#ifndef gather_words
/// The words at byte offsets below 2^31 from p, each aligned unless CLANG_VECTORS holds.
INLINE uintv gather_words(global const uchar* p, intv offsets) {
  typedef uint ALIGNMENT stored_uint;
  uintv words;
  UNROLLED(i, LANES) LANE(uint, words, i) = AT(global const, uint, p + LANE(int, offsets, i));
  return words;
}
#endif

#ifndef gather_quads
/// Each lane fetches an entry, whose four elements go to four vectors.
INLINE void gather_quads(global const float4* entries, intv index, floatv* elements) {
  UNROLLED(i, LANES) {
    const float4 entry = entries[LANE(int, index, i)];
    LANE(float, elements[0], i) = entry.x, LANE(float, elements[1], i) = entry.y;
    LANE(float, elements[2], i) = entry.z, LANE(float, elements[3], i) = entry.w;
  }
}
#endif

// Between lanes

#if LANES > 1

#ifndef load_triples
/// Three bytes to a lane, from an address that is aligned to LANES bytes unless CLANG_VECTORS
/// holds. The top byte of a lane is undefined when loaded, and must be 0 when stored.
INLINE uintv load_triples(global const uchar* p) {
  if (LANES == 2) {
    const ushort3 h = vload3(0, (global const ushort*)p);
    return LANE_INDEX == 0 ? (uintv)(h.x | (uint)h.y << 16) : (uintv)(h.y >> 8 | (uint)h.z << 8);
  }
  uintv v;
  UNROLLED(i, LANES) {
    const uint3 w = vload3(i / 4, (global const uint*)p);
    const uint4 four = w.s0012 >> (uint4)(0, 24, 16, 8) | w.s0122 << (uint4)(0, 8, 16, 24);
    LANE(uint, v, i) = LANE(uint, four, i % 4);
  }
  return v;
}

INLINE void store_triples(global uchar* p, uintv v) {
  if (LANES == 2) vstore3((ushort3)(v.s0, v.s0 >> 16 | v.s1 << 8, v.s1 >> 8), 0, (global ushort*)p);
  UNROLLED(quad, LANES / 4) {
    uint4 four;
    UNROLLED(i, 4) LANE(uint, four, i) = LANE(uint, v, (4 * quad + i) % LANES);
    vstore3(four.s012 >> (uint3)(0, 8, 16) | four.s123 << (uint3)(24, 16, 8), quad,
            (global uint*)p);
  }
}
#endif

#ifndef slide
/// The lanes of a and b from lane `by` on. `by` is a constant from 0 to LANES.
INLINE floatv slide(floatv a, floatv b, int by) {
  floatv v;
  UNROLLED(i, LANES) {
    LANE(float, v, i) =
        i + by < LANES ? LANE(float, a, (i + by) % LANES) : LANE(float, b, (i + by) % LANES);
  }
  return v;
}
#endif

/// Whether permute() is a few instructions, and so many times faster than a gather.
#ifdef permute
#define PERMUTES 1
#else
#define PERMUTES 0
/// Each lane picks an element of two vectors. The index counts modulo 2 * LANES.
INLINE floatv permute(floatv low, floatv high, intv index) {
  const floatv both[2] = {low, high};
  floatv v;
  UNROLLED(i, LANES)
    LANE(float, v, i) = ((private const float*)both)[LANE(int, index, i) & (2 * LANES - 1)];
  return v;
}
#endif

#ifndef any_lane
/// `mask` is the result of a comparison.
INLINE bool any_lane(intv mask) {
  int all = 0;
  UNROLLED(i, LANES) all |= LANE(int, mask, i);
  return all != 0;
}
#endif

#ifndef interleaved_bits
/// Bit 2i is lane i of `even`, and bit 2i + 1 that of `odd`. Both are results of comparisons.
INLINE uint interleaved_bits(intv even, intv odd) {
  const uintv bits = ((as_uintv(even) & 1) | (as_uintv(odd) & 2)) << as_uintv(2 * LANE_INDEX);
  uint all = 0;
  UNROLLED(i, LANES) all |= LANE(uint, bits, i);
  return all;
}
#endif

#endif
