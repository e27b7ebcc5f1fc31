// Primitives for 64-bit Arm. NEON's builtins take vectors as bytes, and their true type as a
// number.
#if CLANG_VECTORS && LANES == 4 && defined(__aarch64__)

typedef signed char __attribute__((vector_size(16))) NeonBytes;
#define NEON(v) __builtin_astype(v, NeonBytes)
enum {
  NEON_S16X4 = 1,
  NEON_U8X8 = 16,
  NEON_S8X16 = 32,
  NEON_S16X8 = 33,
  NEON_S32X4 = 34,
  NEON_F32X4 = 41
};

#if HAS_BUILTIN(__builtin_elementwise_min) && HAS_BUILTIN(__builtin_elementwise_max)
#define minv minv
INLINE floatv minv(floatv a, floatv b) { return __builtin_elementwise_min(a, b); }
INLINE floatv maxv(floatv a, floatv b) { return __builtin_elementwise_max(a, b); }
#endif

#if HAS_BUILTIN(__builtin_neon_vcvtmq_s32_v)
#define floor_to_int floor_to_int
INLINE intv floor_to_int(floatv v) {
  return as_intv(__builtin_neon_vcvtmq_s32_v(NEON(v), NEON_S32X4));
}
#endif

#if HAS_BUILTIN(__builtin_neon_vsqrtq_v)
#define root root
INLINE floatv root(floatv v) { return as_floatv(__builtin_neon_vsqrtq_v(NEON(v), NEON_F32X4)); }
#endif

#if HAS_BUILTIN(__builtin_neon_vcvtnq_s32_v)
#define round_to_int(v) as_intv(__builtin_neon_vcvtnq_s32_v(NEON(v), NEON_S32X4))
#endif

#if HAS_BUILTIN(__builtin_neon_vqmovn_v) && HAS_BUILTIN(__builtin_neon_vqmovun_v)
#define narrow_words narrow_words
INLINE shorts narrow_words(intv a, intv b) {
  return (short8)(as_short4(__builtin_neon_vqmovn_v(NEON(a), NEON_S16X4)),
                  as_short4(__builtin_neon_vqmovn_v(NEON(b), NEON_S16X4)));
}
INLINE bytev narrow_shorts(shorts a, shorts b) {
  return (char16)(as_char8(__builtin_neon_vqmovun_v(NEON(a), NEON_U8X8)),
                  as_char8(__builtin_neon_vqmovun_v(NEON(b), NEON_U8X8)));
}
#endif

#if HAS_BUILTIN(__builtin_neon_vqtbl1q_v)
#define shuffle_bytes shuffle_bytes
INLINE bytev shuffle_bytes(bytev v, bytev order) {
  return as_bytev(__builtin_neon_vqtbl1q_v(NEON(v), NEON(order), NEON_S8X16));
}
#endif

#if HAS_BUILTIN(__builtin_neon_vqrdmulhq_v)
#define fraction_of fraction_of
INLINE shorts fraction_of(shorts a, shorts b) {
  return as_shorts(__builtin_neon_vqrdmulhq_v(NEON(a), NEON(b), NEON_S16X8));
}
#endif

#define dot_pairs dot_pairs
INLINE intv dot_pairs(shorts a, shorts b) {
  return CONVERT(int, a.even) * CONVERT(int, b.even) + CONVERT(int, a.odd) * CONVERT(int, b.odd);
}

#define kept_wide kept_wide
INLINE uintv kept_wide(uintv v) {
  __asm__("" : "+w"(v));
  return v;
}

#endif
