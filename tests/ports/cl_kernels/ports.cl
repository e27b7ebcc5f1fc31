// The kernels of operations.cpp, for 8-bit grey.
#include "kit/frame.h"

SHAPED_KERNEL void weighted_sum(float2 weights, INPUT(a), INPUT(b), OUTPUT(out)) {
  const Frame first = FRAME(a, FORMAT), second = FRAME(b, FORMAT), sum = FRAME(out, FORMAT);
  const int y = get_global_id(1);
  for (int x = first_column(1); y < sum.height && x < end_column(1, sum.width); ++x) {
    row(sum, 0, y)[x] =
        convert_uchar_sat_rte(weights.x * row(first, 0, y)[x] + weights.y * row(second, 0, y)[x]);
  }
}

SHAPED_KERNEL void row_sums(global float* first_sums, INPUT(in), OUTPUT(out)) {
  const Frame picture = FRAME(in, FORMAT);
  const int y = get_global_id(1);
  if (y >= picture.height || get_global_id(0) > 0) return;
  uint sum = 0;
  for (int x = 0; x < picture.width; ++x) sum += row(picture, 0, y)[x];
  ((global uint*)row(FRAME(out, FORMAT), 0, 0))[y] = sum;
  if (y < 3) first_sums[y] = sum;
}
