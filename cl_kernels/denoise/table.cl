// From the survey's readings to the table of noise. A work-group takes one component.
//
// Noise is what the quietest blocks have, on three kinds of evidence, of which the highest counts:
// - white noise, in blocks whose spectrum is flat;
// - noise of any colour, in what changes from frame to frame although motion has been followed;
// - coloured noise in one picture. It looks like texture, so the user must vouch for it.
#define SCALAR_ITEMS
#include "denoise/noise.h"
#include "tile.h"

/// Histograms have this many buckets to the octave, from this energy on.
#define BUCKETS_PER_OCTAVE 6
#define LEAST_ENERGY 0.0625f
/// Rounding to 8 bits alone leaves 1/12. Blocks with much less are bars, graphics or clipped, or
/// have been copied from the last frame, and say nothing about the noise.
#define BLANK_ENERGY 0.03f
/// The most that rounding leaves at the highest frequencies, as in a drawn gradient.
#define SMOOTH_ENERGY 0.15f
/// The variance of a picture without noise.
#define LEAST_VARIANCE 0.002f
/// Each bin borrows this share of its neighbours' blocks, and this of all, to fill the thin ones.
#define FROM_NEIGHBOURS 0.12f
#define FROM_ALL 0.01f
/// The frame is a cut if this share of its blocks is brighter or darker by this many codes.
#define CUT_SHARE 0.6f
#define CUT_OFFSET 10
/// Change is evidence once the first of these shares of the blocks has any, and in full from the
/// second on. Below that, the camera or the codec is holding the picture still.
#define SOME_CHANGED 0.3f
#define MOST_CHANGED 0.6f
/// Estimates are averaged over this many frames. When the energy of the quietest blocks changes by
/// this factor, as after a step in gain, white noise is followed at once.
#define MEMORY 12.0f
#define JUMP 2.2f

#define ALL_BINS BINS

/// The percentiles that the estimates need, for each bin and for all together.
enum {
  WHITE_LEVEL,
  HIGHEST_LOW,
  HIGHEST_QUARTILE,
  CHANGE_MEDIAN,
  CHANGE_LOW,
  OWN_LOW = CHANGE_LOW + SURVEYED_LEVELS,
  STILL_LOW = OWN_LOW + SURVEYED_LEVELS,
  PERCENTILES = STILL_LOW + SURVEYED_LEVELS
};

/// NoiseMeter allots room for this.
typedef struct {
  float counts[MEASURES][BINS + 1][BUCKETS + 1];  // Ints until they are pooled.
  float percentiles[PERCENTILES][BINS + 1];
  int blocks[BINS], white_blocks, changed_blocks, lost_blocks;
  int least, most;  // In the units of layers.
} Census;

#if SERIAL
INLINE void count(SCRATCH int* p) { ++*p; }
INLINE void lower(SCRATCH int* p, int v) { *p = MIN(*p, v); }
INLINE void raise(SCRATCH int* p, int v) { *p = MAX(*p, v); }
#else
#define count atomic_inc
#define lower atomic_min
#define raise atomic_max
#endif

/// A float's bits are its logarithm, with straight lines between the powers of two.
#define BUCKET_BITS ((1 << 23) / BUCKETS_PER_OCTAVE)
INLINE int bucket_of(float energy) {
  return MIN((as_int(MAX(energy, LEAST_ENERGY)) - as_int(LEAST_ENERGY)) / BUCKET_BITS, BUCKETS - 1);
}
INLINE float energy_at(float bucket) {
  return as_float(as_int(LEAST_ENERGY) + (int)(bucket * BUCKET_BITS));
}

INLINE float ramp(float v, float from, float to) {
  return MIN(MAX((v - from) / (to - from), 0.0f), 1.0f);
}

INLINE void enter(SCRATCH Census* census, int measure, int bin, float energy) {
  count((SCRATCH int*)&census->counts[measure][bin][bucket_of(energy)]);
}

INLINE void enter_block(SCRATCH Census* census, global const MeterTuning* t,
                        global const Reading* r) {
  if (r->own[0] + r->own[1] < 2 * BLANK_ENERGY) return;
  const int bin = clampi(r->brightness * (BINS / 256.0f), 0, BINS - 1);
  count(&census->blocks[bin]);
  lower(&census->least, MAX(r->least, -1e6f) * UNIT);
  raise(&census->most, MIN(r->most, 1e6f) * UNIT);
  UNROLLED(level, SURVEYED_LEVELS) enter(census, OWN + level, bin, r->own[level]);
  const bool changed = r->change[0] + r->change[1] >= 2 * BLANK_ENERGY;
  if (changed) {
    count(&census->changed_blocks);
    UNROLLED(level, SURVEYED_LEVELS)
      enter(census, CHANGE + level, bin, MIN(r->change[level], r->own[level]));
  }
  // Fine texture can be as white as noise, but it does not change.
  const float most = changed ? t->white_over_change * r->change[0] : FLT_MAX;
  if (r->highest > SMOOTH_ENERGY) enter(census, HIGHEST, bin, MIN(r->highest, most));
  if (r->own[0] < t->white_ratio[0] * r->highest && r->own[1] < t->white_ratio[1] * r->highest &&
      r->highest < 2 * r->own[1] && r->highest > SMOOTH_ENERGY) {
    count(&census->white_blocks);
    enter(census, WHITE, bin, MIN(r->own[0], most));
  }
}

/// Turns one bucket's counts into floats, and shares them between the bins.
INLINE void pool(SCRATCH Census* census, int measure, int bucket) {
  float own[BINS], from_darker[BINS], all = 0, carried = 0;
  UNROLLED(bin, BINS) {
    own[bin] = as_int(census->counts[measure][bin][bucket]);
    all += own[bin];
    from_darker[bin] = carried;
    carried = FROM_NEIGHBOURS * (carried + own[bin]);
  }
  carried = 0;
  UNROLLED(i, BINS) {
    const int bin = BINS - 1 - i;
    census->counts[measure][bin][bucket] = own[bin] + from_darker[bin] + carried + FROM_ALL * all;
    carried = FROM_NEIGHBOURS * (carried + own[bin]);
  }
  census->counts[measure][ALL_BINS][bucket] = all;
}

/// 0 for an empty histogram.
INLINE float percentile(SCRATCH const float* counts, float share) {
  float total = 0;
  for (int i = 0; i < BUCKETS; ++i) total += counts[i];
  if (total == 0) return 0;
  float wanted = total * MIN(share, 0.99f);
  int i = 0;
  for (; i < BUCKETS - 1 && counts[i] < wanted; ++i) wanted -= counts[i];
  return energy_at(i + wanted / MAX(counts[i], wanted));
}

INLINE float find_percentile(SCRATCH const Census* census, global const MeterTuning* t, int which,
                             int bin) {
  int measure = WHITE;
  float share = t->white_percentile;
  if (which == HIGHEST_LOW) measure = HIGHEST, share = 0.05f;
  if (which == HIGHEST_QUARTILE) measure = HIGHEST, share = 0.25f;
  if (which == CHANGE_MEDIAN) measure = CHANGE, share = 0.5f;
  if (which >= CHANGE_LOW) measure = CHANGE + which - CHANGE_LOW, share = t->change_percentile;
  if (which >= OWN_LOW) measure = OWN + which - OWN_LOW, share = t->own_percentile;
  if (which >= STILL_LOW) measure = OWN + which - STILL_LOW, share = t->still_percentile;
  return percentile(census->counts[measure][bin], share);
}

#define AT_BIN(which) census->percentiles[which][bin]
#define OVERALL(which) census->percentiles[which][ALL_BINS]

/// Where some blocks are much quieter than the white ones, either those are an overlay or these are
/// texture. Only `evidence` from change can tell.
INLINE float white_noise(SCRATCH const Census* census, global const MeterTuning* t, int bin,
                         float blocks, float evidence) {
  const float agreement = OVERALL(HIGHEST_LOW) / (OVERALL(WHITE_LEVEL) + LEAST_VARIANCE);
  const float trust = ramp(census->white_blocks / blocks, 0.25f * t->white_share, t->white_share) *
                      MAX(ramp(agreement, 0.5f * t->white_agreement, t->white_agreement), evidence);
  const float flat =
      MIN(t->white_bias * AT_BIN(WHITE_LEVEL), t->white_ceiling * OVERALL(HIGHEST_QUARTILE));
  const float leak = t->texture_leak * MAX(OVERALL(OWN_LOW) - OVERALL(HIGHEST_LOW), 0.0f);
  const float under_texture = MIN(AT_BIN(HIGHEST_LOW), OVERALL(HIGHEST_LOW)) - leak;
  return MAX(trust * flat, t->texture_bias * under_texture);
}

/// What the change of the quietest blocks is to be multiplied by.
INLINE float trust_in_change(SCRATCH const Census* census, global const MeterTuning* t, int kind) {
  const float change = OVERALL(CHANGE_LOW) + LEAST_VARIANCE;
  const float share = change / (OVERALL(OWN_LOW) + LEAST_VARIANCE);
  const float unevenness = OVERALL(CHANGE_MEDIAN) / (t->uneven_ratio[kind] * change);
  const float restless = ramp(share, 0.5f * t->restless_share, t->restless_share);
  return ramp(share, t->faint_share[kind], 2 * t->faint_share[kind]) *
         (1 + t->restless_boost[kind] * restless) / (1 + unevenness * unevenness);
}

/// What is the same for all bins.
typedef struct {
  float blocks;
  bool cut;
  float evidence;                 // How far this frame's change can be relied on, from 0 to 1.
  float white_rate, change_rate;  // The shares of this frame in the running means.
} Update;

INLINE Update plan_update(SCRATCH const Census* census, Settings settings, int luma_blocks,
                          global const Noise* noise) {
  Update u = {1e-3f};
  UNROLLED(bin, BINS) u.blocks += census->blocks[bin];
  u.cut = census->lost_blocks > CUT_SHARE * luma_blocks;
  const bool compared = settings.compares && !u.cut;
  u.evidence = compared ? ramp(census->changed_blocks / u.blocks, SOME_CHANGED, MOST_CHANGED) : 0;
  u.change_rate = u.evidence / MIN(noise->comparisons + 1, MEMORY);

  // Noise under one code is not worth a jump.
  const float now = OVERALL(OWN_LOW), before = noise->quietest;
  const bool jumps = before == 0 || MAX(now, before) > JUMP * (MIN(now, before) + 1);
  u.white_rate = jumps ? 1 : settings.compares ? u.change_rate : 1 / MEMORY;
  return u;
}

INLINE void update_bin(SCRATCH const Census* census, global const MeterTuning* t,
                       Settings settings, Update u, global Noise* noise, int c, int bin) {
  const int kind = c > 0;  // Luma or chroma.
  float white = noise->white[bin];
  white += u.white_rate * (white_noise(census, t, bin, u.blocks, u.evidence) - white);
  noise->white[bin] = white;
  const float trust = trust_in_change(census, t, kind);
  float coloured[MOST_LEVELS];
  UNROLLED(level, SURVEYED_LEVELS) {
    const float change =
        MIN(AT_BIN(CHANGE_LOW + level), t->brightness_ceiling * OVERALL(CHANGE_LOW + level));
    float mean = noise->changing[level][bin];
    mean += u.change_rate * (trust * t->change_bias[kind][level] * change - mean);
    noise->changing[level][bin] = mean;
    coloured[level] = MIN(mean, t->own_bias[kind][level] * AT_BIN(OWN_LOW + level));
    if (level > 0) coloured[level] = MIN(coloured[level], t->steepest[kind][level - 1] * coloured[level - 1]);
  }
  if (settings.coloured) {
    UNROLLED(level, SURVEYED_LEVELS) {
      const float factor = t->still_bias[kind][level];
      coloured[level] =
          MAX(coloured[level], MIN(factor * OVERALL(STILL_LOW + level), t->still_ceiling[kind]));
    }
  }
  const float growth = powr(MAX(coloured[2] / (coloured[1] + LEAST_VARIANCE), 1e-3f), t->coarse_growth[kind]);
  UNROLLED(level, MOST_LEVELS) {
    if (level >= SURVEYED_LEVELS) coloured[level] = coloured[level - 1] * growth;
    noise->variance[level][bin] = MAX(white, MIN(coloured[level], 
 white + 2 * (coloured[level] - t->colour_margin * white)));
  }
  const float limit = settings.max_sigma * settings.max_sigma;
  const float scale = MIN(limit / (sample_variance(noise, bin) + 1e-9f), 1.0f);
  UNROLLED(level, MOST_LEVELS) {
    const float variance = c == 0 && settings.sigma >= 0 ? settings.sigma * settings.sigma
                                                         : scale * noise->variance[level][bin];
    noise->variance[level][bin] = MAX(variance, LEAST_VARIANCE);
  }
}

SHAPED_KERNEL void tabulate(int luma_blocks, int chroma_blocks, Settings settings,
                            READS(Tuning) tuning, READS(Reading) readings, global Noise* noises,
                            SCRATCH float16* scratch) {
  SCRATCH Census* census = (SCRATCH Census*)own_scratch(scratch, sizeof(Census) / 4);
  global const MeterTuning* t = &tuning->meter;
  const int c = get_group_id(0);
  global Noise* noise = noises + c;
  const bool leads = get_local_id(0) == 0;

  SHARE_BLOCKS(i, (int)sizeof(Census) / 4, 1, unused, 1, 1)((SCRATCH int*)census)[i] = 0;
  sync_tile();
  if (leads) census->least = INT_MAX, census->most = INT_MIN;
  sync_tile();
  global const Reading* own = readings + (c > 0 ? luma_blocks + (c - 1) * chroma_blocks : 0);
  SHARE_BLOCKS(i, MAX(MAX(luma_blocks, chroma_blocks), 1), 1, unused, 1, 1) {
    if (i < (c > 0 ? chroma_blocks : luma_blocks)) enter_block(census, t, own + i);
    if (i < luma_blocks && MAX(readings[i].offset, -readings[i].offset) > CUT_OFFSET)
      count(&census->lost_blocks);
  }
  sync_tile();
  SHARE_BLOCKS(bucket, BUCKETS, 1, measure, MEASURES, 1) pool(census, measure, bucket);
  sync_tile();
  SHARE_BLOCKS(bin, BINS + 1, 1, which, PERCENTILES, 1)
    AT_BIN(which) = find_percentile(census, t, which, bin);
  sync_tile();
  const Update update = plan_update(census, settings, luma_blocks, noise);
  if (!SERIAL) barrier(CLK_GLOBAL_MEM_FENCE);
  SHARE_BLOCKS(bin, BINS, 1, unused, 1, 1) update_bin(census, t, settings, update, noise, c, bin);
  if (!SERIAL) barrier(CLK_GLOBAL_MEM_FENCE);
  if (!leads) return;

  noise->cut = update.cut;
  noise->comparisons += settings.compares;
  noise->quietest += MAX(update.white_rate, 1 / MEMORY) * (OVERALL(OWN_LOW) + LEAST_VARIANCE - noise->quietest);
  noise->floor = (float)census->least / UNIT, noise->ceiling = (float)census->most / UNIT;
  if (census->least > census->most) noise->floor = -1e6f, noise->ceiling = 1e6f;
  float variance = 0;
  UNROLLED(bin, BINS) variance += (census->blocks[bin] + 1e-3f / BINS) * sample_variance(noise, bin);
  noise->sigma = sqrt(variance / update.blocks);
}
