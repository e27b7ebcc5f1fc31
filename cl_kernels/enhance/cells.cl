// The mean of luma in each cell, and that of its square. Every other row is enough for those.
#include "enhance/scene.h"
#include "kit/luma.h"

SHAPED_KERNEL void measure_cells(float4 weights, int2 count, global float2* restrict cells,
                                 INPUT(in)) {
  const Frame in = FRAME(in, IN_FORMAT);
  const int down = get_global_id(1);
  if (down >= count.y) return;
  const bool aligned = is_aligned(in);
  FOR_EACH_BLOCK(across, 1, count.x) {
    floatv sum = 0, squares = 0;
    TAP_LOOP for (int i = 0; i < CELL / 2 * (CELL / BLOCK); ++i) {
      const int x = across * CELL + i % (CELL / BLOCK) * BLOCK;
      const int y = down * CELL + i / (CELL / BLOCK) * 2;
      const Pixels pixels = load_pixels(in, x, y, fit_of(x, in.width, aligned));
      const floatv even = saturated(luma_of(pixels.even, weights));
      const floatv odd = saturated(luma_of(pixels.odd, weights));
      sum += even + odd, squares += even * even + odd * odd;
    }
    cells[down * count.x + across] =
        (float2)(FOLD(PLUS, sum), FOLD(PLUS, squares)) * (2.0f / (CELL * CELL));
  }
}
