// From HDR, linear or wide-gamut light to a display's.
#include "colour.h"
#include "maths.h"
#include "paint.h"
#include "upsample.h"

enum { POWER_LAW, PQ, HLG, KNEE, UNCHANGED };

/// Shared with tonemap.cpp. Light is relative to the target's peak.
typedef struct {
  float16 to_rgb, to_target_primaries, to_codes;
  float in_gamma, out_exponent;
  float nits_scale;     // The light of a signal of 1.
  float target_scale;   // The target's peak over 10000 nits.
  float source_signal;  // The source's peak as a PQ signal.
  float target_signal;  // The target's, relative to that.
  float defog, gain, knee, knee_f;
} Tone;

struct Job {
  Image in;
  constant Tone* tone;
};

// SMPTE ST 2084
#define M1 (2610 / 16384.0f)
#define M2 (2523 / 32.0f)
#define C1 (3424 / 4096.0f)
#define C2 (2413 / 128.0f)
#define C3 (2392 / 128.0f)

INLINE floatv pq_to_light(floatv signal) {
  const floatv p = power(minv(signal, 1), 1 / M2);
  return power(quotient(p - C1, C2 - C3 * p), 1 / M1);
}

INLINE floatv light_to_pq(floatv light) {
  const floatv p = power(light, M1);
  return power(quotient(C1 + C2 * p, 1 + C3 * p), M2);
}

/// BT.2100's inverse OETF.
INLINE floatv hlg_to_scene(floatv signal) {
  const float a = 0.17883277f, b = 0.28466892f, c = 0.55991073f;
  signal = maxv(signal, 0);
  return signal <= 0.5f ? signal * signal / 3 : (exp2v((signal - c) * (M_LOG2E_F / a)) + b) / 12;
}

INLINE Colour to_light(constant Tone* tone, Colour colour) {
  UNROLLED(c, 3) {
    const floatv v = colour.c[c];
    colour.c[c] = CURVE == PQ    ? pq_to_light(v)
                  : CURVE == HLG ? hlg_to_scene(v)
                                 : power(v, tone->in_gamma);
  }
  floatv scale = tone->nits_scale;
  if (CURVE == HLG) {
    const floatv luminance = 0.2627f * colour.c[0] + 0.6780f * colour.c[1] + 0.0593f * colour.c[2];
    scale *= power(luminance, tone->in_gamma - 1);
  }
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

/// BT.2390's curve, on the largest component so that hue stays.
INLINE Colour roll_off(constant Tone* tone, Colour colour) {
  const floatv most = maxv(maxv(maxv(colour.c[0], colour.c[1]), colour.c[2]), 1e-10f);
  const floatv signal = minv(light_to_pq(most * tone->target_scale) * (1 / tone->source_signal), 1);
  const float peak = tone->target_signal;
  const float start = 1.5f * peak - 0.5f;
  const floatv t = (signal - start) * (1 / (1 - start));
  const floatv spline =
      start + t * (1 - t) * (1 - t) * (1 - start) + t * t * (3 - 2 * t) * (peak - start);
  const floatv mapped = pq_to_light(spline * tone->source_signal) * (1 / tone->target_scale);
  const floatv ratio = quotient(minv(t > (peak < 1 ? 0 : INFINITY) ? mapped : most, 1), most);
  UNROLLED(c, 3) colour.c[c] *= ratio;
  return colour;
}

/// The curve of OpenEXR's viewers. NaN gives black, and infinity white.
INLINE floatv knee(constant Tone* tone, floatv v) {
  const floatv x = clampv(v - tone->defog, 0, 1e20f) * tone->gain;
  const floatv over = x - tone->knee;
  const floatv z = maxv(over * tone->knee_f, 0);
  // ln(1 + z) / z, by its series where the quotient would lose all precision.
  const floatv bend = z < 0.01f ? 1 - z * (0.5f - z / 3) : log2v(1 + z) * M_LN2_F / z;
  return (over > 0 ? tone->knee + over * bend : x) * (M_SQRT2_F / 16);
}

INLINE Colour map_colour(constant Tone* tone, Colour colour) {
  colour = transform(colour, tone->to_rgb, FACTORS);
  if (CURVE == KNEE) {
    UNROLLED(c, 3) colour.c[c] = knee(tone, colour.c[c]);
  } else if (CURVE != UNCHANGED) {
    colour = into_gamut(transform(to_light(tone, colour), tone->to_target_primaries, ALL_FACTORS));
    if (CURVE != POWER_LAW) colour = roll_off(tone, colour);
  }
  if (CURVE != UNCHANGED)
    UNROLLED(c, 3) colour.c[c] = power(minv(colour.c[c], 1), tone->out_exponent);
  return transform(colour, tone->to_codes, ALL_FACTORS);
}

INLINE Pixels shade(const Job* job, int x, int y, bool inside) {
  const Pixels pixels = load_pixels(job->in, x, y, inside);
  return (Pixels){map_colour(job->tone, pixels.even), map_colour(job->tone, pixels.odd)};
}

SHAPED_KERNEL void tonemap(constant Tone* tone, INPUT(in), OUTPUT(out)) {
  const Job job = {IMAGE(in, IN_FORMAT), tone};
  paint(&job, IMAGE(out, OUT_FORMAT), takes_vectors(job.in), false);
}
