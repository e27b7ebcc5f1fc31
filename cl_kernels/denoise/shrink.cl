// The filter in space: each band shrinks by the energy around it, against the noise that the filter
// in time has left there.
//
// The host defines STEP, HALVES and FAST. Unless FAST, level 1 stays on the full grid and each
// coarser one has twice the samples each way that it needs. That keeps edges free of steps.
#define SCALAR_ITEMS
#define JUDGES_LOW_BAND false
#include "denoise/wavelet.h"

struct Arguments {
  // Those of ShrinkTuning, for this level and component.
  float threshold, from_diagonal, to_diagonal, guidance, settled;
  Layer removed;
  int finer;  // How many grids finer the cells are than that layer.
};

/// The note is the share of the edges that is kept.
INLINE Judgement judge(const Arguments* args, const Cells* cells) {
  const floatv removed = load_regridded(args->removed, cells->x, cells->y, args->finer);
  const floatv scale = (1 + args->guidance / SHARE_UNIT * cells->guide) *
                       reciprocal(args->threshold * assumed_residual(removed, args->settled));
  // An edge leaves energy in more than one band, and noise in one says nothing about the others.
  const floatv* e = cells->energy;
  Judgement judgement;
  UNROLLED(b, BANDS) {
    const floatv energy = b == DIAGONAL
                              ? e[b] + args->to_diagonal * (minv(e[VERTICAL], e[HORIZONTAL]) - e[b])
                              : e[b] + args->from_diagonal * (e[DIAGONAL] - e[b]);
    const floatv square = energy * scale * (energy * scale);
    judgement.noise_share[b] = reciprocal(1 + square * square);
  }
  judgement.note =
      SHARE_UNIT * (1 - minv(judgement.noise_share[VERTICAL], judgement.noise_share[HORIZONTAL]));
  return judgement;
}

/// `pictures` and `results` hold this level's grid, and `coarser_results` the next level's.
SHAPED_KERNEL void shrink(READS(Layout) layouts, Level level, READS(Tuning) tuning,
                          READS(Noise) noise, READS(Sample) luma_pyramid, READS(Sample) removed,
                          READS(Sample) pictures, global const Sample* coarser_results,
                          global Sample* results, global Sample* notes, SCRATCH float16* scratch) {
  global const ShrinkTuning* t = &tuning->shrink;
  const int grid = level.grid, cell_grid = grid + 1;
  const int blend_grid = MIN(level.number + 1, BLEND_LEVELS);
  const float along = t->along[FAST][level.number > 0], across = t->across[FAST][level.number > 0];
  FOR_EACH_TILE(tile, level.tiling.count) {
    const Place place = find_tile(level.tiling, tile);
    const int c = place.c;
    Wavelet w = {
        .level = level,
        .c = c,
        .window = {{along, 1, along}, {across, 1, across}},
        .picture = open_layer(pictures, layouts, grid, c),
        .coarser_noise = open_layer(coarser_results, layouts, grid + HALVES, c),
        .brightness = open_layer(luma_pyramid, layouts, cell_grid + subsampling(c).x, 0),
        .guide = open_layer(notes, layouts, level.guide_grid, 0),
        .notes = open_layer(notes, layouts, cell_grid, 0),
        .base = open_layer(pictures, layouts, grid, c),
        .result = open_layer(results, layouts, grid, c),
        .noise = noise + c,
    };
    const Arguments args = {
        .from_diagonal = t->from_diagonal[FAST],
        .to_diagonal = t->to_diagonal[FAST],
        .settled = t->settled[FAST],
        .threshold = (c > 0 ? t->chroma_threshold[FAST] : t->luma_threshold[FAST])[level.number],
        .guidance = t->guidance[FAST][c > 0],
        .removed = open_layer(removed, layouts, blend_grid, c),
        .finer = blend_grid - cell_grid,
    };
    filter_tile(&args, &w, place, scratch);
  }
}
