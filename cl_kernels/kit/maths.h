// Elementary functions on lanes. Those of CPU drivers take hundreds of cycles, and the native ones
// of GPUs promise no accuracy at all. These are good to about 2 parts in 10^7.
#include "kit/lanes.h"

/// For positive, normal v. It splits off the exponent and sums the series of the area tangent.
INLINE floatv log2v(floatv v) {
  const intv exponent = (as_intv(v) - as_int(M_SQRT1_2_F)) >> 23;
  const floatv mantissa = as_floatv(as_intv(v) - (exponent << 23));
  const floatv t = quotient(mantissa - 1, mantissa + 1);
  const floatv s = t * t;
  const floatv series = 1 + s * (1 / 3.0f + s * (1 / 5.0f + s * (1 / 7.0f)));
  return to_float(exponent) + 2 * M_LOG2E_F * t * series;
}

INLINE floatv exp2v(floatv v) {
  v = clampv(v, -125, 126);
  const intv biased = as_intv(round_to_code(v + 127));
  const floatv x = (v - to_float(biased - 127)) * M_LN2_F;
  const floatv tail = 1 / 6.0f + x * (1 / 24.0f + x * (1 / 120.0f + x * (1 / 720.0f)));
  return (1 + x * (1 + x * (0.5f + x * tail))) * as_floatv(biased << 23);
}

/// Zero for v that is not positive.
INLINE floatv power(floatv v, float exponent) {
  return v > FLT_MIN ? exp2v(exponent * log2v(v)) : 0;
}

/// Taylor's series, within a quarter turn of the nearest zero.
INLINE floatv sine(floatv v) {
  const intv half_turns = floor_to_int(v * M_1_PI_F + 0.5f);
  const floatv x = v - to_float(half_turns) * M_PI_F, s = x * x;
  const floatv tail = -1 / 5040.0f + s * (1 / 362880.0f + s * (-1 / 39916800.0f));
  const floatv y = x + x * s * (-1 / 6.0f + s * (1 / 120.0f + s * tail));
  return as_floatv(as_intv(y) ^ half_turns << 31);
}

/// The angle from 0 to pi of a point with y >= 0. Abramowitz and Stegun, 4.4.49.
INLINE floatv angle(floatv y, floatv x) {
  const floatv t = quotient(minv(y, absv(x)), maxv(maxv(y, absv(x)), 1e-30f));
  const floatv s = t * t;
  floatv a = 0.0429096138f + s * (-0.0161657367f + s * 0.0028662257f);
  a = -0.1420889944f + s * (0.1065626393f + s * (-0.0752896400f + s * a));
  a = t * (1 + s * (-0.3333314528f + s * (0.1999355085f + s * a)));
  a = y > absv(x) ? M_PI_2_F - a : a;
  return x < 0 ? M_PI_F - a : a;
}
