// The filter in time. Whatever of the frame's difference from its history looks like noise is taken
// from the frame, band by band, and the rest is the new history.
//
// For each band this is a Kalman filter. Its state is the share of one frame's noise that is left
// in the history, and a difference beyond what both noises explain is taken for a change of the
// scene. The history is never filtered in space, so blur does not build up.
#define SCALAR_ITEMS
#define STEP 1
#define HALVES true
#define JUDGES_LOW_BAND true
#include "denoise/wavelet.h"
#include "kit/motion.h"

/// What is known of the history's noise moves in runs of this many cells, by the vector at the
/// middle of each.
#define CELL_RUN 16

/// The most change, over the noise, that a level hands on to the next finer one.
#define MOST_CHANGE 8.0f

struct Arguments {
  // Those of BlendTuning, for this level and component.
  float band_pooling, margin, rest_margin, slope, curvature, lag, drift, repeat_ratio, guidance;
  float amount;
  Layer removed, last_removed;  // The shares of the noise that are gone from the history.
  global const int2* vectors;
  MotionLayout motion;
  int2 halvings;  // From luma's samples to the cells.
};

INLINE int2 vector_of_run(const Arguments* args, int x, int y) {
  const int middle = (x & -CELL_RUN) + CELL_RUN / 2;
  return FAST ? 0 : vector_at(args->vectors, args->motion, args->halvings, middle, y);
}

INLINE floatv residual_in_history(const Arguments* args, int x, int y, int2 vector) {
  const int2 v = shifted_down(vector, MOTION_PHASE_BITS + args->halvings);
  return residual_of(load_at(args->last_removed, loadable(args->last_removed, x + v.x), y + v.y));
}

/// Variances are in units of one frame's noise. The note is the change, up to MOST_CHANGE: where a
/// coarse level has changed, the finer ones have too, although their noise may hide it.
INLINE Judgement judge(const Arguments* args, const Cells* cells) {
  const int2 vector = vector_of_run(args, cells->x, cells->y);
  const float margin = !FAST && (vector.x | vector.y) == 0 ? args->rest_margin : args->margin;
  const floatv residual = residual_in_history(args, cells->x, cells->y, vector);
  const floatv expected = 1 + residual;
  floatv pooled = -0.0f;
  UNROLLED(b, JUDGED_BANDS) pooled += cells->energy[b];
  pooled *= args->band_pooling / JUDGED_BANDS;
  const floatv inherited = args->guidance * (MOST_CHANGE / SHARE_UNIT) * cells->guide;
  Judgement judgement;
  floatv new_residual = -0.0f, all_change = -0.0f;
  UNROLLED(b, JUDGED_BANDS) {
    const floatv energy = pooled + (1 - args->band_pooling) * cells->energy[b];
    floatv change = args->slope * maxv(energy + inherited - margin * expected, 0);
    all_change += change;
    change += args->curvature * change * change;
    const floatv keep = args->amount * reciprocal(expected + args->drift + change);
    const floatv take = 1 - keep;
    // Twice the covariance of both noises, which only a difference that is too small reveals.
    const floatv common = maxv(expected - args->repeat_ratio * energy, 0);
    new_residual += keep * (keep * (residual + args->lag * change) + take * common) + take * take;
    judgement.noise_share[b] = keep;
  }
  store_samples(args->removed, cells->x, cells->y,
                maxv(SHARE_UNIT - new_residual * (SHARE_UNIT / JUDGED_BANDS), 0));
  judgement.note = minv(all_change * (SHARE_UNIT / MOST_CHANGE / JUDGED_BANDS), SHARE_UNIT);
  return judgement;
}

/// `pictures` holds this level's grid of the difference, and `results` that of the result. All
/// other buffers but `frames` are pyramids.
SHAPED_KERNEL void blend(READS(Layout) layouts, Level level, READS(Tuning) tuning,
                         READS(Noise) noise, float amount, MotionLayout motion, READS(int2) vectors,
                         READS(Sample) frames, READS(Sample) luma_pyramid, READS(Sample) pictures,
                         READS(Sample) coarser_pictures, global const Sample* coarser_results,
                         global Sample* results, READS(Sample) last_removed, WRITES(Sample) removed,
                         global Sample* notes, SCRATCH float16* scratch) {
  global const BlendTuning* t = &tuning->blend;
  const int grid = level.grid, cell_grid = grid + 1;
  const float near = t->window[FAST][0], far = t->window[FAST][1];
  FOR_EACH_TILE(tile, level.tiling.count) {
    const Place place = find_tile(level.tiling, tile);
    const int c = place.c;
    Wavelet w = {
        .level = level,
        .c = c,
        .window = {{far, near, 1, near, far}, {far, near, 1, near, far}},
        .picture = open_layer(pictures, layouts, grid, c),
        .coarser_picture = open_layer(coarser_pictures, layouts, cell_grid, c),
        .coarser_noise = open_layer(coarser_results, layouts, cell_grid, c),
        .brightness = open_layer(luma_pyramid, layouts, cell_grid + subsampling(c).x, 0),
        .guide = open_layer(notes, layouts, level.guide_grid, 0),
        .notes = open_layer(notes, layouts, cell_grid, 0),
        .base = open_layer(frames, layouts, 0, c),
        .result = open_layer(results, layouts, grid, c),
        .noise = noise + c,
    };
    const Arguments args = {
        .band_pooling = t->band_pooling[FAST],
        .curvature = t->curvature[FAST],
        .lag = t->lag[FAST],
        .drift = t->drift[FAST],
        .margin = t->margin[FAST][level.number],
        .rest_margin = t->rest_margin * t->margin[FAST][level.number],
        .slope = t->slope[FAST][level.number],
        // The coarsest level also notes changes of brightness, which leave the detail as it was.
        .guidance = level.number < BLEND_LEVELS - 2 ? t->guidance[FAST][c > 0] : 0,
        .repeat_ratio = t->repeat_ratio[FAST] * gain_of(level, c),
        .amount = noise->cut ? 0 : amount,
        .removed = open_layer(removed, layouts, cell_grid, c),
        .last_removed = open_layer(last_removed, layouts, cell_grid, c),
        .vectors = vectors,
        .motion = motion,
        .halvings = cell_grid + subsampling(c),
    };
    filter_tile(&args, &w, place, scratch);
  }
}
