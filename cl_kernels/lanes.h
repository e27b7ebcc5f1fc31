// Lane vectors, and everything about them that differs between drivers.
//
// The host defines LANES (4 or 16), SERIAL and ROUNDS_TO_NEAREST. On a SERIAL device a work-group
// is one CPU thread that loops along rows. Elsewhere a work-item takes one step of each such loop.

#define INLINE static inline __attribute__((always_inline))
#define GLUE_(a, b) a##b
#define GLUE(a, b) GLUE_(a, b)
#define WIDE(name) GLUE(name, LANES)

typedef WIDE(float) floatv;
typedef WIDE(int) intv;
typedef WIDE(uint) uintv;
typedef WIDE(ushort) ushortv;
typedef WIDE(short) shortv;
typedef WIDE(uchar) ucharv;
#define as_floatv WIDE(as_float)
#define as_intv WIDE(as_int)
#define as_uintv WIDE(as_uint)

// The conversions, min and max of CPU drivers are library code, several times slower than the
// instructions that Clang's own vector operations give.
#if SERIAL && defined(__clang__)
#define CLANG_VECTORS 1
#define CONVERT(type, v) __builtin_convertvector(v, WIDE(type))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALIGNMENT __attribute__((aligned(1)))
#else
#define CLANG_VECTORS 0
#define CONVERT(type, v) WIDE(GLUE(convert_, type))(v)
#define MIN(a, b) min(a, b)
#define MAX(a, b) max(a, b)
#define ALIGNMENT
#endif

#if CLANG_VECTORS && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__BMI2__)
#define AVX512 1
#else
#define AVX512 0
#endif

#ifdef __NV_CL_C_VERSION
#define NVIDIA 1
#else
#define NVIDIA 0
#endif

// Vectors in memory. They must be aligned, except where CLANG_VECTORS holds.
typedef floatv ALIGNMENT stored_floatv;
typedef intv ALIGNMENT stored_intv;
typedef uintv ALIGNMENT stored_uintv;
typedef ushortv ALIGNMENT stored_ushortv;
typedef shortv ALIGNMENT stored_shortv;
typedef ucharv ALIGNMENT stored_ucharv;
#define AT(space, type, pointer) (*(space stored_##type*)(pointer))

#ifdef __clang__
#define LANE(type, v, i) (v)[i]
#else
#define LANE(type, v, i) ((private type*)&(v))[i]
#endif

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
/// For a count that becomes a constant only by inlining. UNROLLED would be spent on it too early.
#define UNROLLED_UP_TO(i, most, count) \
  UNROLLED(i, most)                    \
    if (i < (count))

// EACH_LANE is for rare paths: a CPU keeps the loop, to compile faster, and a GPU keeps the lanes
// in registers. TAP_LOOP marks a short loop of loads, which a GPU wants in flight together.
#if SERIAL
#define LANES_UP_TO(i, lanes, end) _Pragma("nounroll") for (int i = 0; i < MIN(lanes, end); ++i)
#define TAP_LOOP _Pragma("nounroll")
#define SHAPED_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1)))
#else
#define LANES_UP_TO UNROLLED_UP_TO
#define TAP_LOOP _Pragma("unroll 4")
#define SHAPED_KERNEL kernel
#endif
#define EACH_LANE(i) LANES_UP_TO(i, LANES, LANES)

#if LANES == 16
#define LANE_INDEX ((intv)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#else
#define LANE_INDEX ((intv)(0, 1, 2, 3))
#endif

/// The part of a row of `width` that this work-item covers, in blocks of `block`.
INLINE int first_column(int block) { return SERIAL ? 0 : (int)get_global_id(0) * block; }
INLINE int end_column(int block, int width) {
  return SERIAL ? width : MIN(first_column(block) + block, width);
}
#define FOR_EACH_BLOCK(x, block, width) \
  for (int x = first_column(block), x##_end = end_column(block, width); x < x##_end; x += (block))

INLINE int clampi(int v, int low, int high) { return MIN(MAX(v, low), high); }
INLINE intv clampiv(intv v, int low, int high) { return MIN(MAX(v, (intv)low), (intv)high); }
INLINE floatv to_float(intv v) { return CONVERT(float, v); }
INLINE floatv absv(floatv v) { return as_floatv(as_uintv(v) & 0x7fffffffu); }

/// Both give `b` where `a` is NaN.
#if CLANG_VECTORS
INLINE floatv minv(floatv a, floatv b) { return a < b ? a : b; }
INLINE floatv maxv(floatv a, floatv b) { return a > b ? a : b; }
#else
INLINE floatv minv(floatv a, floatv b) { return fmin(a, b); }
INLINE floatv maxv(floatv a, floatv b) { return fmax(a, b); }
#endif
INLINE floatv clampv(floatv v, float low, float high) { return minv(maxv(v, low), high); }

/// Clamps to 0 to 1. NVIDIA's GPUs do that for free, but their compiler does not see it.
INLINE floatv saturated(floatv v) {
#if NVIDIA
  UNROLLED(i, LANES) {
    float lane = LANE(float, v, i);
    asm("cvt.sat.f32.f32 %0, %0;" : "+f"(lane));
    LANE(float, v, i) = lane;
  }
  return v;
#else
  return clampv(v, 0, 1);
#endif
}

INLINE intv floor_to_int(floatv v) {
#if AVX512
  return __builtin_ia32_cvtps2dq512_mask(v, (intv)0, 0xffff, 9);
#endif
  const intv truncated = CONVERT(int, v);
  return truncated + (to_float(truncated) > v);
}

/// Rounds values from 0 to 65535. Adding 2^23 leaves the integer in the low bits, and is faster on
/// GPUs than a conversion.
INLINE uintv round_to_code(floatv v) {
  return as_uintv((ROUNDS_TO_NEAREST ? v : v + 0.5f) + 0x1p23f) & 0xffffu;
}

/// For codes below 2^23. The same trick backwards, since GPUs convert narrow integers slowly.
INLINE floatv code_to_float(uintv code) {
  return SERIAL ? to_float(as_intv(code)) : as_floatv(code | 0x4b000000u) - 0x1p23f;
}

/// Asks for memory that will soon be read or written. The address need not be valid.
INLINE void fetch_soon(global const uchar* p) {
#if CLANG_VECTORS
  __builtin_prefetch((const void*)(size_t)p);
#elif NVIDIA
  asm volatile("prefetch.global.L1 [%0];" : : "l"(p));
#endif
}

/// Rounds and clips four values below 2^31 to the bytes of a word, the first one lowest.
INLINE uintv pack_bytes(const floatv* v) {
#if AVX512
  typedef char __attribute__((ext_vector_type(64))) Bytes;
  intv whole[4];
  UNROLLED(i, 4) whole[i] = __builtin_ia32_cvtps2dq512_mask(v[i], (intv)0, 0xffff, 4);
  const Bytes runs = __builtin_ia32_packuswb512(__builtin_ia32_packssdw512(whole[0], whole[1]),
                                                __builtin_ia32_packssdw512(whole[2], whole[3]));
  const intv order = 0x0c080400 + 0x01010101 * (LANE_INDEX & 3);
  return as_uintv(__builtin_ia32_pshufb512(runs, __builtin_astype(order, Bytes)));
#else
  uintv word = 0;
  UNROLLED(i, 4) word |= round_to_code(clampv(v[i], 0, 255)) << 8 * i;
  return word;
#endif
}

/// Keeps the compiler from narrowing what is done to `v` next, and then widening each result.
INLINE uintv kept_wide(uintv v) {
#if AVX512
  __asm__("" : "+v"(v));
#endif
  return v;
}

/// Keeps the compiler from working out several row offsets in one vector, only to take it apart.
INLINE int kept_scalar(int v) {
#if AVX512
  __asm__("" : "+r"(v));
#endif
  return v;
}

/// Rounds and clips.
INLINE shortv to_short(floatv v) {
#if AVX512
  return CONVERT(short,
                 clampiv(__builtin_ia32_cvtps2dq512_mask(v, (intv)0, 0xffff, 4), -32768, 32767));
#else
  return CONVERT(short, as_intv(round_to_code(clampv(v, -32768, 32767) + 32768)) - 32768);
#endif
}

/// Reciprocals and square roots to about 14 bits or better, which is all that pictures need.
#if AVX512
INLINE floatv reciprocal(floatv v) { return __builtin_ia32_rcp14ps512_mask(v, v, 0xffff); }
INLINE floatv inverse_root(floatv v) { return __builtin_ia32_rsqrt14ps512_mask(v, v, 0xffff); }
INLINE floatv root(floatv v) { return __builtin_ia32_sqrtps512(v, 4); }
#elif SERIAL
INLINE floatv reciprocal(floatv v) { return 1.0f / v; }
INLINE floatv inverse_root(floatv v) { return 1.0f / sqrt(v); }
INLINE floatv root(floatv v) { return sqrt(v); }
#else
INLINE floatv reciprocal(floatv v) { return native_recip(v); }
INLINE floatv inverse_root(floatv v) { return native_rsqrt(v); }
INLINE floatv root(floatv v) { return native_sqrt(v); }
#endif

/// A quotient to nearly full precision, by one step of Newton's method.
INLINE floatv quotient(floatv a, floatv b) {
  const floatv r = reciprocal(b);
  return a * (r + r * (1 - b * r));
}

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
INLINE float sum_lanes(floatv v) { return FOLD(PLUS, v); }
INLINE float least_lane(floatv v) { return FOLD(MIN, v); }
/// For a lane that is not known at compile time.
INLINE float lane_at(floatv v, int i) { return sum_lanes(LANE_INDEX == i ? v : 0); }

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

INLINE bool any_lane(intv mask) {
#if CLANG_VECTORS && __clang_major__ >= 14
  return __builtin_reduce_or(mask) != 0;
#else
  return any(mask);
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
