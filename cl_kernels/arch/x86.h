// Primitives for x86, where a vector of lanes is one register of AVX-512, AVX2 or SSE4.1.

#if CLANG_VECTORS && LANES == 16 && defined(__AVX512BW__) && defined(__AVX512DQ__) &&     \
    defined(__BMI2__) && HAS_BUILTIN(__builtin_ia32_cvtps2dq512_mask) &&                  \
    HAS_BUILTIN(__builtin_ia32_packssdw512) && HAS_BUILTIN(__builtin_ia32_packuswb512) && \
    HAS_BUILTIN(__builtin_ia32_pshufb512) && HAS_BUILTIN(__builtin_ia32_sqrtps512)
#define X86_BITS 512
#define X86(name) __builtin_ia32_##name##512
#define X86_ROUND(v) __builtin_ia32_cvtps2dq512_mask(v, (intv)0, 0xffff, 4)
#define X86_FLOOR(v) __builtin_ia32_cvtps2dq512_mask(v, (intv)0, 0xffff, 9)
#define X86_ROOT(v) __builtin_ia32_sqrtps512(v, 4)
#elif CLANG_VECTORS && LANES == 8 && defined(__AVX2__) &&                                 \
    HAS_BUILTIN(__builtin_ia32_cvtps2dq256) && HAS_BUILTIN(__builtin_ia32_roundps256) &&  \
    HAS_BUILTIN(__builtin_ia32_packssdw256) && HAS_BUILTIN(__builtin_ia32_packuswb256) && \
    HAS_BUILTIN(__builtin_ia32_pshufb256) && HAS_BUILTIN(__builtin_ia32_sqrtps256)
#define X86_BITS 256
#define X86(name) __builtin_ia32_##name##256
#define X86_ROUND(v) __builtin_ia32_cvtps2dq256(v)
#define X86_FLOOR(v) CONVERT(int, __builtin_ia32_roundps256(v, 9))
#define X86_ROOT(v) __builtin_ia32_sqrtps256(v)
#elif CLANG_VECTORS && LANES == 4 && defined(__SSE4_1__) &&                               \
    HAS_BUILTIN(__builtin_ia32_cvtps2dq) && HAS_BUILTIN(__builtin_ia32_roundps) &&        \
    HAS_BUILTIN(__builtin_ia32_packssdw128) && HAS_BUILTIN(__builtin_ia32_packuswb128) && \
    HAS_BUILTIN(__builtin_ia32_pshufb128) && HAS_BUILTIN(__builtin_ia32_sqrtps)
#define X86_BITS 128
#define X86(name) __builtin_ia32_##name##128
#define X86_ROUND(v) __builtin_ia32_cvtps2dq(v)
#define X86_FLOOR(v) CONVERT(int, __builtin_ia32_roundps(v, 9))
#define X86_ROOT(v) __builtin_ia32_sqrtps(v)
#else
#define X86_BITS 0
#endif

#if X86_BITS
#define floor_to_int floor_to_int
INLINE intv floor_to_int(floatv v) { return X86_FLOOR(v); }

#define root root
INLINE floatv root(floatv v) { return X86_ROOT(v); }

#define narrow_words narrow_words
INLINE shorts narrow_words(intv a, intv b) { return X86(packssdw)(a, b); }
INLINE bytev narrow_shorts(shorts a, shorts b) { return X86(packuswb)(a, b); }

#define shuffle_bytes shuffle_bytes
INLINE bytev shuffle_bytes(bytev v, bytev order) { return X86(pshufb)(v, order); }

// Left to itself, the compiler takes twice as many instructions for this.
#define load_four_interleaved load_four_interleaved
INLINE void load_four_interleaved(global const uchar* p, bytev* v) {
  const intv order = 0x0c080400 + 0x01010101 * (LANE_INDEX & 3);
  intv w[4];
  UNROLLED(i, 4)
    w[i] = as_intv(shuffle_bytes(AT(global const, bytev, p + 4 * LANES * i), as_bytev(order)));
  const intv a = (intv)(w[0].even, w[1].even), b = (intv)(w[2].even, w[3].even);
  const intv c = (intv)(w[0].odd, w[1].odd), d = (intv)(w[2].odd, w[3].odd);
  v[0] = as_bytev((intv)(a.even, b.even)), v[1] = as_bytev((intv)(c.even, d.even));
  v[2] = as_bytev((intv)(a.odd, b.odd)), v[3] = as_bytev((intv)(c.odd, d.odd));
}

#define round_to_int(v) X86_ROUND(v)

#if HAS_BUILTIN(X86(pmulhrsw)) && HAS_BUILTIN(X86(pmaddwd))
#define fraction_of fraction_of
INLINE shorts fraction_of(shorts a, shorts b) { return X86(pmulhrsw)(a, b); }
#define dot_pairs dot_pairs
INLINE intv dot_pairs(shorts a, shorts b) { return X86(pmaddwd)(a, b); }
#endif

#define kept_wide kept_wide
INLINE uintv kept_wide(uintv v) {
  __asm__("" : "+v"(v));
  return v;
}
#endif

#if X86_BITS == 512

#if HAS_BUILTIN(__builtin_ia32_rcp14ps512_mask) && HAS_BUILTIN(__builtin_ia32_rsqrt14ps512_mask)
#define reciprocal reciprocal
INLINE floatv reciprocal(floatv v) { return __builtin_ia32_rcp14ps512_mask(v, v, 0xffff); }
#define inverse_root inverse_root
INLINE floatv inverse_root(floatv v) { return __builtin_ia32_rsqrt14ps512_mask(v, v, 0xffff); }
#endif

#if HAS_BUILTIN(__builtin_ia32_vpermi2varps512)
#define permute permute
INLINE floatv permute(floatv low, floatv high, intv index) {
  return __builtin_ia32_vpermi2varps512(low, index, high);
}
#endif

#if HAS_BUILTIN(__builtin_ia32_gathersiv16si)
#define gather_words gather_words
INLINE uintv gather_words(global const uchar* p, intv offsets) {
  return as_uintv(
      __builtin_ia32_gathersiv16si((intv)0, (const void*)(size_t)p, offsets, 0xffff, 1));
}
#endif

#if HAS_BUILTIN(__builtin_ia32_pdep_si) && HAS_BUILTIN(__builtin_ia32_cvtd2mask512)
#define interleaved_bits interleaved_bits
INLINE uint interleaved_bits(intv even, intv odd) {
  return __builtin_ia32_pdep_si(__builtin_ia32_cvtd2mask512(even), 0x55555555) |
         __builtin_ia32_pdep_si(__builtin_ia32_cvtd2mask512(odd), 0xaaaaaaaa);
}
#endif

#elif X86_BITS

// The estimates of these instruction sets have only 12 bits, so a step of Newton's method follows.
#if HAS_BUILTIN(__builtin_ia32_rsqrtps256) && X86_BITS == 256
#define inverse_root inverse_root
INLINE floatv inverse_root(floatv v) {
  const floatv r = __builtin_ia32_rsqrtps256(v);
  return r * (1.5f - 0.5f * v * r * r);
}
#endif

#if HAS_BUILTIN(__builtin_ia32_permvarsf256) && X86_BITS == 256
#define permute permute
INLINE floatv permute(floatv low, floatv high, intv index) {
  return index << 28 < 0 ? __builtin_ia32_permvarsf256(high, index)
                         : __builtin_ia32_permvarsf256(low, index);
}
#endif

#if HAS_BUILTIN(__builtin_ia32_pmovmskb256) && X86_BITS == 256
#define X86_SIGNS(bytes) __builtin_ia32_pmovmskb256(bytes)
#elif HAS_BUILTIN(__builtin_ia32_pmovmskb128) && X86_BITS == 128
#define X86_SIGNS(bytes) __builtin_ia32_pmovmskb128(bytes)
#endif

#ifdef X86_SIGNS
#define any_lane any_lane
INLINE bool any_lane(intv mask) { return X86_SIGNS(as_bytev(mask)) != 0; }

#define interleaved_bits interleaved_bits
INLINE uint interleaved_bits(intv even, intv odd) {
  // Each quad's eight masks become its first eight bytes, and its other bytes 0.
  const intv order = (LANE_INDEX & 3) == 0   ? 0x0a020800
                     : (LANE_INDEX & 3) == 1 ? (intv)0x0e060c04
                                             : -1;
  const uint bits = X86_SIGNS(shuffle_bytes(as_bytev(narrow_words(even, odd)), as_bytev(order)));
  return (bits | bits >> 8) & 0xffff;
}
#endif

#endif
