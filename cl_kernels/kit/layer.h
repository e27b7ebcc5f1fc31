// Layers: the planes of plain samples in which an operation keeps pictures between its kernels.
//
// The host's `Layers` defines COMPONENTS, SUB_X, SUB_Y and FLOAT_LAYERS, and fills the table of
// layouts. Stores repeat the ends of each row into its padding, so loads need no branches.
#include "kit/lanes.h"
#include "kit/layer_layout.h"

#if FLOAT_LAYERS
#define Sample float
#else
#define Sample short
#endif

#define READS(type) global const type* restrict
#define WRITES(type) global type* restrict

typedef struct {
  global Sample* buffer;
  int start, pitch, width, height;
} Layer;

/// Grid 0 has buffers of its own, and a pyramid's buffer holds all other grids.
INLINE Layer open_layer(global const Sample* buffer, global const Layout* layouts, int grid,
                        int c) {
  const int4 layout = ((global const int4*)layouts)[3 * grid + c];
  return (Layer){(global Sample*)buffer, layout.s0, layout.s1, layout.s2, layout.s3};
}

/// How many times fewer columns and rows a component has than luma, as powers of two.
INLINE int2 subsampling(int c) { return c > 0 ? (int2)(SUB_X, SUB_Y) : 0; }

/// For a row that exists. A GPU is much faster with one unsigned index than with a chain of
/// pointers, and a CPU with the chain, whose first links are the same for a whole row.
INLINE global Sample* address_of(Layer layer, int x, int y) {
  if (SERIAL) return layer.buffer + (layer.start + y * layer.pitch) + x;
  return layer.buffer + (uint)(y * layer.pitch + (layer.start + x));
}

/// Sample x of row y, or of the nearest row that exists.
INLINE global const Sample* sample_at(Layer layer, int x, int y) {
  return address_of(layer, x, MAX(MIN(y, layer.height - 1), 0));
}

/// A column from which LANES samples can be loaded, and are what x would give with endless padding.
INLINE int loadable(Layer layer, int x) { return clampi(x, -PADDING_SAMPLES, layer.width); }

/// Asks for the samples at (x, y), which a CPU does not foresee when it works in tiles.
INLINE void fetch_ahead(Layer layer, int x, int y) {
  if (SERIAL) fetch_soon((global const uchar*)address_of(layer, x, y));
}

/// LANES samples. A kernel without SCALAR_ITEMS must keep to multiples of LANES.
INLINE floatv load_samples(global const Sample* p) {
#if SERIAL && !CLANG_VECTORS
  return CONVERT(float, WIDE(vload)(0, p));
#elif FLOAT_LAYERS
  return AT(global const, floatv, p);
#else
  return low_halves(CONVERT(int, AT(global const, ushortv, p)));
#endif
}
INLINE floatv load_at(Layer layer, int x, int y) { return load_samples(sample_at(layer, x, y)); }

/// Two neighbouring samples in each lane.
typedef struct {
  floatv at[2];
} Twins;

/// LANES pairs of samples, from an even column on.
INLINE Twins load_twins(global const Sample* p) {
#if FLOAT_LAYERS || (SERIAL && !CLANG_VECTORS)
  const floatv low = load_samples(p), high = load_samples(p + LANES);
#if LANES == 1
  return (Twins){{low, high}};
#else
  return (Twins){{(floatv)(low.even, high.even), (floatv)(low.odd, high.odd)}};
#endif
#else
  const intv words = AT(global const, intv, p);
  return (Twins){{low_halves(words), high_halves(words)}};
#endif
}

/// Each lane's sample in the column `offset` from its pair's first. `offset` is a constant.
INLINE floatv load_beside(global const Sample* p, int offset) {
  return load_twins(p + (offset & -2)).at[offset & 1];
}

/// What lies at (x, y) on a grid that is `finer` than the layer's by -1, 0 or 1 halvings each way.
/// x is a multiple of LANES.
INLINE floatv load_regridded(Layer layer, int x, int y, int2 finer) {
  global const Sample* p = sample_at(layer, 2 * x >> (1 + finer.x), 2 * y >> (1 + finer.y));
#if LANES == 1
  return load_samples(p);
#else
  if (finer.x < 0) return load_twins(p).at[0];
  floatv v = load_samples(p);
  if (finer.x > 0) v.odd = v.lo, v.even = v.odd;
  return v;
#endif
}

/// Rounds and clips to 16 bits. The higher bits are undefined.
INLINE uintv to_short_bits(floatv v) {
  return as_uintv(clampv(ROUNDS_TO_NEAREST ? v : v + 0.5f, -32768, 32767) + WHOLE_PART_SHIFT);
}

/// Fills the padding of row y, if the `count` samples from x on include one of its ends.
INLINE void pad_row(Layer layer, int x, int y, int count) {
  typedef GLUE(Sample, 16) Padding;
  if (x != 0 && x + count < layer.width) return;
  global Sample* row = address_of(layer, 0, y);
  if (x == 0) *(global Padding*)(row - PADDING_SAMPLES) = row[0];
  if (x + count >= layer.width) vstore16((Padding)row[layer.width - 1], 0, row + layer.width);
}

/// x is a multiple of LANES, and (x, y) lies within the layer.
INLINE void store_samples(Layer layer, int x, int y, floatv v) {
#if FLOAT_LAYERS
  AT(global, floatv, address_of(layer, x, y)) = v;
#else
  AT(global, ushortv, address_of(layer, x, y)) = CONVERT(ushort, to_short_bits(v));
#endif
  pad_row(layer, x, y, LANES);
}

/// The same for pairs of samples, so x is a multiple of 2 * LANES.
INLINE void store_twins(Layer layer, int x, int y, Twins v) {
  global Sample* p = address_of(layer, x, y);
#if FLOAT_LAYERS
  floatv halves[2];
  UNROLLED(i, 2 * LANES)
    LANE(float, halves[i / LANES], i % LANES) = LANE(float, v.at[i % 2], i / 2);
  UNROLLED(i, 2) AT(global, floatv, p + i * LANES) = halves[i];
#else
  AT(global, uintv, p) = (to_short_bits(v.at[0]) & 0xffffu) | to_short_bits(v.at[1]) << 16;
#endif
  pad_row(layer, x, y, 2 * LANES);
}

/// A tile's component and its first sample.
typedef struct {
  int c, x, y;
} Place;

INLINE Place find_tile(Tiling tiling, int index) {
  const int after_luma = index - tiling.luma_tiles;
  const int c = COMPONENTS == 1 ? 0 : (after_luma >= 0) + (after_luma >= tiling.chroma_tiles);
  const uint own = c == 0 ? index : after_luma - (c - 1) * tiling.chroma_tiles;
  const int luma_across = tiling.luma_across, chroma_across = tiling.chroma_across;
  const uint across = c == 0 ? luma_across : chroma_across;
  return (Place){c, own % across * tiling.width, own / across * tiling.height};
}
