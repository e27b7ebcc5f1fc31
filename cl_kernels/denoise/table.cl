// From the survey's readings to the table of noise. A work-group takes one component.
//
// There are three kinds of evidence for noise, and the highest estimate counts:
// - blocks whose spectrum is flat show white noise;
// - what changes in the flattest blocks, although motion has been followed, is noise of any colour;
// - coloured noise in one picture looks like texture, so the user must vouch for it.
#define SCALAR_ITEMS
#include "denoise/census.h"
#include "denoise/noise.h"

/// The variance of a picture without noise.
#define LEAST_VARIANCE 0.002f
/// Stands in for a count of 0, by which one can still divide.
#define NO_BLOCKS 1e-3f
/// The frame is a cut if this share of its blocks has lost its history.
#define CUT_SHARE 0.6f
/// Change is evidence once the first of these shares of the blocks has any, and in full from the
/// second on. Below that, the camera or a codec is holding the picture still.
#define SOME_CHANGED 0.3f
#define MOST_CHANGED 0.6f
/// Estimates are averaged over this many frames. When the energy of the quietest blocks changes by
/// this factor, as after a step in gain, white noise is followed at once.
#define MEMORY 12.0f
#define JUMP 2.2f

/// What this frame has to say about one component.
typedef struct {
  SCRATCH const Census* census;
  SCRATCH const float* percentiles;
  global const MeterTuning* tuning;
  Settings settings;
  int kind;  // 0 for luma and 1 for chroma.
  float blocks;
  float moving;  // The share of the picture that moves.
  float reliance;  // How far its change can be relied on, from 0 to 1.
} Evidence;

INLINE float ramp(float v, float from, float to) {
  return MIN(MAX((v - from) / (to - from), 0.0f), 1.0f);
}

/// Where some blocks are much quieter than the white ones, either those are an overlay or these are
/// texture. Only change can tell.
INLINE float white_noise(const Evidence* e, int bin) {
  global const MeterTuning* t = e->tuning;
  SCRATCH const float* p = e->percentiles;
  const float agreement = p[HIGHEST] / (p[WHITE + BINS] + LEAST_VARIANCE);
  const float trust =
      ramp(e->census->white_blocks / e->blocks, 0.25f * t->white_share, t->white_share) *
      MAX(ramp(agreement, 0.5f * t->white_agreement, t->white_agreement), e->reliance);
  const float in_flat_blocks = MIN(t->white_bias * p[WHITE + bin], t->white_ceiling * p[HIGHEST_QUARTILE]);
  const float under_texture = p[HIGHEST] - t->texture_leak * MAX(p[OWN] - p[HIGHEST], 0.0f);
  return MAX(trust * in_flat_blocks, t->texture_bias * under_texture);
}

/// The noise that change shows on a level, over the whole picture.
INLINE float changing_noise(const Evidence* e, int level) {
  global const MeterTuning* t = e->tuning;
  SCRATCH const float* p = e->percentiles;
  const bool fast = e->settings.fast;
  const float from_texture = (t->detail_in_change + e->moving * t->motion_in_change[fast]) * p[FLAT_OWN];
  const float unevenness = p[COARSE_CHANGE] / (p[FLAT_CHANGE + 2] + LEAST_VARIANCE);
  const float limit = t->uneven_ratio[fast][e->kind];
  return ramp(unevenness, 2 * limit, limit) * t->change_bias[e->kind][level] *
         MAX(p[FLAT_CHANGE + level] - from_texture, 0.0f);
}

/// How the change at one brightness compares with that of the whole picture.
INLINE float shape_of_change(const Evidence* e, int bin) {
  const float ratio = (e->percentiles[FINE_CHANGE + bin] + LEAST_VARIANCE) /
                      (e->percentiles[FINE_CHANGE + BINS] + LEAST_VARIANCE);
  return MIN(ratio, e->tuning->brightness_ceiling);
}

/// Moves what the meter remembers towards this frame's estimates.
INLINE void remember(const Evidence* e, global Noise* noise) {
  const float now = e->percentiles[OWN] + LEAST_VARIANCE, before = noise->quietest;
  const float change_rate = e->reliance / MIN(noise->comparisons + 1, MEMORY);
  // Noise under one code is not worth a jump.
  const bool jumps = before == 0 || MAX(now, before) > JUMP * (MIN(now, before) + 1);
  const float white_rate = jumps ? 1 : e->settings.compares ? change_rate : 1 / MEMORY;
  UNROLLED(bin, BINS) {
    if (before == 0) noise->shape[bin] = 1;
    noise->shape[bin] += change_rate * (shape_of_change(e, bin) - noise->shape[bin]);
    noise->white[bin] += white_rate * (white_noise(e, bin) - noise->white[bin]);
  }
  UNROLLED(level, SURVEYED_LEVELS)
    noise->changing[level] += change_rate * (changing_noise(e, level) - noise->changing[level]);
  noise->quietest += MAX(white_rate, 1 / MEMORY) * (now - before);
  noise->comparisons += e->settings.compares;
}

/// The noise of each level over the whole picture. `white` is the mean of the white noise.
INLINE void coloured_noise(const Evidence* e, global const Noise* noise, float white,
                           float* variances) {
  global const MeterTuning* t = e->tuning;
  const int kind = e->kind;
  UNROLLED(level, SURVEYED_LEVELS) {
    variances[level] = MIN(noise->changing[level], t->own_ceiling * e->percentiles[OWN + level]);
    if (level > 0) {
      const float most = t->steepest[kind][level - 1] * (variances[level - 1] + LEAST_ENERGY);
      variances[level] = MIN(variances[level], most);
    }
  }
  const float last_growth = variances[2] / (variances[1] + LEAST_VARIANCE);
  const float growth = 1 + t->coarse_growth[kind] * ramp(last_growth, 1, 2);
  const float excess = 0.5f * (variances[1] + variances[2]) / (MAX(white, variances[0]) + LEAST_VARIANCE);
  const float share = ramp(excess, t->colour_margin[kind], 1.5f * t->colour_margin[kind]);
  const float still =
      e->settings.coloured ? MIN(e->percentiles[STILL], t->still_ceiling[kind]) - white : 0;
  UNROLLED(level, MOST_LEVELS)
    if (level >= SURVEYED_LEVELS) variances[level] = variances[level - 1] * growth;
  const float finest = variances[0];
  UNROLLED(level, MOST_LEVELS) {
    variances[level] = MAX(finest + share * (variances[level] - finest), t->still_profile[kind][level] * still);
  }
}

/// Fills one brightness of the table.
INLINE void tabulate_bin(const Evidence* e, const float* coloured, int bin, global Noise* noise) {
  UNROLLED(level, MOST_LEVELS)
    noise->variance[level][bin] = MAX(noise->white[bin], noise->shape[bin] * coloured[level]);
  const float sigma = e->settings.sigma, most = e->settings.max_sigma * e->settings.max_sigma;
  const float scale = MIN(most / (sample_variance(noise, bin) + 1e-9f), 1.0f);
  UNROLLED(level, MOST_LEVELS) {
    const bool given = e->kind == 0 && sigma >= 0;
    const float variance = given ? sigma * sigma : scale * noise->variance[level][bin];
    noise->variance[level][bin] = MAX(variance, LEAST_VARIANCE);
  }
}

INLINE float share_of_blocks(const Evidence* e, int bin) {
  return (e->census->blocks[bin] + NO_BLOCKS / BINS) / e->blocks;
}

INLINE void update(SCRATCH const Census* census, global const MeterTuning* tuning, Settings settings,
                   int luma_blocks, int c, global Noise* noise) {
  Evidence e = {census, census->percentiles, tuning, settings, c > 0, NO_BLOCKS};
  UNROLLED(bin, BINS) e.blocks += census->blocks[bin];
  e.moving = census->moving_blocks / (luma_blocks + NO_BLOCKS);
  noise->cut = census->lost_blocks > CUT_SHARE * luma_blocks;
  if (settings.compares && !noise->cut)
    e.reliance = ramp(census->changed_blocks / e.blocks, SOME_CHANGED, MOST_CHANGED);
  remember(&e, noise);

  float white = 0, coloured[MOST_LEVELS], variance = 0;
  UNROLLED(bin, BINS) white += share_of_blocks(&e, bin) * noise->white[bin];
  coloured_noise(&e, noise, white, coloured);
  UNROLLED(bin, BINS) {
    tabulate_bin(&e, coloured, bin, noise);
    variance += share_of_blocks(&e, bin) * sample_variance(noise, bin);
  }
  noise->sigma = sqrt(variance);
  const bool has_extremes = census->least <= census->most;
  noise->floor = has_extremes ? (float)census->least / UNIT : -1e6f;
  noise->ceiling = has_extremes ? (float)census->most / UNIT : 1e6f;
}

SHAPED_KERNEL void tabulate(int luma_blocks, int chroma_blocks, Settings settings,
                            READS(Tuning) tuning, READS(Reading) readings, WRITES(Noise) noises,
                            SCRATCH float16* scratch) {
  SCRATCH Census* census = (SCRATCH Census*)own_scratch(scratch, sizeof(Census) / 4);
  const int c = get_group_id(0);
  global const Reading* own = readings + (c > 0 ? luma_blocks + (c - 1) * chroma_blocks : 0);
  take_census(census, &tuning->meter, settings.fast, own, c > 0 ? chroma_blocks : luma_blocks, readings, luma_blocks);
  if (get_local_id(0) == 0) update(census, &tuning->meter, settings, luma_blocks, c, noises + c);
}
