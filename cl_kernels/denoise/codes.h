// From a frame's codes to the values of layers.
#include "kit/colour.h"

/// Floats are kept within these limits, so that one NaN or infinity spoils neither the history nor
/// the other components of its pixel.
#define LEAST_FLOAT -1
#define MOST_FLOAT 1e4f

/// The host defines IN_FORMAT, and FACTORS for `matrix`.
INLINE Colour to_layers(Colour codes, float16 matrix) {
  if (is_float(IN_FORMAT))
    UNROLLED(c, 3) codes.c[c] = clampv(codes.c[c], LEAST_FLOAT, MOST_FLOAT);
  return transform(codes, matrix, FACTORS);
}
