// Looking up the noise of a place in the picture.
#include "denoise/state.h"
#include "kit/layer.h"

#define BIN_WIDTH (256.0f * UNIT / BINS)

/// The gain has jumped if the energy of noise changes by this factor from one frame to the next.
#define JUMP 2.2f

/// Layers hold shares from 0 to 1 in these steps.
#define SHARE_UNIT 16384.0f

#if LANES == 1

/// A variance as a function of brightness, which is linear between the centres of the bins.
typedef struct {
  global const float* at;
  float scale;
} Curve;

INLINE Curve noise_curve(global const Noise* noise, int level, float scale) {
  return (Curve){noise->variance[level], scale};
}

INLINE float look_up(Curve curve, float brightness) {
  const float position = clampv(brightness * (1 / BIN_WIDTH) - 0.5f, 0, BINS - 1.001f);
  const uint bin = position;
  global const float* at = curve.at + bin;
  return curve.scale * (at[0] + (position - bin) * (at[1] - at[0]));
}

#else

/// The same as a sum of hinges at those centres, which needs no gather.
typedef struct {
  float base, bends[BINS];
} Curve;

INLINE float bin_centre(int bin) { return (bin + 0.5f) * BIN_WIDTH; }

INLINE Curve noise_curve(global const Noise* noise, int level, float scale) {
  global const float* at = noise->variance[level];
  Curve curve = {scale * at[0]};
  float slope = 0;
  UNROLLED(bin, BINS) {
    const float next = bin + 1 < BINS ? (at[bin + 1] - at[bin]) * (scale / BIN_WIDTH) : 0;
    curve.bends[bin] = next - slope;
    curve.base -= curve.bends[bin] * bin_centre(bin);
    slope = next;
  }
  return curve;
}

/// Always positive, although the terms may cancel.
INLINE floatv look_up(Curve curve, floatv brightness) {
  floatv v = curve.base;
  UNROLLED(bin, BINS) v += curve.bends[bin] * maxv(brightness, bin_centre(bin));
  return maxv(v, 1e-3f);
}

#endif

/// The variance of a single sample, of which each level has three quarters of what is left.
INLINE float sample_variance(global const Noise* noise, int bin) {
  return 0.75f * noise->variance[0][bin] + 0.1875f * noise->variance[1][bin] +
         0.0625f * noise->variance[2][bin];
}

/// The filter in time records the share of the noise that it has removed, so that a layer of zeros
/// stands for a new history. This gives the share that is left.
INLINE floatv residual_of(floatv removed) { return 1 - removed * (1 / SHARE_UNIT); }

/// The share of the noise that a filter in space is to assume. See `ShrinkTuning::settled`.
INLINE floatv assumed_residual(floatv removed, float settled) {
  const floatv residual = maxv(residual_of(removed), 1e-3f);
  return residual * (settled + (1 - settled) * residual);
}
