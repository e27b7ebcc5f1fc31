// Warps a whole frame.
#include "kit/trace.h"

SHAPED_KERNEL void warp(constant View* view, SOURCE_ARGUMENTS, OUTPUT(out)) {
  const Frame out = FRAME(out, OUT_FORMAT);
  const int top = get_global_id(1) * TRACED_ROWS;
  const bool aligned = is_aligned(out);
  if (top >= out.height) return;
  FOR_EACH_BLOCK(start, BATCH * BLOCK, out.width) {
    Course courses[BATCH];
    if (TRACED_ROWS == 1) {
      UNROLLED(b, BATCH) plot_course(view, start + b * BLOCK, top, &courses[b]);
    } else {
      _Pragma("nounroll") for (int b = 0; b < BATCH; ++b)
          plot_course(view, start + b * BLOCK, top, &courses[b]);
    }
    _Pragma("nounroll") for (int r = 0; r < TRACED_ROWS && top + r < out.height; ++r) {
      _Pragma("nounroll") for (int b = 0; b < BATCH && start + b * BLOCK < out.width; ++b) {
        const int x = start + b * BLOCK, y = top + r;
        store_pixels(out, x, y, y % 2 == 0, traced_block(view, SOURCE, &courses[b], x, y),
                     fit_of(x, out.width, aligned));
      }
    }
  }
}
