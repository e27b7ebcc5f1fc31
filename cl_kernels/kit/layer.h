// Layers: the planes of plain samples in which an operation keeps pictures between its kernels.
//
// The host's `Layers` defines COMPONENTS, SUB_X, SUB_Y and FLOAT_LAYERS, and fills the table of
// layouts. Stores repeat the ends of each row into its padding, so loads need no branches.
#include "kit/layout.h"
#include "lanes.h"

#if FLOAT_LAYERS
#define Sample float
#else
#define Sample short
#endif
typedef GLUE(Sample, 16) __attribute__((aligned(sizeof(Sample)))) Padding;

#define READS(type) global const type* restrict
#define WRITES(type) global type* restrict

typedef struct {
  global Sample* first;
  int pitch, width, height;
} Layer;

INLINE Layout layout_of(global const Layout* layouts, int grid, int c) {
  return layouts[3 * grid + c];
}

/// Grid 0 has buffers of its own, and a pyramid's buffer holds all other grids.
INLINE Layer open_layer(global const Sample* buffer, global const Layout* layouts, int grid, int c) {
  const Layout layout = layout_of(layouts, grid, c);
  return (Layer){(global Sample*)buffer + layout.start, layout.pitch, layout.width, layout.height};
}

/// How many times fewer columns and rows a component has than luma, as powers of two.
INLINE int2 subsampling(int c) { return c > 0 ? (int2)(SUB_X, SUB_Y) : 0; }

/// Row y, or the nearest one that exists.
INLINE global Sample* layer_row(Layer layer, int y) {
  return layer.first + clampi(y, 0, layer.height - 1) * layer.pitch;
}

/// A column from which LANES samples can be loaded, and are what x would give with endless padding.
INLINE int loadable(Layer layer, int x) { return clampi(x, -PADDING_SAMPLES, layer.width); }

/// Adding this to a float moves its whole part into its low bits.
#define WHOLE_PART_SHIFT 0x1.8p23f

/// For 16-bit values. NVIDIA's GPUs take eight times as long to convert those as to add.
INLINE floatv short_to_float(intv v) {
  return NVIDIA ? as_floatv(v + as_int(WHOLE_PART_SHIFT)) - WHOLE_PART_SHIFT : to_float(v);
}

/// LANES samples. A kernel without SCALAR_ITEMS must keep x a multiple of LANES.
INLINE floatv load_samples(Layer layer, int x, int y) {
  global const Sample* p = layer_row(layer, y) + x;
#if SERIAL && !CLANG_VECTORS
  return CONVERT(float, WIDE(vload)(0, p));
#elif FLOAT_LAYERS
  return AT(global const, floatv, p);
#else
  return short_to_float(CONVERT(int, AT(global const, shortv, p)));
#endif
}

/// Asks for the samples at (x, y), which a CPU does not foresee when it works in tiles.
INLINE void fetch_ahead(Layer layer, int x, int y) {
  if (SERIAL) fetch_soon((global const uchar*)(layer.first + y * layer.pitch + x));
}

/// Two neighbouring samples in each lane.
typedef struct {
  floatv at[2];
} Twins;

/// LANES pairs of samples, from pair x on.
INLINE Twins load_twins(Layer layer, int x, int y) {
#if FLOAT_LAYERS || (SERIAL && !CLANG_VECTORS)
  const floatv low = load_samples(layer, 2 * x, y), high = load_samples(layer, 2 * x + LANES, y);
#if LANES == 1
  return (Twins){{low, high}};
#else
  return (Twins){{(floatv)(low.even, high.even), (floatv)(low.odd, high.odd)}};
#endif
#else
  const intv words = AT(global const, intv, layer_row(layer, y) + 2 * x);
  return (Twins){{short_to_float(words << 16 >> 16), short_to_float(words >> 16)}};
#endif
}

/// What lies at x on a grid that is `finer` times halved less than the layer's: -1, 0 or 1. x is a
/// multiple of LANES.
INLINE floatv load_regridded(Layer layer, int x, int y, int finer) {
  if (finer < 0) return load_twins(layer, x, y).at[0];
  floatv v = load_samples(layer, x >> finer, y);
#if LANES > 1
  if (finer > 0) v.odd = v.lo, v.even = v.odd;
#endif
  return v;
}

/// Rounds and clips to 16 bits, which it leaves under other bits.
INLINE uintv to_short_bits(floatv v) {
  return as_uintv(clampv(ROUNDS_TO_NEAREST ? v : v + 0.5f, -32768, 32767) + WHOLE_PART_SHIFT);
}

/// Fills the padding of a row, if the `count` samples from x on include one of its ends.
INLINE void pad_row(Layer layer, global Sample* row, int x, int count) {
  if (x == 0) vstore16((Padding)row[0], 0, row - PADDING_SAMPLES);
  if (x + count >= layer.width) vstore16((Padding)row[layer.width - 1], 0, row + layer.width);
}

/// x is a multiple of LANES, and (x, y) lies within the layer.
INLINE void store_samples(Layer layer, int x, int y, floatv v) {
  global Sample* row = layer.first + y * layer.pitch;
#if FLOAT_LAYERS
  AT(global, floatv, row + x) = v;
#else
  AT(global, ushortv, row + x) = CONVERT(ushort, to_short_bits(v));
#endif
  pad_row(layer, row, x, LANES);
}

/// The same for pairs of samples, from pair x on.
INLINE void store_twins(Layer layer, int x, int y, Twins v) {
  global Sample* row = layer.first + y * layer.pitch;
#if FLOAT_LAYERS
  floatv halves[2];
  UNROLLED(i, 2 * LANES) LANE(float, halves[i / LANES], i % LANES) = LANE(float, v.at[i % 2], i / 2);
  UNROLLED(i, 2) AT(global, floatv, row + 2 * x + i * LANES) = halves[i];
#else
  AT(global, uintv, row + 2 * x) = (to_short_bits(v.at[0]) & 0xffffu) | to_short_bits(v.at[1]) << 16;
#endif
  pad_row(layer, row, 2 * x, 2 * LANES);
}

/// A tile's component and its first sample.
typedef struct {
  int c, x, y;
} Place;

/// Finds tile number `index`, when tiles of `size` cover each component of a grid in turn.
INLINE Place find_tile(global const Layout* layouts, int grid, int2 size, uint index) {
  Place place = {0};
  bool found = false;
  UNROLLED(c, COMPONENTS) {
    const Layout layout = layout_of(layouts, grid, c);
    const uint across = (uint)(layout.width + size.x - 1) / size.x;
    const uint count = across * ((uint)(layout.height + size.y - 1) / size.y);
    if (!found) place = (Place){c, index % across * size.x, index / across * size.y};
    found |= index < count;
    index -= count;
  }
  return place;
}
