// Convolution with a kernel that reaches REACH columns and REACH_Y rows to either side.
//
// The same program serves separable and other kernels, so that new coefficients compile nothing.
#include "plane.h"

#define WIDTH (2 * REACH + 1)
#define SMALL_REACH 3

/// Shared with convolution.cpp.
typedef struct {
  int separable;
  int reach;           // With VARIABLE_REACH: the weights further out than this are zero.
  float centre;        // A separable kernel adds this much of the sample itself.
  float bias[2];       // For luma or RGB, and for chroma.
  float weights[225];  // Rows of WIDTH, or if separable a row, and from 15 on a column.
} Weights;

struct Job {
  constant Weights* weights;
  /// For a separable kernel: each row's span, filtered downwards. A CPU carries it along the row.
  floatv columns[BLOCK_ROWS][MOST_SPAN_RUNS];
};

DEFINE_NEIGHBOURS(mixed_neighbours, floatv, float)

INLINE floatv neighbours(Plane plane, const floatv* span, int dx) {
  if (is_packed_422()) return mixed_neighbours(plane, span, dx);
  const int at = HALO(plane) * LANES + dx * spacing(plane);
  return at % LANES == 0 ? span[at / LANES]
                         : slide(span[at / LANES], span[at / LANES + 1], at % LANES);
}

INLINE floatv value_of(Run run) { return decode(FORMAT, CONVERT(uint, run)); }

/// Adds a row of samples, weighted, to `sum`.
INLINE floatv add_row(floatv sum, Plane plane, const floatv* values, constant float* weights,
                      int reach) {
  sum += weights[REACH] * values[HALO(plane)];
  UNROLLED(i, REACH) {
    if (i >= reach) continue;
    sum += weights[REACH - 1 - i] * neighbours(plane, values, -1 - i);
    sum += weights[REACH + 1 + i] * neighbours(plane, values, 1 + i);
  }
  return sum;
}

/// Runs `step` for the input rows i that a block needs. A small reach is unrolled whole. A large
/// one would take too long to compile.
#define FOR_EACH_INPUT_ROW(i, reach, small, step)                                   \
  if ((reach) <= (small)) {                                                         \
    UNROLLED_UP_TO(n, BLOCK_ROWS + 2 * (small), BLOCK_ROWS + 2 * (reach)) {         \
      const int i = n - (reach);                                                    \
      step;                                                                         \
    }                                                                               \
  } else {                                                                          \
    _Pragma("nounroll") for (int i = -(reach); i < BLOCK_ROWS + (reach); ++i) step; \
  }

/// Adds a run of input row i to the end of the columns that it counts for.
INLINE void add_to_columns(Job* job, Plane plane, int reach, int i, Run run) {
  UNROLLED(r, BLOCK_ROWS) {
    if (i - r < -reach || i - r > reach) continue;
    job->columns[r][2 * HALO(plane)] += job->weights->weights[15 + REACH_Y + i - r] * value_of(run);
  }
}

/// Moves the columns on by a run, and filters the new one, at x, if it is `wanted`.
INLINE void advance_columns(Job* job, Plane plane, int reach, int x, int y, bool wanted) {
  UNROLLED(r, BLOCK_ROWS) {
    UNROLLED_UP_TO(k, MOST_SPAN_RUNS - 1, 2 * HALO(plane))
      job->columns[r][k] = job->columns[r][k + 1];
    job->columns[r][2 * HALO(plane)] = -0.0f;
  }
  if (!wanted) return;
  if (plane.is_interior || (reach <= SMALL_REACH && are_inside(plane, x, x))) {
    FOR_EACH_INPUT_ROW(i, reach, SMALL_REACH,
                       add_to_columns(job, plane, reach, i, load_run(plane, x, y + i, true)))
  } else {
    const bool inside = reach > SMALL_REACH && are_inside(plane, x, x);
    FOR_EACH_INPUT_ROW(i, reach, -1,
                       add_to_columns(job, plane, reach, i, load_run(plane, x, y + i, inside)))
  }
}

/// `reach` is a constant.
INLINE void add_separable(Job* job, int2 reach, Plane plane, int x, int y, floatv* sums) {
  const int halo = HALO(plane), used = (reach.x * widest_spacing(plane) + RUN - 1) / RUN;
  plane.reach = reach.x;
#define ADVANCE(k) \
  advance_columns(job, plane, reach.y, x + (k)*RUN, y, (k) >= -used && (SERIAL || (k) <= used))
  if (SERIAL && plane.is_interior) {
    ADVANCE(halo);
  } else if (plane.is_interior && reach.y <= SMALL_REACH) {
    UNROLLED_UP_TO(k, MOST_SPAN_RUNS, 2 * halo + 1) ADVANCE(k - halo);
  } else {
    _Pragma("nounroll") for (int k = SERIAL && x > 0 ? halo : -halo; k <= halo; ++k) ADVANCE(k);
  }
  constant Weights* w = job->weights;
  UNROLLED(r, BLOCK_ROWS) sums[r] = add_row(sums[r], plane, job->columns[r], w->weights, reach.x);
  if (w->centre == 0) return;
  UNROLLED(r, BLOCK_ROWS)
    sums[r] += w->centre * value_of(load_run(plane, x, y + r, are_inside(plane, x, x)));
}

/// Adds input row i to the sums that it counts for, by a kernel that is not separable.
INLINE void add_input_row(constant Weights* w, Plane plane, int x, int y, int i, floatv* sums) {
  Run span[MOST_SPAN_RUNS];
  floatv values[MOST_SPAN_RUNS];
  load_span(plane, x, y + i, span);
  UNROLLED_UP_TO(k, MOST_SPAN_RUNS, 2 * HALO(plane) + 1) values[k] = value_of(span[k]);
  UNROLLED(r, BLOCK_ROWS) {
    if (i - r < -REACH_Y || i - r > REACH_Y) continue;
    sums[r] = add_row(sums[r], plane, values, w->weights + (REACH_Y + i - r) * WIDTH, REACH);
  }
}

INLINE void filter_block(Job* job, Plane plane, int x, int y) {
  constant Weights* w = job->weights;
  floatv bias;
  UNROLLED(i, LANES) LANE(float, bias, i) = w->bias[plane.chroma || is_packed_chroma(i)];
  floatv sums[BLOCK_ROWS];
  UNROLLED(r, BLOCK_ROWS) sums[r] = bias;
  if (VARIABLE_REACH && w->reach <= SMALL_REACH) {
    add_separable(job, SMALL_REACH, plane, x, y, sums);
  } else if (VARIABLE_REACH || w->separable) {
    add_separable(job, (int2)(REACH, REACH_Y), plane, x, y, sums);
  } else {
    FOR_EACH_INPUT_ROW(i, REACH_Y, 2, add_input_row(w, plane, x, y, i, sums))
  }
  UNROLLED(r, BLOCK_ROWS) store_run(plane, x, y + r, CONVERT(SAMPLE, encode(FORMAT, sums[r])));
}

SHAPED_KERNEL void convolve(constant Weights* restrict weights, INPUT(in), OUTPUT(out)) {
  Job job = {weights};
  filter_planes(&job, IMAGE(in, FORMAT), IMAGE(out, FORMAT));
}
