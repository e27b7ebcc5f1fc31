// Applies each primitive of cl_kernels/arch/ to random bytes, and writes a vector to each row of
// the output. primitives_test.cpp runs it as a user's kernel, with and without PORTABLE.
#define FIXED_POINT SERIAL
#include "../../cl_kernels/kit/lanes.h"

#define PUT(vector) (*(global uintv*)(out + row++ * out_stride) = as_uintv(vector))
#define PUT_WORD(word) PUT((uintv)(word))
/// For a primitive that stores to so many vectors.
#define STORING(vectors, statement)                                     \
  for (int i = 0; i < 64 * vectors; ++i) out[row * out_stride + i] = 0; \
  statement;                                                            \
  ++row

kernel void apply(global const uchar* in, global uchar* out, int width, int height, int out_stride,
                  int in_stride) {
  global const uintv* words = (global const uintv*)in;
  const intv a = as_intv(words[0]), b = as_intv(words[1]);
  const floatv x = to_float(a >> 8) * 0x1p-14f, y = to_float(b >> 8) * 0x1p-22f;
  int row = 0;

  // The first four rows are estimates.
  PUT(reciprocal(x));
  PUT(root(absv(x)));
  PUT(inverse_root(absv(x) + 1e-9f));
  PUT(quotient(x, y));

  const floatv some_nan = a < 0 ? (floatv)NAN : x;
  PUT(minv(some_nan, y));
  PUT(maxv(some_nan, y));
  PUT(saturated(y));
  PUT(floor_to_int(x));
  PUT(floor_to_int(to_float(a >> 20)));
  PUT(code_to_float(words[0] >> 9));
  PUT(low_halves(a));
  PUT(high_halves(a));
  const floatv four[4] = {x, y, 100 * y, to_float(a >> 23) + 0.5f};
  PUT(pack_bytes(four));
  PUT(kept_wide(words[0]));
  PUT_WORD(leading_zeros(words[0].s0 >> (in[0] & 31)) + 256 * leading_zeros(width - width));
  PUT_WORD(load_shared((global uint*)out + 4 * out_stride / 4));
  PUT(gather_words(in, a & 252));
  floatv quads[4];
  gather_quads((global const float4*)in, b & 15, quads);
  UNROLLED(i, 4) PUT(quads[i]);
  PUT(load_triples(in) & 0xffffffu);
  STORING(1, store_triples(out + row * out_stride, words[0] >> 8));
  UNROLLED(by, LANES + 1) PUT(slide(x, y, by));
  PUT(permute(x, y, a));
  PUT_WORD(any_lane(a > 0x78000000) + 2 * any_lane(a > INT_MAX));
  PUT_WORD(interleaved_bits(a < 0, b < 0));

#if FIXED_POINT
  PUT(fraction_of(as_shorts(a), as_shorts(b) | (short)1));
  PUT(dot_pairs(as_shorts(a), as_shorts(b) | (short)1));
  PUT(narrow_words(a >> 15, b >> 14));
  PUT(narrow_shorts(as_shorts(a) >> 6, as_shorts(b) >> 7));
  PUT(shuffle_bytes(as_bytev(a), as_bytev(b & (int)0x8f8f8f8f)));
  PUT(load_widened(in + 3));
  STORING(1, store_narrowed(out + row * out_stride, as_shorts(a)));
  UNROLLED(more, 3) {
    bytev parts[4] = {0};
    load_interleaved(in + 1, 2 + more, parts);
    UNROLLED(i, 4) PUT(parts[i]);
    STORING(4, store_interleaved(out + row * out_stride, 2 + more, parts));
  }
#endif
}
