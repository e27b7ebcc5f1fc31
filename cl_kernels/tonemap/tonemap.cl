// From HDR, linear or wide-gamut light to a display's.
#include "kit/colour.h"
#include "kit/maths.h"
#include "kit/paint.h"
#include "kit/spline.h"
#include "kit/upsample.h"
#include "tonemap/tone.h"

enum { POWER_LAW, PQ, HLG, KNEE, UNCHANGED };

struct Arguments {
  Frame in;
  global const Tone* tone;
};

INLINE floatv fourth_root(floatv v) {
  v = maxv(v, 1e-30f);
  return OUT_FORMAT.top > 1023 || is_float(OUT_FORMAT) ? root(root(v))
                                                       : inverse_root(inverse_root(v));
}

INLINE Colour to_light(global const Tone* tone, Colour colour) {
  UNROLLED(c, 3) {
    const floatv v = CURVE == POWER_LAW ? power(colour.c[c], tone->in_gamma / 2)
                                        : evaluate(&tone->decode, colour.c[c]);
    colour.c[c] = v * v;
  }
  if (CURVE != HLG) return colour;
  // BT.2100's OOTF takes the light of the scene to that of a display.
  const floatv luminance = 0.2627f * colour.c[0] + 0.6780f * colour.c[1] + 0.0593f * colour.c[2];
  const floatv scale = tone->source_peak * power(luminance, tone->in_gamma - 1);
  UNROLLED(c, 3) colour.c[c] *= scale;
  return colour;
}

/// Moves a colour outside the gamut straight towards the grey of its luminance, until it fits.
INLINE Colour into_gamut(Colour colour) {
  const floatv grey =
      maxv(0.2126f * colour.c[0] + 0.7152f * colour.c[1] + 0.0722f * colour.c[2], 0);
  const floatv least = minv(minv(colour.c[0], colour.c[1]), colour.c[2]);
  const floatv kept = quotient(grey, maxv(grey - least, 1e-30f));
  UNROLLED(c, 3) colour.c[c] = least < 0 ? grey + kept * (colour.c[c] - grey) : colour.c[c];
  return colour;
}

/// The curve acts on the largest component, so that hue stays.
INLINE Colour roll_off(global const Tone* tone, Colour colour) {
  const floatv most = maxv(maxv(maxv(colour.c[0], colour.c[1]), colour.c[2]), 1e-20f);
  const floatv v = evaluate(&tone->roll_off, fourth_root(most * (1 / tone->source_peak)));
  const floatv ratio = quotient(v * v * (v * v), most);
  UNROLLED(c, 3) colour.c[c] *= ratio;
  return colour;
}

/// The curve of OpenEXR's viewers. NaN gives black, and infinity white.
INLINE floatv knee(global const Tone* tone, floatv v) {
  const floatv x = clampv(v - tone->defog, 0, 1e20f) * tone->gain;
  const floatv over = x - tone->knee;
  const floatv z = maxv(over * tone->knee_f, 0);
  // ln(1 + z) / z, by its series where the quotient would lose all precision.
  const floatv bend = z < 0.01f ? 1 - z * (0.5f - z / 3) : log2v(1 + z) * M_LN2_F / z;
  return (over > 0 ? tone->knee + over * bend : x) * tone->knee_scale;
}

/// Each step is a long chain of operations. A CPU overlaps two chains only if they lie close
/// together, so the even and the odd pixels take each step in turn.
#define STEP(result) REPEATED(i, 2, both[i] = result)

INLINE Colour through_knee(global const Tone* tone, Colour colour) {
  UNROLLED(c, 3) colour.c[c] = power(minv(knee(tone, colour.c[c]), 1), tone->knee_exponent);
  return colour;
}

INLINE Colour fourth_roots(Colour colour) {
  UNROLLED(c, 3) colour.c[c] = fourth_root(colour.c[c]);
  return colour;
}

INLINE Colour to_signal(global const Tone* tone, Colour roots) {
  UNROLLED(c, 3) roots.c[c] = evaluate(&tone->encode, roots.c[c]);
  return roots;
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  global const Tone* tone = args->tone;
  const Pixels pixels = transform_pixels(load_pixels(args->in, x, y, fit), tone->to_rgb, FACTORS);
  Colour both[2] = {pixels.even, pixels.odd};
  if (CURVE == KNEE) {
    STEP(through_knee(tone, both[i]));
  } else if (CURVE != UNCHANGED) {
    STEP(to_light(tone, both[i]));
    STEP(into_gamut(transform(both[i], tone->to_target_primaries, ALL_FACTORS)));
    if (CURVE != POWER_LAW) STEP(roll_off(tone, both[i]));
    STEP(fourth_roots(both[i]));
    STEP(to_signal(tone, both[i]));
  }
  return transform_pixels((Pixels){both[0], both[1]}, tone->to_codes, ALL_FACTORS);
}

SHAPED_KERNEL void tonemap(global const Tone* restrict tone, INPUT(in), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), tone};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), !SERIAL);
}
