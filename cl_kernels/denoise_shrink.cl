// The spatial filter: an undecimated Haar transform, shrunk by local energy.
//
// No band is ever stored. A level reads its smoothed picture, and writes the noise that it and the
// coarser levels have found. From the third level on, or with FAST from the second, the pictures
// are decimated as far as that loses nothing that the level looks at.
#include "denoise_state.h"
#include "tile.h"

/// The next level's picture: 2x2 means of samples `step` apart, on a grid `thinning` times halved.
INLINE floatv smoothed(Layer from, int x, int y, int step, int thinning) {
  floatv v[3];
  UNROLLED(i, 3) {
    const int at = (x << thinning) + i * LANES;
    v[i] = load_work(from, at, y << thinning) + load_work(from, at, (y << thinning) + step);
  }
  const floatv low = v[0] + slide(v[0], v[1], step), high = v[1] + slide(v[1], v[2], step);
  return 0.25f * (thinning ? EVENS(floatv, low, high) : low);
}

/// `grid` is how often the finer picture has been halved.
SHAPED_KERNEL void smooth(int2 size, int level, int grid, READS(Work) finer, WRITES(Work) coarser) {
  const bool thins = FAST || level > 0;
  int strip = get_global_id(1);
  const int c = component_of_strip(&strip, LAYER(coarser, size, grid + thins, 0).height, 4);
  const Layer from = LAYER(finer, size, grid, c), to = LAYER(coarser, size, grid + thins, c);
  FOR_EACH_BLOCK(x, LANES, to.width)
    UNROLLED(r, 4) {
      const int y = 4 * strip + r;
      if (y >= to.height) continue;
      store_work(to, x, y,
                 thins ? smoothed(from, x, y, FAST ? 1 : 2, 1) : smoothed(from, x, y, 1, 0));
    }
}

/// Shared with denoise_shrink.cpp. Grids count halvings of a plane.
typedef struct {
  int level, grid;
  int coarser_grid;  // -1 at the coarsest level.
  int guide_level, guide_grid;
  float threshold[2];  // For luma and chroma, in units of the table.
} Level;

typedef struct {
  Layer picture, coarser, shares, guide, result;
  Curve threshold;
  float guide_unit;
  Level level;
} Shrink;

/// Four times the Haar coefficients.
typedef struct {
  floatv low, h, v, d;
} Bands;

typedef struct {
  floatv h, v, d;
} Energies;

#define WINDOW (FAST ? 0 : 2)

/// A row's coefficients, and their squares summed along the row. Each band's window is longer in
/// the direction of the edges that it responds to.
INLINE Bands analyse(Layer picture, int x, int y, int step, Energies* row) {
  floatv sums[3], differences[3];
  UNROLLED(i, 3) {
    const floatv upper = load_work(picture, x + (i - 1) * LANES, y);
    const floatv lower = load_work(picture, x + (i - 1) * LANES, y + step);
    sums[i] = upper + lower;
    differences[i] = upper - lower;
  }
  fetch_ahead(picture, sizeof(Work), x, y + step);
  const Shifts sum = shifts_of(sums[0], sums[1], sums[2]);
  const Shifts difference = shifts_of(differences[0], differences[1], differences[2]);
  Bands bands[5];
  UNROLLED(i, 5) {
    bands[i] = (Bands){sum.at[i] + sum.at[i + step], sum.at[i] - sum.at[i + step],
                       difference.at[i] + difference.at[i + step],
                       difference.at[i] - difference.at[i + step]};
  }
  *row = (Energies){bands[2].h * bands[2].h, bands[2].v * bands[2].v, bands[2].d * bands[2].d};
  UNROLLED(i, 5) {
    if (FAST || i == 2) continue;
    if (i == 1 || i == 3) row->h += bands[i].h * bands[i].h;
    row->v += bands[i].v * bands[i].v;
    row->d += bands[i].d * bands[i].d;
  }
  return bands[2];
}

/// Luma's picture at the same place and scale as chroma's.
INLINE floatv guide_sample(const Shrink* s, int x, int y) {
  const int spread = (s->level.grid + SUB_X - s->level.guide_grid) & 1;
  const int line = (y * (1 << (s->level.grid + SUB_Y))) >> s->level.guide_grid;
  fetch_ahead(s->guide, sizeof(Work), x * (1 << spread), line);
  return load_work_spread(s->guide, x, line, spread);
}

INLINE Bands guide_bands(const Shrink* s, int x, int y, int step) {
  floatv left[2], right[2];
  UNROLLED(r, 2) {
    left[r] = guide_sample(s, x, y + r * step);
    right[r] = slide(left[r], guide_sample(s, x + LANES, y + r * step), step);
  }
  return (Bands){left[0] + left[1] + right[0] + right[1], left[0] + left[1] - right[0] - right[1],
                 left[0] - left[1] + right[0] - right[1], 0};
}

/// Four times the noise that the coarser levels found in this level's low band.
INLINE floatv coarser_noise(const Shrink* s, int x, int y) {
  if (s->level.coarser_grid < 0) return 0;
  if (STEP == 1 && !FAST) return 4 * load_work(s->coarser, x, y);
  const floatv v =
      load_work_half(s->coarser, x / 2, y >> 1) + load_work_half(s->coarser, x / 2, (y + 1) >> 1);
  return as_floatv(zip_low(as_uintv(2 * v), as_uintv(v + slide(v, v, 1))));
}

/// The part of a coefficient that is noise: all of it well below the threshold, and none above.
INLINE floatv noise_in(floatv coefficient, floatv energy_over_threshold) {
  const floatv square = energy_over_threshold * energy_over_threshold;
  return coefficient * reciprocal(1 + square * square);
}

INLINE Bands noise_bands(const Shrink* s, bool chroma, int x, int y, int step, Bands bands,
                         Energies e) {
  floatv brightness = bands.low;
  if (chroma && FAST) brightness = 4 * guide_sample(s, x, y);
  if (chroma && !FAST) {
    // An edge in luma protects the same edge in chroma, which can then be cleaned harder.
    const Bands guide = guide_bands(s, x, y, step);
    brightness = guide.low;
    e.h *= minv(1 + s->guide_unit * guide.h * guide.h, 4);
    e.v *= minv(1 + s->guide_unit * guide.v * guide.v, 4);
  }
  const int grid = s->level.grid;
  const int halving = s->level.coarser_grid > grid;
  fetch_ahead(s->coarser, sizeof(Work), x >> halving, y >> halving);
  fetch_ahead(s->shares, 1, x * (1 << grid), y * (1 << grid));
  if (SERIAL) fetch_ahead(s->result, sizeof(Work), x, y);
  const floatv share = load_share_spread(s->shares, x, y * (1 << grid), grid);
  const floatv scale =
      reciprocal(look_up(s->threshold, 0.25f * brightness) * clampv(RESIDUAL(share), 1e-3f, 1));
  return (Bands){coarser_noise(s, x, y), noise_in(bands.h, e.h * scale),
                 noise_in(bands.v, e.v * scale),
                 noise_in(bands.d, e.d * (FAST ? scale : scale * (15 / 25.0f)))};
}

/// Walks down one column of a tile, with the last rows in registers. A coefficient also reaches
/// `step` samples to its right, so each column hands its last lanes to the next one.
INLINE void shrink_column(const Shrink* s, bool chroma, int step, int x, int top, int column,
                          SCRATCH float2* handover) {
  const int end = MIN(top + TILE_ROWS, s->picture.height);
  floatv h_sums[4] = {0}, v_sums[2] = {0}, d_sums[4] = {0}, late_v = 0;
  Bands waiting[2] = {{0}, {0}};
  floatv lower_left[2] = {0}, lower_right[2] = {0};
  for (int ahead = top - step - WINDOW; ahead < end + WINDOW; ++ahead) {
    Energies e;
    Bands bands = analyse(s->picture, x, ahead, step, &e);
    if (!FAST) {
      const floatv v = late_v;
      late_v = running_sum(v_sums, 3, e.v);
      e = (Energies){running_sum(h_sums, 5, e.h), v, running_sum(d_sums, 5, e.d)};
      const Bands newest = bands;
      bands = waiting[0], waiting[0] = waiting[1], waiting[1] = newest;
    }
    const int y = ahead - WINDOW;
    floatv left = 0, right = 0;
    if (y >= top - step) {
      const Bands n = noise_bands(s, chroma, x, y, step, bands, e);
      left = (n.low + n.h) + (n.v + n.d) + lower_left[0];
      right = (n.low - n.h) + (n.v - n.d) + lower_right[0];
      lower_left[0] = lower_left[1], lower_right[0] = lower_right[1];
      lower_left[step - 1] = (n.low + n.h) - (n.v + n.d);
      lower_right[step - 1] = (n.low - n.h) - (n.v - n.d);
    }

    const bool in_tile = y >= top && column < TILE_COLUMNS;
    SCRATCH float2* slot = handover + (y - top) * TILE_COLUMNS + column;
    if (in_tile) *slot = (float2)(LANE(float, right, LANES - 2), LANE(float, right, LANES - 1));
    sync_tile();
    if (in_tile && column > 0 && x < s->picture.width) {
      floatv before = 0;
      LANE(float, before, LANES - 2) = slot[-1].x;
      LANE(float, before, LANES - 1) = slot[-1].y;
      const floatv noise = (left + slide(before, right, LANES - step)) * (1 / 16.0f);
      const floatv sample = 0.25f * ((bands.low + bands.h) + (bands.v + bands.d));
      store_work(s->result, x, y, s->level.level == 0 ? sample - noise : noise);
    }
  }
}

/// The finest level writes the clean picture instead of the noise. A tile's first column only
/// serves its second.
SHAPED_KERNEL void shrink(int2 size, int tiles, constant Level* levels, int level,
                          READS(Noise) noise, READS(Work) picture, READS(Work) coarser,
                          READS(uchar) shares, READS(Work) guide, WRITES(Work) result,
                          SCRATCH floatv* scratch) {
  Level l = levels[level];
  // What is known of the level beforehand saves branches.
  if (STEP == 1 && !FAST)
    l.level = l.grid = l.guide_grid = 0, l.coarser_grid = MIN(l.coarser_grid, 0);
  if (FAST) l.guide_grid = l.grid + SUB_X;
  if (STEP == 2) l.level = 1, l.guide_grid = l.grid + SUB_X;
  SCRATCH float2* handover = (SCRATCH float2*)own_scratch(scratch, 2 * TILE_ROWS * TILE_COLUMNS);
  const int width = (TILE_COLUMNS - 1) * LANES;
  const Layer luma = LAYER(picture, size, l.grid, 0);
  const int across = (luma.width + width - 1) / width;
  FOR_EACH_TILE(tile, tiles) {
    int strip = tile / across;
    const int c = component_of_strip(&strip, luma.height, TILE_ROWS);
    const int left = tile % across * width - LANES;
    const float guide_noise = mean_of(level_curve(noise, 0, l.guide_level, 16));
    const Shrink s = {LAYER(picture, size, l.grid, c),
                      LAYER(coarser, size, MAX(l.coarser_grid, 0), c),
                      LAYER(shares, size, 0, c),
                      LAYER(guide, size, l.guide_grid, 0),
                      LAYER(result, size, l.grid, c),
                      level_curve(noise, c, level, c > 0 ? l.threshold[1] : l.threshold[0]),
                      0.025f * (4 << 2 * l.guide_level) / guide_noise,
                      l};
    const int columns = MIN((s.picture.width - left + LANES - 1) / LANES, TILE_COLUMNS);
    const int items = SERIAL ? 1 : get_local_size(0);
    for (int first = 0; first < columns && columns > 1; first += items) {
      const int column = first + (SERIAL ? 0 : get_local_id(0));
      if (c > 0) {
        shrink_column(&s, true, STEP, left + column * LANES, strip * TILE_ROWS, column, handover);
      } else {
        shrink_column(&s, false, STEP, left + column * LANES, strip * TILE_ROWS, column, handover);
      }
    }
    sync_tile();
  }
}
