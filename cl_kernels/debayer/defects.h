// Finds hot and dead samples, and replaces them. All is in sensor codes.
//
// A lens spreads even a point of light over several samples. So one that stands out from all others
// of its colour is a defect, unless its neighbours of the other colours stand out with it.
#include "debayer/mosaic.h"

// A defect lies outside the range of its colour's neighbours by the sum of these shares of that
// range, of their level, and of the sensor's range. One at black or white needs only the last.
#define RANGE_MARGIN 1.5f
#define LEVEL_MARGIN 0.2f
#define LEAST_MARGIN 0.002f
/// How much of that the other colours excuse, for each code by which they stand out.
#define EXCUSE 3
/// A hot column or row is this many times as bright as both sides, which no lens could do.
#define LINE_CONTRAST 6

typedef struct {
  floatv low, high;
} Bounds;

INLINE Bounds widened(Bounds b, floatv v) { return (Bounds){minv(b.low, v), maxv(b.high, v)}; }

INLINE Bounds bounds_of_colour(const Around* m, int i, bool green) {
  Bounds b = {m[2].at[i - 2], m[2].at[i - 2]};
  b = widened(b, m[2].at[i + 2]);
  UNROLLED(k, 3) b = widened(widened(b, m[0].at[i + 2 * k - 2]), m[4].at[i + 2 * k - 2]);
  if (green)
    UNROLLED(k, 2) b = widened(widened(b, m[1].at[i + 2 * k - 1]), m[3].at[i + 2 * k - 1]);
  return b;
}

/// The sample `along` a direction and `aside` from it.
INLINE floatv near(const Around* m, int i, bool vertical, int along, int aside) {
  return vertical ? m[2 + along].at[i + aside] : m[2 + aside].at[i + along];
}

/// The greatest of the four nearest samples in a direction.
INLINE floatv brightest(const Around* m, int i, bool vertical) {
  return maxv(maxv(near(m, i, vertical, -2, 0), near(m, i, vertical, -1, 0)),
              maxv(near(m, i, vertical, 1, 0), near(m, i, vertical, 2, 0)));
}

typedef struct {
  floatv bump;      // How far the two samples beside it stand out along the direction.
  floatv estimate;  // Of the sample,
  floatv unrest;    // and how little that is to be trusted.
} Guess;

INLINE Guess guess_along(const Around* m, int i, bool vertical) {
#define NEAR(along, aside) near(m, i, vertical, along, aside)
  const floatv bump = 0.5f * (NEAR(0, -1) + NEAR(0, 1)) -
                      0.25f * (NEAR(-2, -1) + NEAR(-2, 1) + NEAR(2, -1) + NEAR(2, 1));
  return (Guess){bump, 0.5f * (NEAR(-2, 0) + NEAR(2, 0)) + bump,
                 absv(NEAR(-2, 0) - NEAR(2, 0)) + absv(NEAR(-1, 0) - NEAR(1, 0)) + absv(bump)};
#undef NEAR
}

INLINE floatv without_defects(const Around* m, int i, bool green, float black, float range) {
  const floatv own = m[2].at[i];
  const Bounds b = bounds_of_colour(m, i, green);
  const intv is_stuck = own <= black || own >= black + 0.999f * range;
  const floatv margin =
      LEAST_MARGIN * range +
      (is_stuck ? 0 : RANGE_MARGIN * (b.high - b.low) + LEVEL_MARGIN * (b.high - black));
  const floatv above = own - b.high - margin, below = b.low - own - margin;
  const floatv beside = brightest(m, i, false), over = brightest(m, i, true);
  const intv is_line =
      own - black > LINE_CONTRAST * maxv(minv(beside, over) - black, 0) + 4 * LEAST_MARGIN * range;
  if (!any_lane(maxv(above, below) > 0 || is_line)) return own;

  const Guess h = guess_along(m, i, false), v = guess_along(m, i, true);
  const intv is_defect = above > EXCUSE * maxv(maxv(h.bump, v.bump), 0) ||
                         below > -EXCUSE * minv(minv(h.bump, v.bump), 0);
  const floatv estimate = minv(maxv(v.unrest < h.unrest ? v.estimate : h.estimate, b.low), b.high);
  const floatv across_line = 0.5f * (beside < over ? sideways(m, i, 2) : upright(m, i, 2));
  return is_line ? across_line : is_defect ? estimate : own;
}
