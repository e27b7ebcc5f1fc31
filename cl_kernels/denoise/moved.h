// Fetching the history along a motion vector.
#include "kit/motion.h"

/// A work-item takes this many rows, which share a vector even in halved chroma.
#define ROWS (MOTION_BLOCK / 2)

/// `filters` has the taps for each fraction of a sample. They must be sharp, since the history goes
/// through them again for every frame.
INLINE void interpolate(Layer history, global const float* filters, int x, int y, int2 v,
                        floatv* moved) {
  const int2 whole = v >> MOTION_PHASE_BITS, phase = v & (MOTION_PHASES - 1);
  if (phase.x == 0 && phase.y == 0) {
    UNROLLED(r, ROWS) moved[r] = load_at(history, loadable(history, x + whole.x), y + whole.y + r);
    return;
  }
  int2 first = (int2)(x, y) + whole - (MOTION_TAPS / 2 - 1);
  // Further out, all taps would see the same padding.
  if (LANES == 1) first.x = clampi(first.x, -MOTION_TAPS, history.width);
  UNROLLED(r, ROWS) moved[r] = 0;
  UNROLLED(line, ROWS + MOTION_TAPS - 1) {
    floatv sum = 0;
    UNROLLED(i, MOTION_TAPS) {
      global const Sample* p =
          LANES == 1 ? sample_at(history, first.x, first.y + line) + i
                     : sample_at(history, loadable(history, first.x + i), first.y + line);
      sum += filters[phase.x * MOTION_TAPS + i] * load_samples(p);
    }
    UNROLLED(r, ROWS) {
      if (line >= r && line < r + MOTION_TAPS)
        moved[r] += filters[phase.y * MOTION_TAPS + line - r] * sum;
    }
  }
}

/// Beyond the history's edges, its repeated samples would leave streaks of noise. What lay at the
/// same place does no harm: it is flat like the new picture, or else it differs and is dropped.
INLINE void replace_outside(Layer history, int x, int y, int2 v, floatv* moved) {
  const int2 from = (int2)(x, y) + shifted_down(v, MOTION_PHASE_BITS);
  if (from.x >= 0 && from.y >= 0 && from.x + LANES <= history.width &&
      from.y + ROWS <= history.height)
    return;
  UNROLLED(r, ROWS) {
    const uint width = (uint)(from.y + r) < (uint)history.height ? history.width : 0;
    moved[r] = as_uintv(from.x + LANE_INDEX) < width ? moved[r] : load_at(history, x, y + r);
  }
}

/// ROWS rows of LANES samples from (x, y) on, as the history has them along the vector v.
INLINE void fetch_moved(Layer history, global const float* filters, int x, int y, int2 v,
                        floatv* moved) {
  interpolate(history, filters, x, y, v, moved);
  replace_outside(history, x, y, v, moved);
}
