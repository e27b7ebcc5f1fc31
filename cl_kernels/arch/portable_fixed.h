// The list of primitives for 16-bit fixed point, which continues that of portable.h.
//
// A vector of LANES words is seen here as shorts or as bytes. As in x86's instructions, some
// primitives keep within each quad of words, which is 16 bytes.
#if FIXED_POINT

#ifndef fraction_of
/// a * b / 2^15, rounded. If both are -2^15, the result is -2^15 or 2^15 - 1.
INLINE shorts fraction_of(shorts a, shorts b) {
  UNROLLED(i, 2 * LANES) a[i] = (a[i] * b[i] + (1 << 14)) >> 15;
  return a;
}
#endif

#ifndef dot_pairs
/// Each word gets the sum of the products of its two shorts.
INLINE intv dot_pairs(shorts a, shorts b) {
  intv sums;
  UNROLLED(i, LANES) sums[i] = a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
  return sums;
}
#endif

#ifndef narrow_words
/// Each quad gets the elements of that quad of a, and then of b, clipped to half their size.
INLINE shorts narrow_words(intv a, intv b) {
  shorts v;
  UNROLLED(i, 2 * LANES) v[i] = clampi((i & 4 ? b : a)[i / 8 * 4 + i % 4], -32768, 32767);
  return v;
}
/// The same, to unsigned bytes.
INLINE bytev narrow_shorts(shorts a, shorts b) {
  bytev v;
  UNROLLED(i, 4 * LANES) v[i] = clampi((i & 8 ? b : a)[i / 16 * 8 + i % 8], 0, 255);
  return v;
}
#endif

#ifndef shuffle_bytes
/// Each byte picks one of its own quad by an index from 0 to 15. A negative index gives 0.
INLINE bytev shuffle_bytes(bytev v, bytev order) {
  bytev result;
  UNROLLED(i, 4 * LANES) result[i] = order[i] < 0 ? 0 : v[i / 16 * 16 + (order[i] & 15)];
  return result;
}
#endif

#ifndef load_widened
/// Between 2 * LANES unsigned bytes in memory and as many shorts. The store does not clip.
INLINE shorts load_widened(global const uchar* p) {
  shorts v;
  UNROLLED(i, 2 * LANES) v[i] = p[i];
  return v;
}
INLINE void store_narrowed(global uchar* p, shorts v) {
  UNROLLED(i, 2 * LANES) p[i] = v[i];
}
#endif

#ifndef load_interleaved
/// Between `count` vectors, from 2 to 4, and memory in which their bytes take turns.
INLINE void load_interleaved(global const uchar* p, int count, bytev* v) {
  UNROLLED_UP_TO(k, 4, count)
    UNROLLED(i, 4 * LANES) v[k][i] = p[i * count + k];
}
INLINE void store_interleaved(global uchar* p, int count, const bytev* v) {
  UNROLLED_UP_TO(k, 4, count)
    UNROLLED(i, 4 * LANES) p[i * count + k] = v[k][i];
}
#endif

#endif
