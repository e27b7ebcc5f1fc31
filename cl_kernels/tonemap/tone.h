// The curves and matrices of a tone map. The host includes this too.
#pragma once
#include "kit/spline_pieces.h"

BEGIN_SHARED

/// Light is relative to the target's peak. The splines work on roots of light, over which the
/// curves are gentle.
typedef struct {
  float16 to_rgb, to_target_primaries, to_codes;
  Spline decode;    // From a PQ or HLG signal to the square root of light.
  Spline roll_off;  // Between fourth roots: of light over `source_peak`, and of what it becomes.
  Spline encode;    // From the fourth root of light to the output's signal.
  float in_gamma, source_peak;
  float defog, gain, knee, knee_f, knee_scale, knee_exponent;
} Tone;

END_SHARED
