// Splits a frame into the denoiser's luma and chroma planes.
#include "colour.h"
#include "denoise_layers.h"

SHAPED_KERNEL void denoise_input(float16 matrix, INPUT(in), WRITES(Work) planes) {
  const Image in = IMAGE(in, IN_FORMAT);
  const int2 size = {in.width, in.height};
  const int y = get_global_id(1);
  if (y >= in.height) return;
  const bool vectors = takes_vectors(in);
  // Halved chroma has a grid of its own.
  UNROLLED(grid, SUB_X + 1) {
    if (grid == 1 && (y & SUB_Y) != 0) break;
    const int line = grid == 1 ? y >> SUB_Y : y;
    FOR_EACH_BLOCK(x, LANES, columns(in, grid)) {
      Colour colour = {{0, 0, 0, 0}};
      const bool inside = vectors && x + LANES <= columns(in, grid);
#define EACH_COMPONENT(c) \
  UNROLLED(c, COMPONENTS) \
    if (is_halved(in.format, c) == grid)
      EACH_COMPONENT(c) {
        colour.c[c] = load(in, c, x, nearest_row(in, c, line), inside);
        // One NaN or infinity must not poison the history for good.
        if (is_float(in.format)) colour.c[c] = clampv(colour.c[c], -1, 1e4f);
      }
      colour = transform(colour, matrix, FACTORS);
      EACH_COMPONENT(c) store_work(LAYER(planes, size, 0, c), x, line, colour.c[c]);
    }
  }
}
