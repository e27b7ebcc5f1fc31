// Crop, turn, scale, letterbox and convert in one pass, with a separable filter.
#include "kit/scale.h"
#if FIXED_POINT
#include "kit/scale_fixed.h"
#endif

SHAPED_KERNEL void scale(global const ScalePlan* restrict plan, SCRATCH floatv* all_scratch,
                         INPUT(in), OUTPUT(out)) {
  const Frame in = FRAME(in, IN_FORMAT);
  const Frame out = FRAME(out, OUT_FORMAT);
  SCRATCH float* scratch = own_scratch(all_scratch, plan->scratch_size);
#if FIXED_POINT
  // A work-group takes a band of whole rows, and goes by tiles only where fixed point will not do.
  FOR_EACH_TILE(band, (out.height + FIXED_BAND_ROWS - 1) / FIXED_BAND_ROWS) {
    const int top = band * FIXED_BAND_ROWS, end = MIN(top + FIXED_BAND_ROWS, out.height);
    if (scale_in_fixed_point(plan, scratch, in, out, top, end)) continue;
    for (int y = top; y < end; y += plan->tile_height) {
      for (int x = 0; x < out.width; x += plan->tile_width)
        scale_tile(plan, scratch, in, out, x, y);
    }
  }
#else
  FOR_EACH_TILE(i, plan->tile_count) {
    scale_tile(plan, scratch, in, out, i % plan->tiles_across * plan->tile_width,
               i / plan->tiles_across * plan->tile_height);
  }
#endif
}
