// Makes one plane of a progressive frame from a field and its neighbours in time.
//
// Where nothing moves, a missing row is the mean of the fields before and after, which have it.
// Where much does, it is interpolated from the field's own rows, with a little of those fields'
// fine detail, as in Weston's three-field filter. Motion blends from the one to the other.
//
// Each lane has four samples that follow each other in memory, whatever components they are, and
// measures their motion together. The host defines IN_FORMAT and OUT_FORMAT.
#include "kit/pixel.h"

// These were fitted by least squares to ten clips, for the best mean PSNR.
#define OUTER_ROWS -0.12f   // The weight of the field's rows that lie three away,
#define FINE_DETAIL 0.055f  // and that of the other fields' vertical detail.
#define OWN_MOTION 1.0f     // A change in the field's own rows is the surer sign of motion.
#define DETAIL_BIAS 0.6f    // Vertical detail makes interpolation the worse guess,
#define EDGE_BIAS 0.5f      // and so does an edge between the field's rows.
#define NOISE_BIAS 90.0f    // Less motion than this, over four 8-bit samples, is mostly noise.

#define RUN (4 * LANES)

typedef struct {
  global uchar* first;
  uint stride;
} Rows;

/// `before` and `after` have the missing rows. `previous` and `next` have the field's own rows, a
/// frame earlier and later.
typedef struct {
  Rows previous, before, own, after, next, out;
  int samples, height;
} Fields;

/// Row y, or the nearest of the same field.
INLINE global uchar* field_row(Rows rows, int height, int y) {
  y = y < 0 ? y & 1 : y >= height ? height - 1 - ((y - height + 1) & 1) : y;
  return rows.first + (size_t)clampi(y, 0, height - 1) * rows.stride;
}

/// The four samples of each lane, from sample x of a row on.
INLINE Colour load_run(const Fields* f, Rows rows, int x, int y, Fit fit) {
  global const uchar* line = field_row(rows, f->height, y);
  const int size = sample_bytes(IN_FORMAT);
  Colour run;
  UNROLLED(k, 4) {
    uintv bits = 0;
    if (fit == AT_EDGE) {
      EACH_LANE(i)
        LANE(uint, bits, i) = sample_bits(IN_FORMAT, line, MIN(x + 4 * i + k, f->samples - 1));
    } else {
      bits = load_bits(line + x * size, 4 * size, k * size, fit);
    }
    run.c[k] = decode(IN_FORMAT, bits);
  }
  return run;
}

INLINE void store_run(const Fields* f, int x, int y, Colour run, Fit fit) {
  global uchar* line = field_row(f->out, f->height, y);
  if (fit == AT_EDGE) {
    UNROLLED(k, 4) {
      const uintv bits = encode(OUT_FORMAT, run.c[k]);
      LANES_UP_TO(i, LANES, (f->samples - x - k + 3) / 4)
        put_sample_bits(OUT_FORMAT, line, x + 4 * i + k, LANE(uint, bits, i));
    }
    return;
  }
  uintv words[4];
  encode_words(OUT_FORMAT, run.c, 4, words);
  store_units(line + x * sample_bytes(OUT_FORMAT), 4 * sample_bytes(OUT_FORMAT), words, fit);
}

/// The sum of the rows `distance` above and below.
INLINE Colour load_around(const Fields* f, Rows rows, int x, int y, int distance, Fit fit) {
  Colour sum;
  if (IN_FORMAT.sample == U8 && fit != AT_EDGE) {
    // Bytes are added two to a word, before they become floats.
    const uintv a = load_integers(field_row(rows, f->height, y - distance) + x, 4, fit),
                b = load_integers(field_row(rows, f->height, y + distance) + x, 4, fit);
    UNROLLED(k, 2) {
      const uintv both = (a >> 8 * k & 0xff00ffu) + (b >> 8 * k & 0xff00ffu);
      sum.c[k] = code_to_float(both & 0xffffu), sum.c[k + 2] = code_to_float(both >> 16);
    }
    return sum;
  }
  sum = load_run(f, rows, x, y - distance, fit);
  const Colour below = load_run(f, rows, x, y + distance, fit);
  UNROLLED(k, 4) sum.c[k] += below.c[k];
  return sum;
}

/// Makes a run of the missing row y, and copies one of the row that it is paired with.
INLINE void fill_run(const Fields* f, int x, int y, Fit fit) {
  const Colour above = load_run(f, f->own, x, y - 1, fit),
               below = load_run(f, f->own, x, y + 1, fit);
  if ((y ^ 1) < f->height) store_run(f, x, y ^ 1, y & 1 ? above : below, fit);
  if (y >= f->height) return;
  const Colour before = load_run(f, f->before, x, y, fit), after = load_run(f, f->after, x, y, fit);
  const Colour outer = load_around(f, f->own, x, y, 3, fit);
  const Colour previous = load_around(f, f->previous, x, y, 1, fit),
               next = load_around(f, f->next, x, y, 1, fit);
  const Colour around_before = load_around(f, f->before, x, y, 2, fit),
               around_after = load_around(f, f->after, x, y, 2, fit);

  // Sums of two samples stand for twice their mean.
  Colour woven, interpolated;
  floatv motion = 0, bias = NOISE_BIAS / 255 * IN_FORMAT.top;
  UNROLLED(k, 4) {
    const floatv inner = above.c[k] + below.c[k], both = before.c[k] + after.c[k];
    const floatv detail = both - 0.5f * (around_before.c[k] + around_after.c[k]);
    woven.c[k] = 0.5f * both;
    interpolated.c[k] = 0.5f * (1 - OUTER_ROWS) * inner + 0.5f * OUTER_ROWS * outer.c[k] +
                        0.5f * FINE_DETAIL * detail;
    motion += absv(before.c[k] - after.c[k]) +
              OWN_MOTION * (absv(previous.c[k] - inner) + absv(next.c[k] - inner));
    bias += DETAIL_BIAS * absv(detail) + EDGE_BIAS * absv(above.c[k] - below.c[k]);
  }
  const floatv share = quotient(motion * motion, motion * motion + bias * bias);
  UNROLLED(k, 4) woven.c[k] += share * (interpolated.c[k] - woven.c[k]);
  store_run(f, x, y, woven, fit);
}

#define PLANE(name) global const uchar *restrict name, uint2 name##_layout
#define ROWS(name) \
  (Rows) { (global uchar*)name + name##_layout.x, name##_layout.y }

/// `shape` has the samples in a row, the rows, and the first missing row. A work-item has two rows.
SHAPED_KERNEL void deinterlace(int4 shape, PLANE(previous), PLANE(before), PLANE(own), PLANE(after),
                               PLANE(next), global uchar* restrict out, uint2 out_layout) {
  const Fields f = {ROWS(previous), ROWS(before), ROWS(own), ROWS(after),
                    ROWS(next),     ROWS(out),    shape.x,   shape.y};
  const int y = 2 * get_global_id(1) + shape.z;
  if ((y & -2) >= f.height) return;
  const uint layouts = (uint)(size_t)f.previous.first | (uint)(size_t)f.own.first |
                       (uint)(size_t)f.next.first | (uint)(size_t)f.out.first | f.previous.stride |
                       f.own.stride | f.next.stride | f.out.stride;
  FOR_EACH_BLOCK(x, RUN, f.samples) {
    if (x + RUN <= f.samples && (CLANG_VECTORS || layouts % RUN == 0)) {
      fill_run(&f, x, y, ALIGNED);
    } else {
      fill_run(&f, x, y, CLANG_VECTORS || x + RUN > f.samples ? AT_EDGE : UNALIGNED);
    }
  }
}
