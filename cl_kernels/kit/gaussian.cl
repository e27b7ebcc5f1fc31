// A Gaussian blur of any width, at a cost that does not grow with it.
//
// Two Gaussians of half the variance make one of the whole. The first goes down the columns, and
// leaves so little detail that only every step-th row need be kept. These coarse rows are filtered
// along their length, which is cheap because they are few. The second Gaussian down the columns
// then fills in the rows between them.
//
// `weights` has one half of the filter along rows, then one half of that down columns, and then
// BLOCK_ROWS zeros.
#include "kit/gaussian_plan.h"
#include "kit/plane_filter.h"

/// Vectors that a step sums side by side, so that a CPU need not wait for each addition.
#define CHUNK (SERIAL ? 4 : 1)

struct Arguments {
  GaussianPlan plan;
  global const float* weights;
  global const float* coarse;
};

INLINE floatv load_floats(global const float* p) {
  return CLANG_VECTORS ? AT(global const, floatv, p) : WIDE(vload)(0, p);
}

INLINE int first_row(GaussianPlan plan, int p) {
  return p == 0 ? 0 : p == 1 ? plan.first_row[1] : plan.first_row[2];
}

/// For the kernels that work on coarse rows: runs `statement` with this work-item's `plane` and
/// the `start` of its row.
#define FOR_OWN_ROW(in, statement)                                                           \
  const int coarse_y = get_global_id(1);                                                     \
  if (coarse_y >= plan.first_row[3]) return;                                                 \
  const int start = coarse_y * plan.pitch + plan.margin;                                     \
  PlanePair plane =                                                                          \
      open_plane(in, in, (coarse_y >= plan.first_row[1]) + (coarse_y >= plan.first_row[2])); \
  FOR_ITS_LAYOUT(plane, statement)

INLINE void shrink_chunk(PlanePair plane, global const float* weights, int reach, int x, int y,
                         bool inside, global float* line) {
  floatv sums[CHUNK];
  UNROLLED(k, CHUNK) sums[k] = 0;
  const int count = inside ? CHUNK : 1;
  TAP_LOOP for (int t = 0; t <= reach; ++t) {
    // The middle row is loaded twice.
    const float weight = t == 0 ? 0.5f * weights[0] : weights[t];
    UNROLLED_UP_TO(k, CHUNK, count) {
      const int at = x + k * RUN;
      const bool whole = inside || are_inside(plane, at, at);
      sums[k] += weight * (value_of(load_run(plane, at, y - t, whole)) +
                           value_of(load_run(plane, at, y + t, whole)));
    }
  }
  UNROLLED_UP_TO(k, CHUNK, count) AT(global, floatv, line + x + k * RUN) = sums[k];
}

INLINE void shrink_row(GaussianPlan plan, global const float* weights, PlanePair plane,
                       int coarse_y, global float* line) {
  const int y = (coarse_y - first_row(plan, plane.index) - plan.rows_above) * plan.step;
  const int end = end_column(RUN, samples_in_row(plane));
  int x = first_column(RUN);
  for (; x < end && are_inside(plane, x, x + (CHUNK - 1) * RUN); x += CHUNK * RUN)
    shrink_chunk(plane, weights, plan.reach_down, x, y, true, line);
  for (; x < end; x += RUN) shrink_chunk(plane, weights, plan.reach_down, x, y, false, line);
}

SHAPED_KERNEL void gaussian_shrink(GaussianPlan plan, global const float* restrict weights,
                                   global float* restrict coarse, INPUT(in)){
    FOR_OWN_ROW(FRAME(in, FORMAT),
                shrink_row(plan, weights + plan.reach_along + 1, plane, coarse_y, coarse + start))}

INLINE void repeat_edges(GaussianPlan plan, PlanePair plane, global float* line) {
  FOR_EACH_BLOCK(i, 1, plan.reach_along * widest_spacing(plane)) {
    const int after = samples_in_row(plane) + i;
    line[-1 - i] = line[nearest_sample(plane, -1 - i)];
    line[after] = line[nearest_sample(plane, after)];
  }
}

SHAPED_KERNEL void gaussian_pad(GaussianPlan plan, global float* coarse, INPUT(in)){
    FOR_OWN_ROW(FRAME(in, FORMAT), repeat_edges(plan, plane, coarse + start))}

/// The sums of the samples that lie t pixels to either side.
INLINE floatv either_side(PlanePair plane, global const float* p, int t) {
  const floatv sum = load_floats(p - t * spacing(plane)) + load_floats(p + t * spacing(plane));
  if (!is_packed_422()) return sum;
  const intv is_luma = (LANE_INDEX & 1) == offset_of(FORMAT, 0);
  return is_luma ? sum : load_floats(p - 4 * t) + load_floats(p + 4 * t);
}

INLINE void blur_row(GaussianPlan plan, global const float* weights, PlanePair plane,
                     global const float* from, global float* to) {
  FOR_EACH_BLOCK(x, CHUNK * RUN, samples_in_row(plane)) {
    floatv sums[CHUNK];
    UNROLLED(k, CHUNK) sums[k] = weights[0] * load_floats(from + x + k * RUN);
    TAP_LOOP for (int t = 1; t <= plan.reach_along; ++t) {
      UNROLLED(k, CHUNK) sums[k] += weights[t] * either_side(plane, from + x + k * RUN, t);
    }
    UNROLLED(k, CHUNK) AT(global, floatv, to + x + k * RUN) = sums[k];
  }
}

SHAPED_KERNEL void gaussian_along(GaussianPlan plan, global const float* restrict weights,
                                  global const float* restrict from, global float* restrict to,
                                  INPUT(in)){
    FOR_OWN_ROW(FRAME(in, FORMAT), blur_row(plan, weights, plane, from + start, to + start))}

INLINE void filter_block(Arguments* args, PlanePair plane, int x, int y) {
  const GaussianPlan plan = args->plan;
  // Rows are counted from the first coarse one here.
  const int top = y + plan.rows_above * plan.step;
  const int first = (uint)(top - plan.reach_down + plan.step - 1) / plan.step;
  global const float* sample =
      args->coarse + (first_row(plan, plane.index) + first) * plan.pitch + plan.margin + x;
  floatv sums[BLOCK_ROWS];
  float totals[BLOCK_ROWS];
  UNROLLED(r, BLOCK_ROWS) sums[r] = totals[r] = 0;
  for (int below = first * plan.step - top; below < plan.reach_down + BLOCK_ROWS;
       below += plan.step, sample += plan.pitch) {
    const floatv values = AT(global const, floatv, sample);
    UNROLLED(r, BLOCK_ROWS) {
      const float weight = args->weights[MAX(below - r, r - below)];
      sums[r] += weight * values;
      totals[r] += weight;
    }
  }
  floatv bias;
  UNROLLED(i, LANES)
    LANE(float, bias, i) = plane.chroma || is_packed_chroma(i) ? plan.bias[1] : plan.bias[0];
  UNROLLED(r, BLOCK_ROWS) {
    floatv value = bias + plan.gain / totals[r] * sums[r];
    if (plan.centre != 0)
      value += plan.centre * value_of(load_run(plane, x, y + r, are_inside(plane, x, x)));
    store_run(plane, x, y + r, CONVERT(SAMPLE, encode(FORMAT, value)));
  }
}

SHAPED_KERNEL void gaussian(GaussianPlan plan, global const float* restrict weights,
                            global const float* restrict coarse, INPUT(in), OUTPUT(out)) {
  Arguments args = {plan, weights + plan.reach_along + 1, coarse};
  filter_planes(&args, FRAME(in, FORMAT), FRAME(out, FORMAT), REACH);
}
