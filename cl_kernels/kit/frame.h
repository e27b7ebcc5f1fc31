// A frame as kernels see it, and its single samples.
//
// A Format is a compile-time constant, so every branch on it folds away. Samples are floats that
// hold code values: 0 to 255, 0 to 1023 and so on, or what a floating-point format stores.
#include "kit/frame_layout.h"
#include "kit/shuffles.h"

/// Where samples only change places, the floats may hold their bits instead.
#ifndef VERBATIM
#define VERBATIM 0
#endif

enum { U8, U16, F16, F32 };
enum { NO_ALPHA, PADDING, STRAIGHT_ALPHA };
enum { ALPHA = 3 };

/// A row of the format table. `planes`, `offsets` and `steps` have four bits for each component.
typedef struct {
  int sample, shift, top, colours, alpha, sub_x, sub_y, planes, offsets, steps;
} Format;

typedef struct {
  Format format;
  global uchar *plane0, *plane1, *plane2, *plane3;
  int stride0, stride1, stride2, stride3;
  int width, height, chroma_width, chroma_height;
} Frame;

/// Declares a kernel's arguments for one frame, and gathers them into a Frame. They take 72
/// bytes with no padding, of the 256 that an embedded device allows.
#define FRAME_ARGUMENTS(name, qualifier)                                                  \
  global qualifier uchar *restrict name##0, global qualifier uchar *restrict name##1,     \
      global qualifier uchar *restrict name##2, global qualifier uchar *restrict name##3, \
      FrameLayout name##_layout
#define INPUT(name) FRAME_ARGUMENTS(name, const)
#define OUTPUT(name) FRAME_ARGUMENTS(name, )
#define FRAME(name, format)                                                                  \
  make_frame(format, (global uchar*)name##0, (global uchar*)name##1, (global uchar*)name##2, \
             (global uchar*)name##3, name##_layout)

INLINE Frame make_frame(Format format, global uchar* a, global uchar* b, global uchar* c,
                        global uchar* d, FrameLayout l) {
  // clang-format off
  return (Frame){format, a + l.offsets[0], b + l.offsets[1], c + l.offsets[2], d + l.offsets[3],
                 l.strides[0], l.strides[1], l.strides[2], l.strides[3],
                 l.width, l.height, l.chroma_width, l.chroma_height};
  // clang-format on
}

INLINE bool is_chroma(int c) { return c == 1 || c == 2; }
INLINE bool is_float(Format f) { return f.sample == F16 || f.sample == F32; }
/// Whether component c holds data, and whether it takes up room.
INLINE bool has(Format f, int c) { return c == ALPHA ? f.alpha == STRAIGHT_ALPHA : c < f.colours; }
INLINE bool stores(Format f, int c) { return c == ALPHA ? f.alpha != NO_ALPHA : c < f.colours; }
INLINE bool is_halved(Format f, int c) { return is_chroma(c) && f.sub_x; }
INLINE int plane_of(Format f, int c) { return f.planes >> 4 * c & 15; }
/// Whether a plane holds alpha and nothing else.
INLINE bool is_alpha_plane(Format f, int plane) { return plane > 0 && plane == plane_of(f, ALPHA); }
INLINE int step_of(Format f, int c) { return f.steps >> 4 * c & 15; }
INLINE int offset_of(Format f, int c) { return f.offsets >> 4 * c & 15; }
INLINE int sample_bytes(Format f) { return f.sample == U8 ? 1 : f.sample == F32 ? 4 : 2; }
/// The bytes from one sample of a component to the next.
INLINE int unit_bytes(Format f, int c) { return step_of(f, c) * sample_bytes(f); }
INLINE int offset_bytes(Format f, int c) { return offset_of(f, c) * sample_bytes(f); }

INLINE int columns(Frame frame, int c) {
  return is_halved(frame.format, c) ? frame.chroma_width : frame.width;
}
INLINE int rows(Frame frame, int c) {
  return is_halved(frame.format, c) ? frame.chroma_height : frame.height;
}
INLINE int nearest_row(Frame frame, int c, int y) { return clampi(y, 0, rows(frame, c) - 1); }
INLINE int stride(Frame frame, int plane) {
  return plane == 0   ? frame.stride0
         : plane == 1 ? frame.stride1
         : plane == 2 ? frame.stride2
                      : frame.stride3;
}
INLINE global uchar* plane_row(Frame frame, int plane, int y) {
  global uchar* first = plane == 0   ? frame.plane0
                        : plane == 1 ? frame.plane1
                        : plane == 2 ? frame.plane2
                                     : frame.plane3;
  return first + (size_t)(uint)y * (uint)stride(frame, plane);
}
INLINE global uchar* row(Frame frame, int c, int y) {
  return plane_row(frame, plane_of(frame.format, c), y);
}

/// Whether every row begins on a multiple of what is read of it at once: a block, or a sample.
INLINE bool rows_are_aligned(Frame frame, bool for_blocks) {
  const Format f = frame.format;
  uint misaligned = 0;
  UNROLLED(c, 4) {
    const int bytes = (is_halved(f, c) ? LANES : 2 * LANES) * unit_bytes(f, c);
    const uint alignment = !for_blocks      ? sample_bytes(f)
                           : bytes % 3 == 0 ? LANES
                                            : MIN(bytes, 4 * LANES);
    if (has(f, c)) {
      misaligned |=
          ((uint)(size_t)row(frame, c, 0) | stride(frame, plane_of(f, c))) & (alignment - 1);
    }
  }
  return CLANG_VECTORS || misaligned == 0;
}
INLINE bool is_aligned(Frame frame) { return rows_are_aligned(frame, true); }

/// The bits of sample number i of a row. It goes by bytes, so any alignment will do.
INLINE uint sample_bits(Format f, global const uchar* row, int i) {
  global const uchar* p = row + i * sample_bytes(f);
  if (f.sample == U8) return p[0];
  return f.sample == F32 ? p[0] | p[1] << 8 | p[2] << 16 | (uint)p[3] << 24 : p[0] | p[1] << 8;
}

INLINE void put_sample_bits(Format f, global uchar* row, int i, uint bits) {
  UNROLLED(b, 4)
    if (b < sample_bytes(f)) row[i * sample_bytes(f) + b] = bits >> 8 * b;
}

/// The values of the samples in the low bits of each lane. Higher bits are ignored.
INLINE floatv decode(Format f, uintv bits) {
  if (f.sample == F32) return as_floatv(bits);
  if (VERBATIM) return as_floatv(bits >> f.shift & (uint)f.top);
  if (f.sample == F16) {
    const ushortv halves = CONVERT(ushort, bits);
    return WIDE(vload_half)(0, (private const half*)&halves);
  }
  return code_to_float(bits >> f.shift & (uint)f.top);
}

/// Rounds and clips to what the format can hold.
INLINE uintv encode(Format f, floatv v) {
  if (f.sample == F32 || VERBATIM) return as_uintv(v) << f.shift;
  if (f.sample == F16) {
    ushortv halves;
    GLUE(WIDE(vstore_half), _rte)(v, 0, (private half*)&halves);
    return CONVERT(uint, halves);
  }
  return round_to_code(clampv(v, 0, f.top)) << f.shift;
}

/// The position that stands in for one outside 0 to count - 1: the nearest, or with MIRROR_EDGES
/// its mirror image, which has the same colour in a Bayer mosaic.
INLINE int within(int i, int count) {
#ifdef MIRROR_EDGES
  i = MAX(i, -i);
  i = MIN(i, 2 * (count - 1) - i);
  i = MAX(i, -i);
  if (i >= count) i &= 1;
#endif
  return clampi(i, 0, count - 1);
}

/// The bits of a component's sample in row y, at column x or the one that stands in for it.
INLINE uint nearest_bits(Frame frame, int c, int x, int y) {
  const int i =
      within(x, columns(frame, c)) * step_of(frame.format, c) + offset_of(frame.format, c);
  return sample_bits(frame.format, row(frame, c, y), i);
}

INLINE float load_one(Frame frame, int c, int x, int y) {
  const uint bits = nearest_bits(frame, c, x, y);
  if (frame.format.sample > U16 || !SERIAL) return decode(frame.format, bits).s0;
  return (int)(bits >> frame.format.shift & frame.format.top);
}
