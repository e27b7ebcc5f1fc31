// The filter in time. Whatever of the frame's difference from its history looks like noise is taken
// from the frame, band by band, and the rest is the new history.
//
// For each band this is a Kalman filter. Its state is the share of one frame's noise that is left in
// the history, and a difference beyond what both noises explain is taken for a change of the scene.
// The history is never filtered in space, so blur does not build up.
#define SCALAR_ITEMS
#define STEP 1
#define HALVES true
#define JUDGES_LOW_BAND true
#include "denoise/wavelet.h"
#include "kit/motion.h"

/// The last frame's notes move in runs of this many cells, by the vector at the middle of each.
#define NOTE_RUN 16

struct Job {
  // Those of BlendTuning, for this level and component.
  float band_pooling, margin, slope, curvature, lag, drift, repeat_ratio, guidance;
  float amount;
  Layer last_notes;
  global const int2* vectors;
  MotionLayout motion;
  int2 halvings;  // From luma's samples to the cells.
};

INLINE floatv residual_in_history(const Job* job, int x, int y) {
  int2 v = 0;
  if (!FAST) {
    const int middle = (x & -NOTE_RUN) + NOTE_RUN / 2;
    v = shifted_down(vector_at(job->vectors, job->motion, job->halvings, middle, y), MOTION_PHASE_BITS + job->halvings);
  }
  return residual_of(load_at(job->last_notes, loadable(job->last_notes, x + v.x), y + v.y));
}

/// Variances are in units of one frame's noise. The note is the share of it that has been removed.
INLINE Judgement judge(const Job* job, const Cells* cells) {
  const floatv residual = residual_in_history(job, cells->x, cells->y);
  const floatv expected = 1 + residual;
  floatv pooled = -0.0f;
  UNROLLED(b, JUDGED_BANDS) pooled += cells->energy[b];
  pooled *= job->band_pooling / JUDGED_BANDS;
  const floatv most_kept = 1 - job->guidance * residual_of(cells->guide);
  Judgement judgement;
  floatv new_residual = 0;
  UNROLLED(b, JUDGED_BANDS) {
    const floatv energy = pooled + (1 - job->band_pooling) * cells->energy[b];
    floatv change = job->slope * maxv(energy - job->margin * expected, 0);
    change += job->curvature * change * change;
    const floatv keep = job->amount * minv(reciprocal(expected + job->drift + change), most_kept);
    const floatv take = 1 - keep;
    // Twice the covariance of both noises, which only a difference that is too small reveals.
    const floatv common = maxv(expected - job->repeat_ratio * energy, 0);
    new_residual += keep * (keep * (residual + job->lag * change) + take * common) + take * take;
    judgement.noise_share[b] = keep;
  }
  judgement.note = maxv(SHARE_UNIT - new_residual * (SHARE_UNIT / JUDGED_BANDS), 0);
  return judgement;
}

/// `pictures` holds this level's grid of the difference, and `results` that of the result. All other
/// buffers but `frames` are pyramids.
SHAPED_KERNEL void blend(READS(Layout) layouts, Level level, READS(Tuning) tuning,
                         READS(Noise) noise, float amount, MotionLayout motion, READS(int2) vectors,
                         READS(Sample) frames, READS(Sample) luma_pyramid, READS(Sample) pictures,
                         READS(Sample) coarser_pictures, global const Sample* coarser_results,
                         global Sample* results, READS(Sample) last_notes, global Sample* notes,
                         SCRATCH float16* scratch) {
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
        .notes = open_layer(notes, layouts, cell_grid, c),
        .keeps_notes = true,
        .base = open_layer(frames, layouts, 0, c),
        .result = open_layer(results, layouts, grid, c),
        .noise = noise + c,
    };
    const Job job = {
.band_pooling = t->band_pooling[FAST], .curvature = t->curvature[FAST], .lag = t->lag[FAST], .drift = t->drift[FAST],
        .margin = t->margin[FAST][level.number],
        .slope = t->slope[FAST][level.number],
        .guidance = level.is_coarsest ? 0 : t->guidance[FAST][c > 0],
        .repeat_ratio = t->repeat_ratio[FAST] * gain_of(level, c),
        .amount = noise->cut ? 0 : amount,
        .last_notes = open_layer(last_notes, layouts, cell_grid, c),
        .vectors = vectors,
        .motion = motion,
        .halvings = cell_grid + subsampling(c),
    };
    filter_tile(&job, &w, place, scratch);
  }
}
