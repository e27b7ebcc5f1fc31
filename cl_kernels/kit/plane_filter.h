// Neighbourhood filters that treat every component alike.
//
// A plane is one row of samples after another, whatever components it interleaves, so nothing is
// unpacked: a sample's neighbours simply lie a pixel's worth of samples away. A kernel defines
// `struct Arguments` and filter_block(), and calls filter_planes(). The host defines FORMAT,
// SAMPLE_BITS, HAS_CHROMA, LUMA_ONLY, REACH (the furthest neighbour to either side), BLOCK_ROWS and
// RUN (the samples in a vector).

// A run holds a whole pixel at the least.
#if LANES < 4
#undef LANES
#define LANES 4
#endif
#include "kit/frame.h"

#if SAMPLE_BITS == 8
#define SAMPLE uchar
#elif SAMPLE_BITS == 16
#define SAMPLE ushort
#else
#define SAMPLE uint
#endif

#if RUN > 16
typedef SAMPLE __attribute__((ext_vector_type(RUN))) Run;
#else
typedef GLUE(SAMPLE, RUN) Run;
#endif
typedef Run ALIGNMENT stored_Run;

typedef struct {
  global const uchar* in;
  global uchar* out;
  int in_stride, out_stride;
  int columns, rows;  // Of its first component.
  int first;          // That component: a constant, which stands for all planes laid out like this.
  int index;          // Among the frame's planes.
  bool chroma;        // Whether it is a chroma plane.
  int reach;          // A constant: REACH, unless the filter knows that less will do.
  bool is_interior;   // A constant promise that the block needs no checks, except for rows to read.
} PlanePair;

typedef struct Arguments Arguments;

/// Filters RUN samples from x on, in BLOCK_ROWS rows from y on.
INLINE void filter_block(Arguments* args, PlanePair plane, int x, int y);

INLINE bool is_packed_422(void) { return FORMAT.sub_x && plane_of(FORMAT, 1) == 0; }
/// Samples from a pixel to the next. Chroma in packed 4:2:2 has twice that.
INLINE int spacing(PlanePair plane) { return step_of(FORMAT, plane.first); }
INLINE int widest_spacing(PlanePair plane) { return is_packed_422() ? 4 : spacing(plane); }
INLINE int samples_in_row(PlanePair plane) {
  return is_packed_422() ? (plane.columns + 1) / 2 * 4 : plane.columns * spacing(plane);
}
INLINE bool is_packed_chroma(int i) { return is_packed_422() && (i & 1) != offset_of(FORMAT, 0); }

INLINE bool interleaves_alpha(void) {
  return FORMAT.alpha != NO_ALPHA && plane_of(FORMAT, ALPHA) == 0;
}

/// Whether a whole plane, or sample i of a row, is copied instead of filtered.
INLINE bool is_copied_plane(PlanePair plane) {
  return (LUMA_ONLY && plane.chroma) || is_alpha_plane(FORMAT, plane.index);
}
INLINE bool is_copied(int i) {
  return (interleaves_alpha() && (i & 3) == offset_of(FORMAT, ALPHA)) ||
         (LUMA_ONLY && is_packed_chroma(i));
}

/// The runs that a span has on each side of its middle one.
#define HALO(plane) (((plane).reach * widest_spacing(plane) + RUN - 1) / RUN)
#define MOST_SPAN_RUNS (2 * ((REACH * 4 + RUN - 1) / RUN) + 1)

/// The sample of the same component that is nearest to sample i, and within the row.
INLINE int nearest_sample(PlanePair plane, int i) {
  const bool halved = is_packed_chroma(i);
  const int step = halved ? 4 : spacing(plane);
  const int phase = (uint)(i + 12 * 1024) % step;
  return clampi(i, phase, ((halved ? (plane.columns + 1) / 2 : plane.columns) - 1) * step + phase);
}

INLINE bool holds_runs(global const uchar* first, int stride) {
  return CLANG_VECTORS || ((uint)(size_t)first | stride) % sizeof(Run) == 0;
}

/// A run that may stick out of the row, whose edge pixels repeat.
INLINE Run load_edge_run(PlanePair plane, global const uchar* line, int x) {
  Run run = 0;
#if !CLANG_VECTORS && RUN <= 16
  // It is whole, but not aligned.
  if (x >= 0 && x + RUN <= plane.columns * spacing(plane) && (size_t)line % sizeof(SAMPLE) == 0)
    return GLUE(vload, RUN)(0, (global const SAMPLE*)line + x);
#endif
#if SERIAL
  // No filter looks at the other samples.
  const int reach = plane.reach * widest_spacing(plane);
  const int end = MIN(samples_in_row(plane) + reach - x, RUN);
  const int whole = plane.columns * spacing(plane);
  int start = MAX(-reach - x, 0);
  if (CLANG_VECTORS && x >= RUN && x < whole) {
    // What lies within the row is the end of the row's last RUN samples.
    start = whole - x;
    const Run last[2] = {AT(global const, Run, line + (whole - RUN) * sizeof(SAMPLE))};
    run = AT(private const, Run, (private const SAMPLE*)last + RUN - start);
  }
  _Pragma("nounroll") for (int i = start; i < end; ++i)
#else
  UNROLLED(i, RUN)
#endif
  {
    LANE(SAMPLE, run, i) = sample_bits(FORMAT, line, nearest_sample(plane, x + i));
  }
  return run;
}

/// Whether the runs from `first` to `last` can be read whole.
INLINE bool are_inside(PlanePair plane, int first, int last) {
  return plane.is_interior || (first >= 0 && last + RUN <= plane.columns * spacing(plane) &&
                               holds_runs(plane.in, plane.in_stride));
}

/// On a GPU, an edge in a group of work-items holds them all up. So where a row is a whole number
/// of runs, and a run one of pixels, all blocks are interior and load_span() selects the edges.
INLINE bool selects_edges(PlanePair plane) { return !SERIAL && RUN % widest_spacing(plane) == 0; }

/// A run that is all the first pixel of `run`, or all its last.
INLINE Run repeat_pixel(PlanePair plane, Run run, bool last) {
  Run result;
  UNROLLED(i, RUN) {
    const int step = is_packed_chroma(i) ? 4 : spacing(plane);
    LANE(SAMPLE, result, i) = LANE(SAMPLE, run, (last ? RUN - step : 0) + i % step);
  }
  return result;
}

/// The run at x in the row nearest to y.
INLINE Run load_run(PlanePair plane, int x, int y, bool inside) {
  global const uchar* line = plane.in + (size_t)clampi(y, 0, plane.rows - 1) * plane.in_stride;
  if (inside) return AT(global const, Run, line + x * (int)sizeof(SAMPLE));
  return load_edge_run(plane, line, x);
}

#if RUN == LANES
INLINE floatv value_of(Run run) { return decode(FORMAT, CONVERT(uint, run)); }
#endif

/// The runs around x in the row nearest to y. The one at x is span[HALO(plane)].
INLINE void load_span(PlanePair plane, int x, int y, Run* span) {
  const int halo = HALO(plane);
  if (are_inside(plane, x - halo * RUN, x + halo * RUN)) {
    const bool selects = plane.is_interior && selects_edges(plane);
    UNROLLED_UP_TO(k, MOST_SPAN_RUNS, 2 * halo + 1) {
      const int at = x + (k - halo) * RUN, last = (samples_in_row(plane) - RUN) & -RUN;
      const int nearest = !selects || k == halo ? at : k < halo ? MAX(at, 0) : MIN(at, last);
      span[k] = load_run(plane, nearest, y, true);
      if (nearest != at) span[k] = repeat_pixel(plane, span[k], k > halo);
    }
    return;
  }
  UNROLLED_UP_TO(k, MOST_SPAN_RUNS, 2 * halo + 1) {
    const int at = x + (k - halo) * RUN;
    span[k] = load_run(plane, at, y, are_inside(plane, at, at));
  }
}

/// Defines `type name(plane, span, dx)`: each sample's neighbour dx pixels to the right.
#define DEFINE_NEIGHBOURS(name, type, element)                                                \
  INLINE type name(PlanePair plane, const type* span, int dx) {                               \
    type v;                                                                                   \
    UNROLLED(i, RUN) {                                                                        \
      const int at = HALO(plane) * RUN + i + dx * (is_packed_chroma(i) ? 4 : spacing(plane)); \
      type holder = span[at / RUN];                                                           \
      LANE(element, v, i) = LANE(element, holder, at % RUN);                                  \
    }                                                                                         \
    return v;                                                                                 \
  }

/// Stores a run of row y, if there is such a row. Copied samples come from the input.
INLINE void store_run(PlanePair plane, int x, int y, Run run) {
  if (!plane.is_interior && y >= plane.rows) return;
  if (interleaves_alpha() || (LUMA_ONLY && is_packed_422())) {
    const Run given = load_run(plane, x, y, are_inside(plane, x, x));
    UNROLLED(i, RUN)
      if (is_copied(i)) LANE(SAMPLE, run, i) = LANE(SAMPLE, given, i);
  }
  global uchar* line = plane.out + (size_t)y * plane.out_stride;
  if (plane.is_interior ||
      (x + RUN <= plane.columns * spacing(plane) && holds_runs(plane.out, plane.out_stride))) {
    AT(global, Run, line + x * sizeof(SAMPLE)) = run;
    return;
  }
  LANES_UP_TO(i, RUN, samples_in_row(plane) - x) {
    if (is_packed_422() && nearest_sample(plane, x + i) != x + i) continue;
    put_sample_bits(FORMAT, line, x + i, LANE(SAMPLE, run, i));
  }
}

INLINE void copy_rows(PlanePair plane, int y) {
  FOR_EACH_BLOCK(x, RUN, samples_in_row(plane)) {
    for (int r = 0; r < BLOCK_ROWS; ++r)
      store_run(plane, x, y + r, load_run(plane, x, y + r, are_inside(plane, x, x)));
  }
}

INLINE void filter_rows(Arguments* args, PlanePair plane, int y) {
  if (y >= plane.rows) return;
  if (is_copied_plane(plane)) return copy_rows(plane, y);
  const bool whole_runs = selects_edges(plane) && plane.columns * spacing(plane) % RUN == 0;
  const int margin = whole_runs ? 0 : HALO(plane) * RUN;
  const bool plain = holds_runs(plane.in, plane.in_stride) &&
                     holds_runs(plane.out, plane.out_stride) && y + BLOCK_ROWS <= plane.rows;
  const int end = end_column(RUN, samples_in_row(plane));
  const int interior_end = MIN(end, plane.columns * spacing(plane) - margin - RUN + 1);
  PlanePair interior = plane;
  interior.is_interior = true;
  for (int x = first_column(RUN); x < end;) {
    // Without a branch before each row's loads, they are all in flight together.
    if (plain && x >= margin && x < interior_end) {
      do {
        filter_block(args, interior, x, y);
        x += RUN;
      } while (SERIAL && x < interior_end);
    } else {
      // The mask changes nothing, but shows the compiler which component each lane has.
      filter_block(args, plane, x & -RUN, y);
      x += RUN;
    }
    if (!SERIAL) break;
  }
}

/// The planes that hold colour. One of alpha may follow them.
INLINE int colour_planes(void) {
  return MAX(MAX(plane_of(FORMAT, 0), plane_of(FORMAT, 1)), plane_of(FORMAT, 2)) + 1;
}

INLINE PlanePair open_plane(Frame in, Frame out, int p) {
  const int c = is_alpha_plane(FORMAT, p) ? ALPHA : p;
  return (PlanePair){.in = plane_row(in, p, 0),
                     .out = plane_row(out, p, 0),
                     .in_stride = stride(in, p),
                     .out_stride = stride(out, p),
                     .columns = columns(in, c),
                     .rows = rows(in, c),
                     .index = p,
                     .chroma = HAS_CHROMA && is_chroma(c),
                     .reach = REACH};
}

/// Compiles `statement` a second time for interleaved chroma, so that `first` is a constant in
/// each.
#define FOR_ITS_LAYOUT(plane, statement)          \
  if (colour_planes() == 2 && plane.index == 1) { \
    plane.first = 1;                              \
    statement;                                    \
  } else {                                        \
    statement;                                    \
  }

/// This work-item's plane and its first row there. The grid has the blocks of the first plane, and
/// below them those of the others.
INLINE PlanePair own_plane(Frame in, Frame out, int* top) {
  const int planes = colour_planes() + is_alpha_plane(FORMAT, colour_planes());
  const int first_rows = (in.height + BLOCK_ROWS - 1) / BLOCK_ROWS * BLOCK_ROWS;
  const int other_rows = (rows(in, 1) + BLOCK_ROWS - 1) / BLOCK_ROWS * BLOCK_ROWS;
  const int y = (int)get_global_id(1) * BLOCK_ROWS;
  int p = 0;
  UNROLLED(later, 3) p += later + 1 < planes && y >= first_rows + later * other_rows;
  *top = y - (p == 0 ? 0 : first_rows + (p - 1) * other_rows);
  return open_plane(in, out, p);
}

INLINE void filter_planes(Arguments* args, Frame in, Frame out, int reach) {
  int y;
  PlanePair plane = own_plane(in, out, &y);
  plane.reach = reach;
  FOR_ITS_LAYOUT(plane, filter_rows(args, plane, y))
}
