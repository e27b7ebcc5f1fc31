// Primitives for any CPU, in Clang's vector operations.
#if CLANG_VECTORS

#ifndef minv
#define minv minv
INLINE floatv minv(floatv a, floatv b) { return a < b ? a : b; }
INLINE floatv maxv(floatv a, floatv b) { return a > b ? a : b; }
#endif

#define code_to_float code_to_float
INLINE floatv code_to_float(uintv code) { return to_float(as_intv(code)); }

#if defined(round_to_int) && defined(narrow_words) && defined(shuffle_bytes)
#define pack_bytes pack_bytes
INLINE uintv pack_bytes(const floatv* v) {
  const bytev runs = narrow_shorts(narrow_words(round_to_int(v[0]), round_to_int(v[1])),
                                   narrow_words(round_to_int(v[2]), round_to_int(v[3])));
  const intv order = 0x0c080400 + 0x01010101 * (LANE_INDEX & 3);
  return as_uintv(shuffle_bytes(runs, as_bytev(order)));
}
#endif

#if HAS_BUILTIN(__builtin_clz)
#define leading_zeros leading_zeros
INLINE int leading_zeros(uint v) { return v == 0 ? 32 : __builtin_clz(v); }
#endif

#if HAS_BUILTIN(__builtin_prefetch)
#define fetch_soon fetch_soon
INLINE void fetch_soon(global const uchar* p) { __builtin_prefetch((const void*)(size_t)p); }
#endif

#if HAS_BUILTIN(__atomic_load_n)
#define load_shared load_shared
INLINE uint load_shared(global uint* p) { return __atomic_load_n(p, __ATOMIC_RELAXED); }
#endif

#if !defined(any_lane) && HAS_BUILTIN(__builtin_reduce_or)
#define any_lane any_lane
INLINE bool any_lane(intv mask) { return __builtin_reduce_or(mask) != 0; }
#endif

// Given the portable loop, the compiler would assemble each slide from seven pieces.
#define SLID_QUAD(q, n) 4 * q + n, 4 * q + n + 1, 4 * q + n + 2, 4 * q + n + 3
#define SLIDE(n) \
  if (by == n && n < LANES) return __builtin_shufflevector(a, b, EACH_QUAD(SLID_QUAD, (n) % LANES));
#define SLIDES(n) SLIDE(n) SLIDE(n + 1) SLIDE(n + 2) SLIDE(n + 3)
#define slide slide
INLINE floatv slide(floatv a, floatv b, int by) {
  SLIDES(0) SLIDES(4) SLIDES(8) SLIDES(12) return b;
}

// Triples move in two steps, each one instruction: words between quads, and bytes within them.
typedef __typeof__(((uintv)0).lo) ALIGNMENT stored_half_uintv;
typedef __typeof__(((uintv)0).lo.lo) ALIGNMENT stored_quarter_uintv;
#define THREE(n) n, n + 1, n + 2
#define SPREAD_WORDS(q, _) THREE(3 * q), -1
/// An index of -1 for the unused top byte would leave the whole word undefined.
#define TRIPLE(n) THREE(n), n
#define SPREAD_BYTES(q, _) \
  TRIPLE(16 * q), TRIPLE(16 * q + 3), TRIPLE(16 * q + 6), TRIPLE(16 * q + 9)
#define JOINED_BYTES(q, _) \
  THREE(16 * q), THREE(16 * q + 4), THREE(16 * q + 8), THREE(16 * q + 12), -1, -1, -1, -1
#define JOINED_WORDS(q, _) THREE(4 * q)
#define NO_WORD(q, _) -1

#define load_triples load_triples
INLINE uintv load_triples(global const uchar* p) {
  uintv words = 0;
  words.lo = AT(global const, half_uintv, p);
  words.hi.lo = AT(global const, quarter_uintv, p + 2 * LANES);
  const bytev bytes = as_bytev(__builtin_shufflevector(words, words, EACH_QUAD(SPREAD_WORDS, )));
  return as_uintv(__builtin_shufflevector(bytes, bytes, EACH_QUAD(SPREAD_BYTES, )));
}

INLINE void store_triples(global uchar* p, uintv v) {
  v = as_uintv(__builtin_shufflevector(as_bytev(v), as_bytev(v), EACH_QUAD(JOINED_BYTES, )));
  v = __builtin_shufflevector(v, v, EACH_QUAD(JOINED_WORDS, ), EACH_QUAD(NO_WORD, ));
  AT(global, half_uintv, p) = v.lo;
  AT(global, quarter_uintv, p + 2 * LANES) = v.hi.lo;
}

// Entries are loaded whole, four to a quad, and each quad is then transposed in its place.
#define ZIP_LOW_QUAD(q, _) 4 * q, LANES + 4 * q, 4 * q + 1, LANES + 4 * q + 1
#define ZIP_HIGH_QUAD(q, _) 4 * q + 2, LANES + 4 * q + 2, 4 * q + 3, LANES + 4 * q + 3
#define ENTRY_OF_QUAD(q, i) entries[(uint)index[4 * q + i]]
#define gather_quads gather_quads
INLINE void gather_quads(global const float4* entries, intv index, floatv* elements) {
  UNROLLED(i, 4) elements[i] = (floatv)(EACH_QUAD(ENTRY_OF_QUAD, i));
  UNROLLED(round, 2) {
    const floatv v[4] = {elements[0], elements[1], elements[2], elements[3]};
    UNROLLED(i, 2) {
      elements[2 * i] = __builtin_shufflevector(v[i], v[i + 2], EACH_QUAD(ZIP_LOW_QUAD, ));
      elements[2 * i + 1] = __builtin_shufflevector(v[i], v[i + 2], EACH_QUAD(ZIP_HIGH_QUAD, ));
    }
  }
}

#if FIXED_POINT

#define BYTES(count) uchar __attribute__((ext_vector_type(count), aligned(1)))
typedef BYTES(2 * LANES) stored_half_bytev;

#define load_widened load_widened
INLINE shorts load_widened(global const uchar* p) {
  return __builtin_convertvector(AT(global const, half_bytev, p), shorts);
}
INLINE void store_narrowed(global uchar* p, shorts v) {
  AT(global, half_bytev, p) = __builtin_convertvector(v, stored_half_bytev);
}

// The compiler knows the best instructions for these, if each is one shuffle of one access.
typedef BYTES(8 * LANES) stored_bytev2;
typedef BYTES(12 * LANES) stored_bytev3;
typedef BYTES(16 * LANES) stored_bytev4;
#define FOUR_BYTES(each, i) each(i), each(i + 1), each(i + 2), each(i + 3)
#define QUAD_BYTES(q, each)                                                             \
  FOUR_BYTES(each, 16 * q), FOUR_BYTES(each, 16 * q + 4), FOUR_BYTES(each, 16 * q + 8), \
      FOUR_BYTES(each, 16 * q + 12)
#define SHUFFLED(a, b, each) __builtin_shufflevector(a, b, EACH_QUAD(QUAD_BYTES, each))
#define EVERY_COUNT(i) (i) * step + k
#define SAME(i) i
#define NEXT(i) 4 * LANES + i
#define TURNS2(i) i, 4 * LANES + i
#define TURNS3(i) TURNS2(i), 8 * LANES + i
#define TURNS4(i) TURNS3(i), 12 * LANES + i
#define PICKED(n, index)                                       \
  if (count == n && index < n) {                               \
    enum { step = n, k = index % n };                          \
    const stored_bytev##n all = AT(global const, bytev##n, p); \
    v[k] = as_bytev(SHUFFLED(all, all, EVERY_COUNT));          \
  }
#define ALL_PICKED(n) PICKED(n, 0) PICKED(n, 1) PICKED(n, 2) PICKED(n, 3)
#define JOINED(a, b)                                                                           \
  __builtin_astype(                                                                            \
      __builtin_shufflevector(a, b, EACH_QUAD(QUAD_BYTES, SAME), EACH_QUAD(QUAD_BYTES, NEXT)), \
      stored_bytev2)

#define load_interleaved load_interleaved
INLINE void load_interleaved(global const uchar* p, int count, bytev* v) {
#ifdef load_four_interleaved
  if (count == 4) return load_four_interleaved(p, v);
#endif
  ALL_PICKED(2) ALL_PICKED(3) ALL_PICKED(4)
}
INLINE void store_interleaved(global uchar* p, int count, const bytev* v) {
  const stored_bytev2 first = JOINED(v[0], v[1]);
  if (count == 2) AT(global, bytev2, p) = SHUFFLED(first, first, TURNS2);
  if (count == 3) AT(global, bytev3, p) = SHUFFLED(first, JOINED(v[2], v[2]), TURNS3);
  if (count == 4) AT(global, bytev4, p) = SHUFFLED(first, JOINED(v[2], v[3]), TURNS4);
}

#endif
#endif
