// Samples a mosaic on a lattice, for control.cl. A sample is the mean of four by two Bayer cells.
#include "debayer/shading.h"

/// `given` has the black levels that are known beforehand, and `last` the last frame's controls.
SHAPED_KERNEL void meter(constant Controls* given, constant Controls* last, SHADING_ARGUMENTS,
                         global float* restrict samples, INPUT(in)) {
  const Frame raw = FRAME(in, IN_FORMAT);
  const int line = get_global_id(1);
  if (line >= METER_SIDE) return;
  const int y = (2 * line + 1) * MAX(raw.height - 2, 0) / (2 * METER_SIDE) & -2;
  FOR_EACH_BLOCK(column, 1, METER_SIDE) {
    const int x = (2 * column + 1) * MAX(raw.width - 6, 0) / (2 * METER_SIDE) & -2;
    float4 sum = 0, peak = 0, gains = 1;
    TAP_LOOP for (int cell = 0; cell < 8; ++cell) {
      float4 codes;
      UNROLLED(site, 4) {
        LANE(float, codes, site) =
            load_one(raw, 0, x + cell % 4 * 2 + (site % 2 ^ RED_X),
                     within(y + cell / 4 * 2 + (site / 2 ^ RED_Y), raw.height));
      }
      sum += codes;
      peak = MAX(peak, codes);
    }
    UNROLLED_UP_TO(site, 4, 4 * SHADES) {
      const Shading shading = SHADING_OF_ROW(y, last->shading_set);
      const int pair = x / 2, lane = CLANG_VECTORS ? 0 : pair % LANES;
      const floatv some = shading_gains(shading, site, pair - lane);
      UNROLLED(i, LANES)
        if (i == lane) LANE(float, gains, site) = LANE(float, some, i);
    }
    const float4 level = (sum / 8 - given->black) * given->scale;
    peak = (peak - given->black) * given->scale;
    const float planes[METER_PLANES] = {level.x,
                                        (level.y + level.z) / 2,
                                        level.w,
                                        gains.x,
                                        (gains.y + gains.z) / 2,
                                        gains.w,
                                        MAX(MAX(peak.x, peak.y), MAX(peak.z, peak.w))};
    UNROLLED(p, METER_PLANES) samples[p * METER_SAMPLES + line * METER_SIDE + column] = planes[p];
  }
}
