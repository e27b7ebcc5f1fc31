// The curve that lifts shadows.
#include "kit/lanes.h"

/// The gain for a place whose luma is `base`. It falls from `most` at black to 1 at white.
INLINE floatv lift_gain(float most, floatv base) {
  return quotient(most, 1 + (most - 1) * saturated(base));
}
