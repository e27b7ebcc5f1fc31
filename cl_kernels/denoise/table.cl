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
/// A picture may be all texture once the first of these shares of its blocks is not smooth.
#define SOME_DETAIL 0.7f
#define MOST_DETAIL 0.85f
/// A frame's noise is all new if this share of the flat blocks' energy has changed.
#define FRESH_SHARE 0.7f
/// Estimates are averaged over this many frames, unless the gain jumps. Once that is under way, one
/// frame's variance counts as at most so many times the average, or of this least one.
#define MEMORY 12.0f
#define MOST_RISE 2.5f
#define FAINT_VARIANCE 0.3f
/// Up to this many exact repeats of a frame, as a change of frame rate makes, are passed over.
#define MOST_REPEATS 4

/// What this frame has to say about one component.
typedef struct {
  SCRATCH const Census* census;
  SCRATCH const float* percentiles;
  global const MeterTuning* tuning;
  Settings settings;
  int kind;  // 0 for luma and 1 for chroma.
  float blocks;
  float detailed;  // The share of the picture that is not smooth.
  float moving;    // The share of the picture that moves.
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
  const float agreement = p[HIGHEST] / (p[QUIETEST_WHITE] + LEAST_VARIANCE);
  const float trust =
      ramp(e->census->white_blocks / e->blocks, 0.25f * t->white_share, t->white_share) *
      MAX(ramp(agreement, 0.5f * t->white_agreement, t->white_agreement), e->reliance);
  const float in_flat_blocks =
      MIN(t->white_bias * p[WHITE + bin], t->white_ceiling * p[HIGHEST_QUARTILE]);
  const float under_texture = p[HIGHEST] - t->texture_leak * MAX(p[OWN] - p[HIGHEST], 0.0f);
  // In text and graphics, the few blocks that are not smooth are no texture.
  const float is_textured = ramp(e->detailed, SOME_DETAIL, MOST_DETAIL);
  return MAX(trust * in_flat_blocks, is_textured * t->texture_bias * under_texture);
}

/// The noise that change shows on a level, over the whole picture.
INLINE float changing_noise(const Evidence* e, int level) {
  global const MeterTuning* t = e->tuning;
  SCRATCH const float* p = e->percentiles;
  const bool fast = e->settings.fast;
  if (e->reliance == 0) return 0;
  const float from_texture =
      (t->detail_in_change + e->moving * t->motion_in_change[fast]) * p[FLAT_OWN];
  const float unevenness = p[COARSE_CHANGE] / (p[FLAT_CHANGE + 2] + LEAST_VARIANCE);
  const float limit = t->uneven_ratio[fast][e->kind];
  const float variance =
      ramp(unevenness, 2 * limit, limit) * MAX(p[FLAT_CHANGE + level] - from_texture, 0.0f);
  return MIN(variance, t->own_ceiling * p[OWN + level]);
}

/// How the change at one brightness compares with that of the whole picture.
INLINE float shape_of_change(const Evidence* e, int bin) {
  if (e->reliance == 0) return 1;
  const float ratio = (e->percentiles[FINE_CHANGE + bin] + LEAST_VARIANCE) /
                      (e->percentiles[FINE_CHANGE + BINS] + LEAST_VARIANCE);
  return MIN(ratio, e->tuning->brightness_ceiling);
}

INLINE void average(global float* mean, float variance, float rate) {
  if (rate <= 1 / MEMORY) variance = MIN(variance, MOST_RISE * MAX(*mean, FAINT_VARIANCE));
  *mean += rate * (variance - *mean);
}

/// Moves what the meter remembers towards this frame's estimates. A codec's key frame brings new
/// noise amid frames that bring none, and would make detail pump. So a frame counts only as far as
/// the one before it did.
INLINE void remember(const Evidence* e, global Noise* noise) {
  SCRATCH const float* p = e->percentiles;
  // Noise under one code is not worth a jump.
  const float now = p[OWN] + 1, before = noise->quietest;
  const bool is_new_scene = !e->settings.compares || noise->cut || before > JUMP * JUMP * now;
  noise->repeats = !is_new_scene && e->census->changed_blocks == 0 ? noise->repeats + 1 : 0;
  if (noise->repeats > 0 && noise->repeats <= MOST_REPEATS) return;

  const bool is_fresh = e->reliance == 1 && p[FLAT_CHANGE] > FRESH_SHARE * p[FLAT_OWN];
  const bool jumps = is_fresh && noise->was_fresh && MAX(now, before) > JUMP * MIN(now, before);
  noise->comparisons = is_new_scene ? 0 : MIN(noise->comparisons + 1, MEMORY);
  const float rate =
      is_new_scene || jumps ? 1 : MIN(e->reliance, noise->reliance) / noise->comparisons;
  UNROLLED(bin, BINS) {
    noise->shape[bin] += rate * (shape_of_change(e, bin) - noise->shape[bin]);
    average(&noise->white[bin], white_noise(e, bin), rate);
  }
  UNROLLED(above, 2) average(&noise->clipped[above], p[CLIPPED + above], rate);
  UNROLLED(level, SURVEYED_LEVELS) average(&noise->changing[level], changing_noise(e, level), rate);
  noise->quietest += MAX(rate, 1 / MEMORY) * (now - before);
  noise->reliance = is_new_scene ? 1 : e->reliance;
  noise->was_fresh = is_new_scene || is_fresh;
}

/// The noise of each level over the whole picture. `white` is the mean of the white noise.
INLINE void coloured_noise(const Evidence* e, global const Noise* noise, float white,
                           float* variances) {
  global const MeterTuning* t = e->tuning;
  const int kind = e->kind;
  float measured[SURVEYED_LEVELS];
  UNROLLED(level, SURVEYED_LEVELS) {
    measured[level] = noise->changing[level];
    if (level > 0)
      measured[level] =
          MIN(measured[level], t->steepest[kind][level - 1] * (measured[level - 1] + LEAST_ENERGY));
    variances[level] = t->coloured_bias[kind][level] * measured[level];
  }
  const float strength = ramp(measured[1], 0.5f * t->strong_variance, t->strong_variance);
  const float calm = ramp(e->moving, t->sparse_moving_share, 0.5f * t->sparse_moving_share);
  variances[0] *= 1 + strength * calm * (t->sparse_bias - 1);
  const float growth =
      1 + t->coarse_growth[kind] * ramp(measured[2] / (measured[1] + LEAST_VARIANCE), 1, 2);
  UNROLLED(level, MOST_LEVELS)
    if (level >= SURVEYED_LEVELS) variances[level] = variances[level - 1] * growth;

  const float excess =
      0.5f * (measured[1] + measured[2]) / (MAX(white, measured[0]) + LEAST_VARIANCE);
  const float colour = ramp(excess, t->colour_margin[kind], 1.5f * t->colour_margin[kind]);
  const float if_white = t->change_bias * measured[0];
  const float still =
      e->settings.coloured ? MIN(e->percentiles[STILL], t->still_ceiling[kind]) - white : 0;
  UNROLLED(level, MOST_LEVELS) {
    variances[level] = MAX(if_white + colour * (variances[level] - if_white),
                           t->still_profile[kind][level] * still);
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

INLINE void update(SCRATCH const Census* census, global const MeterTuning* tuning,
                   Settings settings, int luma_blocks, int blocks, int c, global Noise* noise) {
  Evidence e = {census, census->percentiles, tuning, settings, c > 0, NO_BLOCKS};
  UNROLLED(bin, BINS) e.blocks += census->blocks[bin];
  e.detailed = census->detailed_blocks / (blocks + NO_BLOCKS);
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
                            READS(Tuning) tuning, READS(Reading) readings, global Noise* noises,
                            SCRATCH float16* scratch) {
  SCRATCH Census* census = (SCRATCH Census*)own_scratch(scratch, sizeof(Census) / 4);
  const int c = get_group_id(0);
  global const Reading* own = readings + (c > 0 ? luma_blocks + (c - 1) * chroma_blocks : 0);
  const int blocks = c > 0 ? chroma_blocks : luma_blocks;
  take_census(census, &tuning->meter, own, blocks, readings, luma_blocks);
  if (get_local_id(0) == 0)
    update(census, &tuning->meter, settings, luma_blocks, blocks, c, noises + c);
}
