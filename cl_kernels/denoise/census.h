// Sums the survey's readings of one component up, as percentiles of the blocks' energies.
#include "denoise/histogram.h"
#include "kit/layer_layout.h"

/// Rounding to 8 bits alone leaves 1/12. Blocks with much less are bars, graphics or clipped, or
/// have been copied from the last frame, and say nothing about the noise.
#define BLANK_ENERGY 0.03f
/// The most that rounding leaves at the highest frequencies, as in a drawn gradient.
#define SMOOTH_ENERGY 0.15f
/// A block with more energy than this, in which that share of the samples yet equals a neighbour,
/// is text or graphics.
#define DRAWN_ENERGY 4
#define DRAWN_SHARE 0.55f
/// A block shows clipping if its mean lies within this many sigmas of the picture's extreme.
#define CLIP_REACH 2.0f
/// A block has lost its history if it is brighter or darker than that by this many codes, or if it
/// has more coarse detail than noise makes, and most of that has changed.
#define LOST_OFFSET 10
#define LOST_DETAIL 200

/// The histograms, each of which gives one percentile.
enum {
  // One for each bin of brightness, and one for all.
  WHITE,                           // Level 0 of the blocks whose spectrum is flat.
  FINE_CHANGE = WHITE + BINS + 1,  // The change of levels 0 and 1.

  HIGHEST = FINE_CHANGE + BINS + 1,
  OWN,                                      // One for each level.
  COARSE_CHANGE = OWN + SURVEYED_LEVELS,    // That of level 2.
  COARSE_OWN,                               // Level 2 of the blocks that have changed.
  FLAT_OWN,                                 // Level 0 of the flattest of those,
  FLAT_CHANGE,                              // and their change on each level.
  CLIPPED = FLAT_CHANGE + SURVEYED_LEVELS,  // White noise before it was clipped: below, and above.
  HISTOGRAMS = CLIPPED + 2,

  // Further percentiles of those.
  HIGHEST_QUARTILE = HISTOGRAMS,
  QUIETEST_WHITE,
  STILL,  // Of level 2 of OWN.
  PERCENTILES
};

/// NoiseMeter allots room for this.
typedef struct {
  Histogram histograms[HISTOGRAMS];
  float percentiles[PERCENTILES];
  int blocks[BINS];
  int white_blocks, changed_blocks;
  int detailed_blocks;             // Those that are neither blank nor smooth.
  int moving_blocks, lost_blocks;  // Of luma, whatever the component.
  int least, most;                 // In the units of layers.
} Census;

INLINE bool is_blank(global const Reading* r) {
  return r->own[0] + r->own[1] < 2 * BLANK_ENERGY ||
         (r->own[0] > DRAWN_ENERGY && r->equal_neighbours > DRAWN_SHARE);
}
INLINE bool has_changed(global const Reading* r) {
  return !is_blank(r) && r->change[0] + r->change[1] >= 2 * BLANK_ENERGY;
}
/// What the history had and the frame has not is no noise of the frame.
INLINE float change_of(global const Reading* r, int level) {
  return MIN(r->change[level], r->own[level]);
}

INLINE bool is_lost(global const Reading* r) {
  const bool has_detail = r->own[2] > LOST_DETAIL + 2 * r->own[0];
  return MAX(r->offset, -r->offset) > LOST_OFFSET ||
         (has_detail && r->change[2] > 0.5f * r->own[2]);
}

INLINE bool looks_white(global const MeterTuning* t, global const Reading* r) {
  return !is_blank(r) && r->highest >= SMOOTH_ENERGY &&
         r->own[0] < t->white_ratio[0] * r->highest && r->own[1] < t->white_ratio[1] * r->highest &&
         r->highest < 2 * r->own[1];
}

INLINE void enter_block(SCRATCH Census* census, global const MeterTuning* t,
                        global const Reading* r) {
  if (is_blank(r)) return;
  SCRATCH Histogram* h = census->histograms;
  const int bin = clampi(r->brightness * (BINS / 256.0f), 0, BINS - 1);
  count(&census->blocks[bin]);
  lower(&census->least, MAX(r->least, -1e6f) * UNIT);
  raise(&census->most, MIN(r->most, 1e6f) * UNIT);
  UNROLLED(level, SURVEYED_LEVELS) enter(h + OWN + level, r->own[level]);
  if (has_changed(r)) {
    count(&census->changed_blocks);
    enter(h + FINE_CHANGE + bin, change_of(r, 0) + change_of(r, 1));
    enter(h + COARSE_CHANGE, change_of(r, 2));
    enter(h + COARSE_OWN, r->own[2]);
  }
  if (r->highest < SMOOTH_ENERGY) return;
  count(&census->detailed_blocks);
  // Fine texture can be as white as noise, but it does not change.
  const float from_texture = (t->detail_in_change + r->moves * t->motion_in_change[0]) * r->own[0];
  const bool is_comparable = has_changed(r) && !is_lost(r);
  const float most = is_comparable ? t->white_over_change * (r->change[0] - from_texture) : FLT_MAX;
  enter(h + HIGHEST, MIN(r->highest, most));
  if (looks_white(t, r)) {
    count(&census->white_blocks);
    enter(h + WHITE + bin, MIN(r->own[0], most));
  }
}

/// Level 2 picks these blocks, since texture shows most there. That hardly favours the blocks whose
/// finer levels happen to have little noise.
INLINE void enter_if_flat(SCRATCH Census* census, global const Reading* r) {
  if (!has_changed(r) || r->own[2] > census->percentiles[COARSE_OWN]) return;
  enter(census->histograms + FLAT_OWN, r->own[0]);
  UNROLLED(level, SURVEYED_LEVELS)
    enter(census->histograms + FLAT_CHANGE + level, change_of(r, level));
}

/// Clipping cuts off a part of Gaussian noise. If the mean lies d of the remaining sigmas from the
/// clip, the sigma was about 1 + 0.3 / d^2 times as large.
INLINE void enter_if_clipped(SCRATCH Census* census, global const MeterTuning* t,
                             global const Reading* r) {
  if (!looks_white(t, r)) return;
  UNROLLED(above, 2) {
    const float extreme = above ? r->most : r->least, distance = r->brightness - extreme;
    const float d2 = MAX(distance * distance / r->own[0], 0.3f);
    if ((int)(extreme * UNIT) != (above ? census->most : census->least) ||
        d2 > CLIP_REACH * CLIP_REACH)
      continue;
    enter(census->histograms + CLIPPED + above, r->own[0] * (1 + 0.3f / d2) * (1 + 0.3f / d2));
  }
}

INLINE void find_percentile(SCRATCH Census* census, global const MeterTuning* t, int which) {
  int histogram = which;
  float share = 0.5f;
  if (which < FINE_CHANGE) share = t->white_percentile;
  if (which >= FINE_CHANGE && which < COARSE_CHANGE) share = t->quiet_percentile;
  if (which == HIGHEST) share = t->highest_percentile;
  if (which == COARSE_OWN) share = t->flat_percentile;
  if (which == HIGHEST_QUARTILE) histogram = HIGHEST, share = 0.25f;
  if (which == QUIETEST_WHITE) histogram = WHITE + BINS, share = t->quiet_percentile;
  if (which == STILL) histogram = OWN + 2, share = t->still_percentile;
  census->percentiles[which] = percentile(census->histograms + histogram, share);
}

INLINE void clear_counts(SCRATCH Census* census) {
  UNROLLED(bin, BINS) census->blocks[bin] = 0;
  census->white_blocks = census->changed_blocks = census->detailed_blocks = 0;
  census->moving_blocks = census->lost_blocks = 0;
  census->least = INT_MAX;
  census->most = INT_MIN;
}

/// For the whole work-group.
INLINE void take_census(SCRATCH Census* census, global const MeterTuning* t,
                        global const Reading* readings, int blocks, global const Reading* luma,
                        int luma_blocks) {
  SHARE_BLOCKS(bucket, BUCKETS, 1, which, HISTOGRAMS, 1) {
    census->histograms[which].counts[bucket] = 0;
    if (bucket == 0 && which == 0) clear_counts(census);
  }
  sync_tile();
  SHARE_BLOCKS(i, MAX(MAX(blocks, luma_blocks), 1), 1, unused, 1, 1) {
    if (i < blocks) enter_block(census, t, readings + i);
    if (i >= luma_blocks) continue;
    if (is_lost(luma + i)) count(&census->lost_blocks);
    if (luma[i].moves > 0) count(&census->moving_blocks);
  }
  sync_tile();
  SHARE_BLOCKS(bucket, BUCKETS + 1, 1, i, 2, 1) {
    if (bucket < BUCKETS) pool(census->histograms + (i == 0 ? WHITE : FINE_CHANGE), bucket);
    if (bucket == BUCKETS && i == 0) find_percentile(census, t, COARSE_OWN);
  }
  sync_tile();
  SHARE_BLOCKS(i, MAX(blocks, 1), 1, unused, 1, 1) {
    if (i >= blocks) continue;
    enter_if_flat(census, readings + i);
    enter_if_clipped(census, t, readings + i);
  }
  sync_tile();
  SHARE_BLOCKS(which, PERCENTILES, 1, unused, 1, 1) find_percentile(census, t, which);
  sync_tile();
}
