// Copies a frame into an image object, with its chroma at full resolution.
#include "kit/colour.h"
#include "kit/upsample.h"

INLINE float4 lane_of(Colour colour, int i) {
  return (float4)(LANE(float, colour.c[0], i), LANE(float, colour.c[1], i),
                  LANE(float, colour.c[2], i), LANE(float, colour.c[ALPHA], i));
}

SHAPED_KERNEL void to_image(float16 matrix, INPUT(in), write_only image2d_t image) {
  const Frame in = FRAME(in, IN_FORMAT);
  const int y = get_global_id(1);
  if (y >= in.height) return;
  FOR_EACH_BLOCK(x, BLOCK, in.width) {
    const Fit fit = fit_of(x, in.width, is_aligned(in));
    const Pixels pixels = transform_pixels(load_pixels(in, x, y, fit), matrix, FACTORS);
    EACH_LANE(i) {
      const int column = x + 2 * i;
      if (column < in.width) write_imagef(image, (int2)(column, y), lane_of(pixels.even, i));
      if (column + 1 < in.width) write_imagef(image, (int2)(column + 1, y), lane_of(pixels.odd, i));
    }
  }
}
