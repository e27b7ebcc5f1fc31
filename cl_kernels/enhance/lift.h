// The curve that lifts shadows.
#include "kit/lanes.h"

/// The gain for a place whose luma is `base`. At a `share` of 1, it falls from `most` at black to 1
/// at white. A small share of a steep curve lifts deep shadows, and little else.
INLINE floatv lift_gain(float most, float share, floatv base) {
  return 1 - share + quotient(share * most, 1 + (most - 1) * saturated(base));
}
