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
};

DEFINE_NEIGHBOURS(mixed_neighbours, floatv, float)

INLINE floatv neighbours(Plane plane, const floatv* span, int dx) {
  if (is_packed_422()) return mixed_neighbours(plane, span, dx);
  const int at = HALO(plane) * LANES + dx * spacing(plane);
  return at % LANES == 0 ? span[at / LANES]
                         : slide(span[at / LANES], span[at / LANES + 1], at % LANES);
}

INLINE void load_values(Plane plane, int x, int y, floatv* values) {
  Run span[MOST_SPAN_RUNS];
  load_span(plane, x, y, span);
  UNROLLED(k, MOST_SPAN_RUNS) {
    if (k <= 2 * HALO(plane)) values[k] = decode(FORMAT, CONVERT(uint, span[k]));
  }
}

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

/// Adds input row y + i to the sums that it counts for. The reaches are constants.
INLINE void add_input_row(constant Weights* w, bool separable, int2 reach, Plane plane, int x,
                          int y, int i, floatv* sums) {
  floatv values[MOST_SPAN_RUNS];
  load_values(plane, x, y + i, values);
  const floatv filtered = separable ? add_row(0, plane, values, w->weights, reach.x) : 0;
  UNROLLED(r, BLOCK_ROWS) {
    const int dy = i - r;
    if (dy < -reach.y || dy > reach.y) continue;
    if (separable) {
      sums[r] += w->weights[15 + REACH_Y + dy] * filtered;
      if (dy == 0) sums[r] += w->centre * values[HALO(plane)];
    } else {
      sums[r] = add_row(sums[r], plane, values, w->weights + (REACH_Y + dy) * WIDTH, reach.x);
    }
  }
}

/// A small kernel is unrolled whole. A large one would take too long to compile.
INLINE void add_rows(constant Weights* w, bool separable, int2 reach, Plane plane, int x, int y,
                     floatv* sums) {
  if (reach.y <= (separable ? SMALL_REACH : 2)) {
    UNROLLED(i, BLOCK_ROWS + 2 * SMALL_REACH) {
      if (i < BLOCK_ROWS + 2 * reach.y)
        add_input_row(w, separable, reach, plane, x, y, i - reach.y, sums);
    }
    return;
  }
  _Pragma("nounroll") for (int i = -reach.y; i < BLOCK_ROWS + reach.y; ++i) {
    add_input_row(w, separable, reach, plane, x, y, i, sums);
  }
}

INLINE void filter_block(const Job* job, Plane plane, int x, int y) {
  constant Weights* w = job->weights;
  floatv bias;
  UNROLLED(i, LANES) LANE(float, bias, i) = w->bias[plane.chroma || is_packed_chroma(i)];
  floatv sums[BLOCK_ROWS];
  UNROLLED(r, BLOCK_ROWS) sums[r] = bias;
  if (VARIABLE_REACH && w->reach <= SMALL_REACH) {
    add_rows(w, true, SMALL_REACH, plane, x, y, sums);
  } else if (VARIABLE_REACH || w->separable) {
    add_rows(w, true, (int2)(REACH, REACH_Y), plane, x, y, sums);
  } else {
    add_rows(w, false, (int2)(REACH, REACH_Y), plane, x, y, sums);
  }
  UNROLLED(r, BLOCK_ROWS) store_run(plane, x, y + r, CONVERT(SAMPLE, encode(FORMAT, sums[r])));
}

SHAPED_KERNEL void convolve(constant Weights* weights, INPUT(in), OUTPUT(out)) {
  const Job job = {weights};
  filter_planes(&job, IMAGE(in, FORMAT), IMAGE(out, FORMAT));
}
