// What the denoiser knows about the noise.
#include "denoise_layers.h"

#define LEVELS 6
#define BINS 6
#define BUCKETS 128

/// Shared with denoise_noise.cpp.
typedef struct {
  /// By component, level and brightness: the variance, in 8-bit codes, of the white noise that
  /// would have that level's energy.
  float variance[3][LEVELS][BINS];
  uint lost_blocks;                     // Those that motion search could not find in this frame.
  uint histogram[3][2][BINS][BUCKETS];  // Of the blocks' fine and coarse energy.
  uint changes[BUCKETS];                // Of how much the blocks of luma differ from their history.
  float change;  // The recent peak of its median, or 0 before anything has changed.
} Noise;

/// Eight buckets to the octave, from a variance of 1/16. `variance` is in working units.
INLINE int bucket_of(float variance) {
  return clamp(8 * log2(variance / (UNIT * UNIT) + 1e-9f) + 32, 0.0f, BUCKETS - 1.0f);
}

/// A variance in working units, as a function of brightness.
typedef struct {
  float at[BINS];
} Curve;

INLINE Curve level_curve(global const Noise* noise, int c, int level, float gain) {
  Curve curve;
  UNROLLED(b, BINS) curve.at[b] = gain * UNIT * UNIT * noise->variance[c][level][b];
  return curve;
}

/// The noise of a single sample: the finest level has three quarters of it.
INLINE Curve sample_curve(global const Noise* noise, int c, float gain) {
  Curve curve = level_curve(noise, c, 0, 0.75f * gain);
  UNROLLED(b, BINS) curve.at[b] += level_curve(noise, c, 1, 0.25f * gain).at[b];
  return curve;
}

INLINE float mean_of(Curve curve) {
  float sum = 0;
  UNROLLED(b, BINS) sum += curve.at[b];
  return sum / BINS;
}

/// Linear between the bins' centres, as a sum of ramps, which needs no gather.
#define DEFINE_LOOK_UP(name, type, saturate)                                        \
  INLINE type name(Curve curve, type luma) {                                        \
    const type bin = luma * (BINS / (256 * UNIT)) - 0.5f;                           \
    type v = curve.at[0];                                                           \
    UNROLLED(b, BINS - 1) v += (curve.at[b + 1] - curve.at[b]) * saturate(bin - b); \
    return v;                                                                       \
  }

#if AVX512
INLINE floatv look_up(Curve curve, floatv luma) {
  floatv slopes = 0, intercepts = 0;
  UNROLLED(b, BINS) {
    slopes[b] = b + 1 < BINS ? curve.at[b + 1] - curve.at[b] : 0;
    intercepts[b] = curve.at[b] - b * slopes[b];
  }
  const floatv bin = clampv(luma * (BINS / (256 * UNIT)) - 0.5f, 0, BINS - 1);
  const intv index = CONVERT(int, bin);
  return permute(intercepts, intercepts, index) + bin * permute(slopes, slopes, index);
}
#else
DEFINE_LOOK_UP(look_up, floatv, saturated)
#endif

/// What is left of the noise after the temporal filter, with a margin for its estimate.
#define RESIDUAL(share) ((share) * (1.2f / 255))
