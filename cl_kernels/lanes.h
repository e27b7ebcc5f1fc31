// Lane vectors, and everything about them that differs between drivers.
//
// The host defines LANES (4 or 16), SERIAL and ROUNDS_TO_NEAREST. On a SERIAL device a work-group
// is one CPU thread that loops along rows. Elsewhere a work-item takes one step of each such loop.

// A kernel that needs many registers defines SCALAR_ITEMS first. On a GPU its vectors are then
// plain scalars, so it cannot use shuffles.h.
#if defined(SCALAR_ITEMS) && !SERIAL
#undef LANES
#define LANES 1
#endif

#define INLINE static inline __attribute__((always_inline))
#define GLUE_(a, b) a##b
#define GLUE(a, b) GLUE_(a, b)
#if LANES == 1
#define WIDE(name) name
#else
#define WIDE(name) GLUE(name, LANES)
#endif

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

#if LANES == 1
#define LANE(type, v, i) (v)
#elif defined(__clang__)
#define LANE(type, v, i) (v)[i]
#else
#define LANE(type, v, i) ((private type*)&(v))[i]
#endif

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
/// For a count that becomes a constant only by inlining. UNROLLED would be spent on it too early.
#define UNROLLED_UP_TO(i, most, count) \
  UNROLLED(i, most)                    \
    if (i < (count))

/// Copies a statement up to four times. Intel's compiler ignores UNROLLED on a large body, and then
/// moves every array that the loop indexes to slow memory.
#define REPEATED(i, count, statement)  \
  do {                                 \
    REPETITION(i, 0, count, statement) \
    REPETITION(i, 1, count, statement) \
    REPETITION(i, 2, count, statement) \
    REPETITION(i, 3, count, statement) \
  } while (0)
#define REPETITION(i, n, count, statement) \
  if (n < (count)) {                       \
    const int i = n;                       \
    statement;                             \
  }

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
#elif LANES == 4
#define LANE_INDEX ((intv)(0, 1, 2, 3))
#else
#define LANE_INDEX 0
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
  return to_float(truncated) > v ? truncated - 1 : truncated;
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
INLINE floatv reciprocal(floatv v) {
#if NVIDIA
  // Its native_recip() spends four more instructions on subnormal numbers.
  UNROLLED(i, LANES) {
    float lane = LANE(float, v, i);
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(lane));
    LANE(float, v, i) = lane;
  }
  return v;
#else
  return native_recip(v);
#endif
}
INLINE floatv inverse_root(floatv v) { return native_rsqrt(v); }
INLINE floatv root(floatv v) { return native_sqrt(v); }
#endif

/// A quotient to nearly full precision, by one step of Newton's method.
INLINE floatv quotient(floatv a, floatv b) {
  const floatv r = reciprocal(b);
  return a * (r + r * (1 - b * r));
}
