// Moves samples between a format that other kernels cannot work on, and its plain twin.
//
// The host defines PACKED_FORMAT and PLAIN_FORMAT; WORD_BYTES, WORD_SAMPLES and FIELDS, which are
// those of xcore/frames/words.hpp; and GROUP, the pixels that end on a word. The plain frame is
// aligned, and its rows have room for a last whole group.
#include "kit/pixel.h"

typedef struct {
  int at, bits, low_at, low_bits;
} BitField;

/// Packed bytes are loaded and stored in cells, the largest integers that a word is made of.
#if WORD_BYTES % 4 == 0
typedef uint ALIGNMENT Cell;
#elif WORD_BYTES == 2
typedef ushort ALIGNMENT Cell;
#else
typedef uchar Cell;
#endif
#define CELL_BYTES ((int)sizeof(Cell))
#define CELL_BITS (8 * CELL_BYTES)
#define MOST_CELLS 8

/// The packed format has half the plain one's chroma.
#define QUARTERED (PACKED_FORMAT.sub_x == 2)

/// A component's samples in a group.
INLINE int count_of(Format f, int c) { return is_chroma(c) ? GROUP >> f.sub_x : GROUP; }

/// The bits of a component's sample i, counted from the start of the group.
INLINE BitField field_of(int c, int i) {
  const BitField fields[] = FIELDS;
  const int n = i * step_of(PACKED_FORMAT, c) + offset_of(PACKED_FORMAT, c);
  const BitField field = fields[n % WORD_SAMPLES];
  const int word = n / WORD_SAMPLES * 8 * WORD_BYTES;
  return (BitField){word + field.at, field.bits, word + field.low_at, field.low_bits};
}

INLINE uint top_of(BitField field) { return (1u << (field.bits + field.low_bits)) - 1; }

/// Bits may run over into a second cell.
INLINE uint get_bits(const uint* cells, int at, int bits) {
  const int cell = at / CELL_BITS, shift = at % CELL_BITS;
  uint value = cells[cell] >> shift;
  if (shift + bits > CELL_BITS) value |= cells[cell + 1] << (CELL_BITS - shift);
  return value & ((1u << bits) - 1);
}

INLINE void put_bits(uint* cells, int at, int bits, uint value) {
  const int cell = at / CELL_BITS, shift = at % CELL_BITS;
  value &= (1u << bits) - 1;
  cells[cell] |= value << shift;
  if (shift + bits > CELL_BITS) cells[cell + 1] |= value >> (CELL_BITS - shift);
}

/// `room` is the bytes up to the end of the row.
INLINE uint load_cell(global const uchar* p, int room) {
  if (CLANG_VECTORS && room >= CELL_BYTES) return *(global const Cell*)p;
  uint cell = 0;
  UNROLLED(b, CELL_BYTES) cell |= b < room ? (uint)p[b] << 8 * b : 0;
  return cell;
}

INLINE void store_cell(global uchar* p, int room, uint cell) {
  if (CLANG_VECTORS && room >= CELL_BYTES) {
    *(global Cell*)p = cell;
    return;
  }
  UNROLLED(b, CELL_BYTES)
    if (b < room) p[b] = cell >> 8 * b;
}

INLINE uint load_plain(Frame plain, int c, int x, int y) {
  const int i = x * step_of(PLAIN_FORMAT, c) + offset_of(PLAIN_FORMAT, c);
  global const uchar* line = row(plain, c, y);
  return PLAIN_FORMAT.sample == U8 ? line[i]
                                   : ((global const ushort*)line)[i] >> PLAIN_FORMAT.shift;
}

INLINE void store_plain(Frame plain, int c, int x, int y, uint code) {
  const int i = x * step_of(PLAIN_FORMAT, c) + offset_of(PLAIN_FORMAT, c);
  global uchar* line = row(plain, c, y);
  if (PLAIN_FORMAT.sample == U8) {
    line[i] = code;
  } else {
    ((global ushort*)line)[i] = code << PLAIN_FORMAT.shift;
  }
}

/// Interpolates two chroma samples from sample x, in such a way that halved_chroma() undoes it.
INLINE void double_chroma(Frame packed, Frame plain, int c, int x, int y) {
  const int own = nearest_bits(packed, c, x, y), right = nearest_bits(packed, c, x + 1, y);
  int first = own, second = (own + right + 1) / 2;
  if (!COSITED && 2 * x + 1 < plain.chroma_width) {
    const int room = MIN(own, 255 - own);
    const int slope =
        clampi((right - (int)nearest_bits(packed, c, x - 1, y) + 4) >> 3, -room, room);
    first = own - slope, second = own + slope;
  }
  store_plain(plain, c, 2 * x, y, first);
  store_plain(plain, c, 2 * x + 1, y, second);
}

/// The mean of a pair, or for co-sited chroma the low-pass filter of the 5/3 wavelet.
INLINE uint halved_chroma(Frame plain, int c, int x, int y) {
  int v[5];
  UNROLLED(i, 5) v[i] = nearest_bits(plain, c, 2 * x + i - 2, y);
  if (!COSITED) return (v[2] + v[3] + 1) / 2;
  return clampi((6 * v[2] + 2 * (v[1] + v[3]) - v[0] - v[4] + 4) >> 3, 0, 255);
}

#define EACH_SAMPLE(c, i, plane)                                      \
  UNROLLED(c, 4)                                                      \
    if (has(PACKED_FORMAT, c) && plane_of(PACKED_FORMAT, c) == plane) \
      UNROLLED_UP_TO(i, GROUP, count_of(PACKED_FORMAT, c))

INLINE void unpack_group(Frame packed, Frame plain, int plane, int group, int y, int bytes,
                         int room) {
  global const uchar* p = plane_row(packed, plane, y) + group * bytes;
  uint cells[MOST_CELLS] = {0};
  UNROLLED_UP_TO(k, MOST_CELLS, bytes / CELL_BYTES)
    cells[k] = load_cell(p + k * CELL_BYTES, room - k * CELL_BYTES);
  EACH_SAMPLE(c, i, plane) {
    const BitField field = field_of(c, i);
    uint code = get_bits(cells, field.at, field.bits) << field.low_bits |
                get_bits(cells, field.low_at, field.low_bits);
    const uint top = top_of(field);
    if (top != PLAIN_FORMAT.top) code = (code * PLAIN_FORMAT.top + top / 2) / top;
    if (QUARTERED && is_chroma(c)) {
      double_chroma(packed, plain, c, group, y);
    } else {
      store_plain(plain, c, group * count_of(PLAIN_FORMAT, c) + i, y, code);
    }
  }
}

/// Rounds a code to a field with fewer bits.
INLINE uint narrowed(uint code, uint top, int c, int x, int y) {
  uint rounding = PLAIN_FORMAT.top / 2;
  if (DITHERS && c != ALPHA) rounding = (int)((dither((intv)x, y).s0 + 0.5f) * PLAIN_FORMAT.top);
  return (code * top + rounding) / PLAIN_FORMAT.top;
}

INLINE void pack_group(Frame packed, Frame plain, int plane, int group, int y, int bytes,
                       int room) {
  uint cells[MOST_CELLS] = {0};
  EACH_SAMPLE(c, i, plane) {
    const BitField field = field_of(c, i);
    const int x = group * count_of(PLAIN_FORMAT, c) + i;
    uint code =
        QUARTERED && is_chroma(c) ? halved_chroma(plain, c, group, y) : load_plain(plain, c, x, y);
    if (top_of(field) != PLAIN_FORMAT.top) code = narrowed(code, top_of(field), c, x, y);
    put_bits(cells, field.at, field.bits, code >> field.low_bits);
    put_bits(cells, field.low_at, field.low_bits, code);
  }
  global uchar* p = plane_row(packed, plane, y) + group * bytes;
  UNROLLED_UP_TO(k, MOST_CELLS, bytes / CELL_BYTES)
    store_cell(p + k * CELL_BYTES, room - k * CELL_BYTES, cells[k]);
}

#if PACKS
#define move_group pack_group
#else
#define move_group unpack_group
#endif

/// Moves this work-item's part of a row of the plane that begins with component c.
INLINE void move_row(Frame packed, Frame plain, int c, int row_bytes) {
  const int plane = plane_of(PACKED_FORMAT, c), y = get_global_id(1);
  if (c > 0 && (!has(PACKED_FORMAT, c) || plane == plane_of(PACKED_FORMAT, c - 1))) return;
  if (y >= rows(packed, c)) return;
  const int bytes =
      count_of(PACKED_FORMAT, c) * step_of(PACKED_FORMAT, c) / WORD_SAMPLES * WORD_BYTES;
  const int whole = row_bytes / bytes, end = end_column(1, (row_bytes + bytes - 1) / bytes);
  int group = first_column(1);
  for (; group < MIN(whole, end); ++group) move_group(packed, plain, plane, group, y, bytes, bytes);
  if (group < end) move_group(packed, plain, plane, group, y, bytes, row_bytes - group * bytes);
}

/// `row_bytes` has the length of a packed row for each component's plane.
SHAPED_KERNEL void repack(int4 row_bytes, INPUT(in), OUTPUT(out)) {
  const Frame in = FRAME(in, (PACKS ? PLAIN_FORMAT : PACKED_FORMAT));
  const Frame out = FRAME(out, (PACKS ? PACKED_FORMAT : PLAIN_FORMAT));
  REPEATED(c, 3, move_row(PACKS ? out : in, PACKS ? in : out, c, LANE(int, row_bytes, c)));
}
