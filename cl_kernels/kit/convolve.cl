// Convolution with a kernel that reaches REACH columns and REACH_Y rows to either side.
//
// The same program serves separable and other kernels, so that new coefficients compile nothing.
#include "kit/convolve_weights.h"
#include "kit/plane_filter.h"
#if FIXED_POINT
#include "kit/blur_fixed.h"
#endif

#define WIDTH (2 * REACH + 1)
#define SMALL_REACH 3
/// The middle weight of a separable kernel's column.
#define COLUMN (15 + REACH_Y)

struct Arguments {
  constant Weights* weights;
  bool separable;  // A constant, as is the next.
  int2 reach;
#if SERIAL
  floatv columns[BLOCK_ROWS][MOST_SPAN_RUNS];  // Each row's span, filtered downwards.
#endif
};

DEFINE_NEIGHBOURS(mixed_neighbours, floatv, float)

INLINE floatv neighbours(PlanePair plane, const floatv* span, int dx) {
  if (is_packed_422()) return mixed_neighbours(plane, span, dx);
  const int at = HALO(plane) * LANES + dx * spacing(plane);
  return at % LANES == 0 ? span[at / LANES]
                         : slide(span[at / LANES], span[at / LANES + 1], at % LANES);
}

/// Adds a row of samples, weighted, to `sum`.
INLINE floatv add_row(floatv sum, PlanePair plane, const floatv* values, constant float* weights,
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
INLINE void add_input_row(constant Weights* w, bool separable, int2 reach, PlanePair plane, int x,
                          int y, int i, floatv* sums) {
  Run span[MOST_SPAN_RUNS];
  floatv values[MOST_SPAN_RUNS];
  load_span(plane, x, y + i, span);
  UNROLLED_UP_TO(k, MOST_SPAN_RUNS, 2 * HALO(plane) + 1) values[k] = value_of(span[k]);
  const floatv filtered = separable ? add_row(0, plane, values, w->weights, reach.x) : 0;
  UNROLLED(r, BLOCK_ROWS) {
    const int dy = i - r;
    if (dy < -reach.y || dy > reach.y) continue;
    if (separable) {
      sums[r] += w->weights[COLUMN + dy] * filtered;
      if (dy == 0) sums[r] += w->centre * values[HALO(plane)];
    } else {
      sums[r] = add_row(sums[r], plane, values, w->weights + (REACH_Y + dy) * WIDTH, reach.x);
    }
  }
}

/// Runs `step` for each input row i that a block needs. A `small` reach is unrolled whole. A large
/// one would take too long to compile.
#define FOR_EACH_INPUT_ROW(i, reach, small, step)                                   \
  if (small) {                                                                      \
    UNROLLED_UP_TO(n, BLOCK_ROWS + 2 * SMALL_REACH, BLOCK_ROWS + 2 * (reach)) {     \
      const int i = n - (reach);                                                    \
      step;                                                                         \
    }                                                                               \
  } else {                                                                          \
    _Pragma("nounroll") for (int i = -(reach); i < BLOCK_ROWS + (reach); ++i) step; \
  }

#if SERIAL

// A CPU goes along the row. It filters each column once, and carries it to the next blocks.

INLINE void add_to_columns(Arguments* args, int last, int reach, int i, Run run) {
  UNROLLED(r, BLOCK_ROWS) {
    if (i - r < -reach || i - r > reach) continue;
    args->columns[r][last] += args->weights->weights[COLUMN + i - r] * value_of(run);
  }
}

/// Moves the columns on by a run, and filters the new one, at x.
INLINE void advance_columns(Arguments* args, PlanePair plane, int reach, int x, int y) {
  const int last = 2 * HALO(plane);
  UNROLLED(r, BLOCK_ROWS) {
    UNROLLED_UP_TO(k, MOST_SPAN_RUNS - 1, last) args->columns[r][k] = args->columns[r][k + 1];
    args->columns[r][last] = -0.0f;
  }
  const bool inside = are_inside(plane, x, x);
  FOR_EACH_INPUT_ROW(i, reach, plane.is_interior && reach <= SMALL_REACH,
                     add_to_columns(args, last, reach, i, load_run(plane, x, y + i, inside)))
}

INLINE void add_separable(Arguments* args, int2 reach, PlanePair plane, int x, int y,
                          floatv* sums) {
  const int halo = HALO(plane);
  _Pragma("nounroll") for (int k = plane.is_interior || x > 0 ? halo : -halo; k <= halo; ++k) {
    advance_columns(args, plane, reach.y, x + k * RUN, y);
  }
  constant Weights* w = args->weights;
  UNROLLED(r, BLOCK_ROWS) sums[r] = add_row(sums[r], plane, args->columns[r], w->weights, reach.x);
  if (w->centre == 0) return;
  UNROLLED(r, BLOCK_ROWS)
    sums[r] += w->centre * value_of(load_run(plane, x, y + r, are_inside(plane, x, x)));
}

#else

INLINE void add_separable(Arguments* args, int2 reach, PlanePair plane, int x, int y, floatv* sums){
    FOR_EACH_INPUT_ROW(i, reach.y, reach.y <= SMALL_REACH,
                       add_input_row(args->weights, true, reach, plane, x, y, i, sums))}

#endif

INLINE void filter_block(Arguments* args, PlanePair plane, int x, int y) {
  constant Weights* w = args->weights;
  floatv bias;
  UNROLLED(i, LANES) LANE(float, bias, i) = w->bias[plane.chroma || is_packed_chroma(i)];
  floatv sums[BLOCK_ROWS];
  UNROLLED(r, BLOCK_ROWS) sums[r] = bias;
  if (args->separable) {
    add_separable(args, args->reach, plane, x, y, sums);
  } else {
    FOR_EACH_INPUT_ROW(i, REACH_Y, REACH_Y <= 2,
                       add_input_row(w, false, (int2)(REACH, REACH_Y), plane, x, y, i, sums))
  }
  UNROLLED(r, BLOCK_ROWS) store_run(plane, x, y + r, CONVERT(SAMPLE, encode(FORMAT, sums[r])));
}

INLINE void convolve_as(constant Weights* weights, bool separable, int2 reach, Frame in,
                        Frame out) {
  Arguments args = {weights, separable, reach};
  filter_planes(&args, in, out, reach.x);
}

SHAPED_KERNEL void convolve(constant Weights* restrict weights, INPUT(in), OUTPUT(out)) {
  const Frame in = FRAME(in, FORMAT), out = FRAME(out, FORMAT);
#if FIXED_POINT
  if (weights->is_blur) {
    int y;
    PlanePair plane = own_plane(in, out, &y);
    const int2 reach = {weights->reach, weights->reach_y};
    FOR_ITS_LAYOUT(plane,
                   if (blur_rows(plane, weights->halves[0], weights->halves[1], reach, y)) return )
  }
#endif
  if (VARIABLE_REACH && weights->reach <= SMALL_REACH) {
    convolve_as(weights, true, SMALL_REACH, in, out);
  } else if (VARIABLE_REACH || weights->separable) {
    convolve_as(weights, true, (int2)(REACH, REACH_Y), in, out);
  } else {
    convolve_as(weights, false, (int2)(REACH, REACH_Y), in, out);
  }
}
