// Primitives for 64-bit Arm. NEON's builtins take vectors as bytes, and their true type as a number.
#if CLANG_VECTORS && LANES == 4 && defined(__aarch64__)

enum { NEON_S16X4 = 1, NEON_U8X8 = 16, NEON_S32X4 = 34, NEON_F32X4 = 41 };

#if HAS_BUILTIN(__builtin_elementwise_min) && HAS_BUILTIN(__builtin_elementwise_max)
#define minv minv
INLINE floatv minv(floatv a, floatv b) { return __builtin_elementwise_min(a, b); }
INLINE floatv maxv(floatv a, floatv b) { return __builtin_elementwise_max(a, b); }
#endif

#if HAS_BUILTIN(__builtin_neon_vcvtmq_s32_v)
#define floor_to_int floor_to_int
INLINE intv floor_to_int(floatv v) {
  return as_intv(__builtin_neon_vcvtmq_s32_v(as_bytev(v), NEON_S32X4));
}
#endif

#if HAS_BUILTIN(__builtin_neon_vsqrtq_v)
#define root root
INLINE floatv root(floatv v) { return as_floatv(__builtin_neon_vsqrtq_v(as_bytev(v), NEON_F32X4)); }
#endif

#if HAS_BUILTIN(__builtin_neon_vcvtnq_s32_v) && HAS_BUILTIN(__builtin_neon_vqmovn_v) && \
    HAS_BUILTIN(__builtin_neon_vqmovun_v)
#define pack_bytes pack_bytes
INLINE uintv pack_bytes(const floatv* v) {
  char8 halves[4];
  UNROLLED(i, 4) {
    halves[i] = as_char8(__builtin_neon_vqmovn_v(
        __builtin_neon_vcvtnq_s32_v(as_bytev(v[i]), NEON_S32X4), NEON_S16X4));
  }
  const char8 low = as_char8(__builtin_neon_vqmovun_v((char16)(halves[0], halves[1]), NEON_U8X8));
  const char8 high = as_char8(__builtin_neon_vqmovun_v((char16)(halves[2], halves[3]), NEON_U8X8));
  return as_uintv(((char16)(low, high)).s048c159d26ae37bf);
}
#endif

#define kept_wide kept_wide
INLINE uintv kept_wide(uintv v) {
  __asm__("" : "+w"(v));
  return v;
}

#endif
