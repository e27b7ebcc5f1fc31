// The denoiser's working planes. The host defines COMPONENTS, SUB_X, SUB_Y and WORK_FLOAT.
//
// A buffer holds luma and then both chroma planes. Each row has PAD samples on either side that
// repeat its ends, so loads need no branches. denoise_stage.hpp sizes the buffers to match.
#include "lanes.h"

#define PAD 16

/// Values count in these fractions of an 8-bit code.
#define UNIT 128.0f

#if WORK_FLOAT
typedef float Work;
#define Workv floatv
#define stored_Workv stored_floatv
#else
typedef short Work;
#define Workv shortv
#define stored_Workv stored_shortv
#endif

#define READS(type) global const type* restrict
#define WRITES(type) global type* restrict

typedef struct {
  global uchar* first;
  int pitch, width, height;
} Layer;

/// Component c, in a buffer of `bytes` per sample whose luma is `size` halved `shift` times.
INLINE Layer open_layer(global const void* buffer, int bytes, int2 size, int shift, int c) {
  const int2 luma = (size + (1 << shift) - 1) >> shift;
  const int2 chroma = (luma + (int2)(SUB_X, SUB_Y)) >> (int2)(SUB_X, SUB_Y);
  const int luma_pitch = ((luma.x + PAD - 1) & -PAD) + 2 * PAD;
  const int chroma_pitch = ((chroma.x + PAD - 1) & -PAD) + 2 * PAD;
  const uint start = c == 0 ? 0 : luma_pitch * luma.y + (c - 1) * chroma_pitch * chroma.y;
  global uchar* first = (global uchar*)buffer + (size_t)(start + PAD) * bytes;
  return c == 0 ? (Layer){first, luma_pitch, luma.x, luma.y}
                : (Layer){first, chroma_pitch, chroma.x, chroma.y};
}
#define LAYER(buffer, size, shift, c) open_layer(buffer, sizeof(*(buffer)), size, shift, c)

/// The index of a vector's first sample. One wholly outside the plane moves into the padding.
INLINE int index_of(Layer layer, int x, int y) {
  const int line = kept_scalar(clampi(y, 0, layer.height - 1)) * layer.pitch;
  return kept_scalar(line + clampi(x, -LANES, (layer.width + LANES - 1) & -LANES));
}

/// Defines loads and stores for one type of sample:
/// - load_name at a multiple of LANES, and load_name_at anywhere;
/// - load_name_spread of every (1 << shift)th sample from x << shift on;
/// - store_name at a multiple of LANES within the plane, which also fills the padding.
#define DEFINE_ACCESS(name, type, narrow)                                                         \
  INLINE floatv load_##name(Layer layer, int x, int y) {                                          \
    return CONVERT(float,                                                                         \
                   AT(global const, type##v, (global type*)layer.first + index_of(layer, x, y))); \
  }                                                                                               \
  INLINE floatv load_##name##_at(Layer layer, int x, int y) {                                     \
    if (CLANG_VECTORS) return load_##name(layer, x, y);                                           \
    return CONVERT(float, WIDE(vload)(0, (global type*)layer.first + index_of(layer, x, y)));     \
  }                                                                                               \
  INLINE floatv load_##name##_evens(Layer layer, int x, int y) {                                  \
    return EVENS(floatv, load_##name(layer, 2 * x, y), load_##name(layer, 2 * x + LANES, y));     \
  }                                                                                               \
  INLINE floatv load_##name##_spread(Layer layer, int x, int y, int shift) {                      \
    if (shift == 0) return load_##name(layer, x, y);                                              \
    if (shift == 1) return load_##name##_evens(layer, x, y);                                      \
    if (shift == 2 && SERIAL) {                                                                   \
      return EVENS(floatv, load_##name##_evens(layer, 2 * x, y),                                  \
                   load_##name##_evens(layer, 2 * x + LANES, y));                                 \
    }                                                                                             \
    global const type* line = (global type*)layer.first + index_of(layer, 0, y);                  \
    floatv v = 0;                                                                                 \
    EACH_LANE(i) LANE(float, v, i) = line[clampi((x + i) * (1 << shift), 0, layer.width - 1)];    \
    return v;                                                                                     \
  }                                                                                               \
  INLINE void store_##name(Layer layer, int x, int y, floatv v) {                                 \
    global type* p = (global type*)layer.first + y * layer.pitch + x;                             \
    if (x == 0) AT(global, type##v, p - LANES) = narrow(v.s0);                                    \
    if (x + LANES >= layer.width) {                                                               \
      const float last = lane_at(v, layer.width - 1 - x);                                         \
      v = x + LANE_INDEX < layer.width ? v : last;                                                \
      AT(global, type##v, p + LANES) = narrow(last);                                              \
    }                                                                                             \
    AT(global, type##v, p) = narrow(v);                                                           \
  }

INLINE Workv to_work(floatv v) {
#if WORK_FLOAT
  return v;
#else
  return to_short(v);
#endif
}
INLINE ucharv to_share(floatv v) { return CONVERT(uchar, round_to_code(v)); }

DEFINE_ACCESS(work, Work, to_work)
/// A share is the history's noise variance over one frame's, from 0 to 255.
DEFINE_ACCESS(share, uchar, to_share)

/// At least LANES / 2 + 1 samples, from a multiple of LANES / 2 on.
INLINE floatv load_work_half(Layer layer, int x, int y) {
#if LANES == 4 && !WORK_FLOAT
  global const short* p = (global const short*)layer.first + index_of(layer, x, y);
  return convert_float4((short4)(*(global const short2*)p, p[2], 0));
#else
  return load_work_at(layer, x, y);
#endif
}

/// For kernels that walk down columns, and are at (x, y). A CPU fetches for its next columns, which
/// its own prefetcher does not foresee. A GPU has too few such threads to hide the next rows'
/// delay.
INLINE void fetch_ahead(Layer layer, int bytes, int x, int y) {
  if (SERIAL) fetch_soon(layer.first + (ptrdiff_t)(y * layer.pitch + x) * bytes + 128);
  if (!SERIAL) fetch_soon(layer.first + (size_t)(ptrdiff_t)index_of(layer, x, y + 2) * bytes);
}

/// Five neighbouring vectors of a row, or more: at[2] begins at x.
typedef struct {
  floatv at[7];
} Shifts;

INLINE Shifts shifts_of(floatv left, floatv middle, floatv right) {
  Shifts s;
  UNROLLED(i, 7) s.at[i] = i < 2 ? slide(left, middle, LANES + i - 2) : slide(middle, right, i - 2);
  return s;
}

INLINE Shifts load_shifts(Layer layer, int x, int y) {
  return shifts_of(load_work(layer, x - LANES, y), load_work(layer, x, y),
                   load_work(layer, x + LANES, y));
}

/// Takes one value from each row, and returns the sum of the last `count`. `partial` carries over.
INLINE floatv running_sum(floatv* partial, int count, floatv value) {
  const floatv sum = partial[0] + value;
  UNROLLED(i, 4)
    if (i < count - 1) partial[i] = i < count - 2 ? partial[i + 1] + value : value;
  return sum;
}

/// Finds the component of strip number `*strip`, when luma's strips of `rows` come first.
INLINE int component_of_strip(int* strip, int luma_height, int rows) {
  const int luma = (luma_height + rows - 1) / rows;
  const int chroma = (((luma_height + SUB_Y) >> SUB_Y) + rows - 1) / rows;
  const int c = (COMPONENTS > 1 && *strip >= luma) + (COMPONENTS > 1 && *strip >= luma + chroma);
  *strip -= c == 0 ? 0 : luma + (c - 1) * chroma;
  return c;
}
