// One level of a Haar wavelet filter, on which the filters in time and in space are both built.
//
// A level has three bands at every sample of its picture, and never stores them. It measures their
// energy in cells of 2x2 samples, and asks the kernel's judge() what share of each band is noise.
// It puts those shares together again, adds what the coarser levels have found, and hands the sum
// to the next finer level. The finest one subtracts it from a picture.
//
// A kernel defines `struct Job`, judge() and these:
// - STEP: the distance between the samples that a band compares, 1 or 2;
// - HALVES: whether the next coarser level has a halved grid;
// - JUDGED_BANDS: 3, or 1 to judge all bands alike by their mean energy. That needs the next;
// - JUDGES_LOW_BAND: whether the bands' shares also decide on all that is smoother than they are.
// The host defines TILE_COLUMNS and TILE_ROWS, in cells, and REACH: how many cells the window of
// energy reaches each way.
#include "denoise/level.h"
#include "denoise/noise.h"
#include "tile.h"

/// The bands respond to vertical edges, to horizontal ones, and to diagonal detail.
enum { VERTICAL, HORIZONTAL, DIAGONAL, BANDS };

typedef struct {
  floatv noise_share[JUDGED_BANDS];
  floatv note;  // What the kernel wants to record for the cell, in steps of SHARE_UNIT.
} Judgement;

/// What the kernel may know about LANES cells.
typedef struct {
  int x, y;
  floatv energy[JUDGED_BANDS];  // Over the window, and over what the noise of one frame would give.
  floatv guide;          // Luma's note on the next coarser level.
} Cells;

typedef struct Job Job;
INLINE Judgement judge(const Job* job, const Cells* cells);

/// Weights of the cells in a line, along the edges that a band responds to and across them.
#define WINDOW_SIDE (2 * REACH + 1)
typedef struct {
  float along[WINDOW_SIDE], across[WINDOW_SIDE];
} Window;

/// One component of a level.
typedef struct {
  Level level;
  int c;
  Window window;
  Layer picture, coarser_picture;
  Layer coarser_noise;
  Layer brightness, guide;
  Layer notes;
  bool keeps_notes;
  Layer base;  // What the finest level subtracts the noise from.
  Layer result;
  global const Noise* noise;
} Wavelet;

// A sample takes part in coefficients of the cells to its left and above, so those are judged too,
// and their windows reach further still. Margins are whole vectors, to keep stores aligned.
#define WHOLE_VECTORS(n) (((n) + LANES - 1) / LANES * LANES)
#define JUDGED_LEFT WHOLE_VECTORS(1)
#define JUDGED_COLUMNS (JUDGED_LEFT + TILE_COLUMNS)
#define MEASURED_LEFT WHOLE_VECTORS(1 + REACH)
#define MEASURED_COLUMNS (MEASURED_LEFT + TILE_COLUMNS + WHOLE_VECTORS(REACH))
#define MEASURED_ROWS (TILE_ROWS + 1 + 2 * REACH)

/// WaveletKernel allots room for this.
typedef struct {
  float row_sums[JUDGED_BANDS][MEASURED_ROWS][JUDGED_COLUMNS];
  float bands[JUDGED_BANDS][MEASURED_ROWS][MEASURED_COLUMNS];  // Energies, and later shares of noise.
} Tile;

INLINE float gain_of(Level level, int c) {
  const float luma = level.gains[0], chroma = level.gains[1];
  return c > 0 ? chroma : luma;
}

INLINE int cells_across(const Wavelet* w) { return (w->picture.width + 1) / 2; }
INLINE int cells_down(const Wavelet* w) { return (w->picture.height + 1) / 2; }

/// Sums the squares of each band's coefficients, four times too large, over a cell.
INLINE void measure(const Wavelet* w, int x, int y, floatv* energy) {
  floatv sums[2 + STEP][2], differences[2 + STEP][2];
  UNROLLED(r, 2 + STEP) {
    const Twins own = load_twins(w->picture, x, 2 * y + r);
    const Twins next = load_twins(w->picture, x + 1, 2 * y + r);
    UNROLLED(i, 2) {
      const floatv right = i + STEP < 2 ? own.at[1] : next.at[(i + STEP) % 2];
      sums[r][i] = own.at[i] + right;
      differences[r][i] = own.at[i] - right;
    }
  }
  floatv low_energy = 0;
  UNROLLED(b, BANDS) energy[b] = 0;
  UNROLLED(r, 2)
    UNROLLED(i, 2) {
      const floatv bands[BANDS] = {differences[r][i] + differences[r + STEP][i],
                                   sums[r][i] - sums[r + STEP][i],
                                   differences[r][i] - differences[r + STEP][i]};
      UNROLLED(b, BANDS) energy[b] += bands[b] * bands[b];
      const floatv low = sums[r][i] + sums[r + STEP][i];
      low_energy += low * low;
    }
  if (JUDGES_LOW_BAND && w->level.is_coarsest)
    UNROLLED(b, DIAGONAL) energy[b] = 0.5f * (energy[b] + low_energy);
  if (JUDGED_BANDS == 1) energy[0] = (energy[0] + energy[1] + energy[2]) * (1.0f / BANDS);
}

INLINE float weight_in_row(const Wavelet* w, int band, int i) {
  return band == VERTICAL ? w->window.across[i] : w->window.along[i];
}
INLINE float weight_in_column(const Wavelet* w, int band, int i) {
  return band == HORIZONTAL ? w->window.across[i] : w->window.along[i];
}

/// The weighted mean of a band's energies in a row. Cells outside the picture hold 0.
INLINE floatv row_mean(const Wavelet* w, int band, SCRATCH const float* energies, int x) {
  floatv sum = -0.0f;
  UNROLLED(i, WINDOW_SIDE) sum += load_scratch(energies + i - REACH) * weight_in_row(w, band, i);
  if (x >= REACH && x + LANES + REACH <= cells_across(w)) return sum;
  floatv covered = 1e-6f;
  UNROLLED(i, WINDOW_SIDE) {
    const uintv column = as_uintv(x + i - REACH + LANE_INDEX);
    covered += column < (uint)cells_across(w) ? (floatv)weight_in_row(w, band, i) : 0;
  }
  return sum * reciprocal(covered);
}

INLINE Judgement judge_cells(const Job* job, const Wavelet* w, Curve noise, Cells* cells) {
  const int2 halvings = subsampling(w->c);
  const int x = cells->x, y = cells->y;
  const floatv brightness = load_samples(w->brightness, x, y >> (halvings.x - halvings.y));
  const floatv scale = reciprocal(look_up(noise, brightness));
  UNROLLED(b, JUDGED_BANDS) cells->energy[b] = minv(cells->energy[b] * scale, 1e4f);
  cells->guide = 0;
  if (!w->level.is_coarsest) {
    const int2 finer = w->level.guide_grid - (w->level.grid + 1 + halvings);
    cells->guide = load_regridded(w->guide, x, 2 * y >> (1 + finer.y), finer.x);
  }
  return judge(job, cells);
}

/// The weights with which the three coarser samples around a cell reach its first and second sample.
INLINE floatv enlarged(const floatv* coarser, int i) {
  if (STEP == 1) return 0.75f * coarser[1] + 0.25f * coarser[2 * i];
  return 0.5f * coarser[1] + (i == 0 ? 0.5f * coarser[0] : 0.25f * (coarser[0] + coarser[2]));
}

/// What the coarser levels have found, at the samples of a cell. With JUDGES_LOW_BAND, `low_share`
/// of the coarser picture is taken off, since rebuild() takes that much of the whole picture.
INLINE void fetch_coarser(const Wavelet* w, int x, int y, floatv low_share, Twins* noise) {
  floatv rows[2][3];
  UNROLLED(r, 3) {
    floatv p[3];
    if (HALVES) {
      UNROLLED(i, 3) {
        p[i] = load_samples(w->coarser_noise, x + i - 1, y + r - 1);
        if (JUDGES_LOW_BAND)
          p[i] -= low_share * load_samples(w->coarser_picture, x + i - 1, y + r - 1);
      }
    } else {
      const Twins own = load_twins(w->coarser_noise, x, 2 * y + r - 1);
      p[0] = load_twins(w->coarser_noise, x - 1, 2 * y + r - 1).at[1];
      p[1] = own.at[0], p[2] = own.at[1];
    }
    UNROLLED(i, 2) rows[i][r] = HALVES ? enlarged(p, i) : p[i] + p[i + 1];
  }
  UNROLLED(r, 2)
    UNROLLED(i, 2)
      noise[r].at[i] = HALVES ? enlarged(rows[i], r) : 0.25f * (rows[i][r] + rows[i][r + 1]);
}

#define BAND_PITCH (MEASURED_ROWS * MEASURED_COLUMNS)

/// Adds the bands' shares beyond `low_share` to the noise of a cell. Taking a band apart, weighting
/// it and putting it back is one 3x3 filter for each sample, whose weights come from the shares of
/// up to four cells. `shares` points to those of this cell in the tile.
INLINE void add_bands(const Wavelet* w, SCRATCH const float* shares, floatv low_share, int x, int y,
                      Twins* noise) {
  // For the cells above and to the left, and this one: the weights of the sample itself, and of
  // its partners in the same row, in the same column and across the diagonal.
  floatv weights[2][2][4];
  UNROLLED(r, 2)
    UNROLLED(i, 2) {
      floatv s[BANDS];
      UNROLLED(b, BANDS) {
        s[b] = load_scratch(shares + b * BAND_PITCH + (r - 1) * MEASURED_COLUMNS + i - 1);
        if (JUDGES_LOW_BAND) s[b] -= low_share;
      }
      const floatv sum = s[VERTICAL] + s[HORIZONTAL], difference = s[VERTICAL] - s[HORIZONTAL];
      weights[r][i][0] = sum + s[DIAGONAL], weights[r][i][1] = -difference - s[DIAGONAL];
      weights[r][i][2] = difference - s[DIAGONAL], weights[r][i][3] = s[DIAGONAL] - sum;
    }

  UNROLLED(r, 2) {
    UNROLLED(i, 2) {
      // Adding to -0 costs nothing, where adding to 0 would.
      floatv filter[3][3], sum = -0.0f;
      UNROLLED(k, 9) filter[k / 3][k % 3] = -0.0f;
      UNROLLED(below, 2)
        UNROLLED(right, 2) {
          const floatv* cell = weights[below || r >= STEP][right || i >= STEP];
          filter[1][1] += cell[0], filter[1][2 * right] += cell[1];
          filter[2 * below][1] += cell[2], filter[2 * below][2 * right] += cell[3];
        }
      UNROLLED(k, 9) {
        const int column = i + (k % 3 - 1) * STEP, row = 2 * y + r + (k / 3 - 1) * STEP;
        const floatv sample = load_twins(w->picture, x + (column >> 1), row).at[column & 1];
        sum += filter[k / 3][k % 3] * sample;
      }
      noise[r].at[i] += sum * (1 / 16.0f);
    }
  }
}

/// Puts the noise of a cell together.
INLINE void rebuild(const Wavelet* w, SCRATCH const float* shares, int x, int y) {
  floatv low_share = JUDGES_LOW_BAND ? load_scratch(shares) : 0;
  if (JUDGES_LOW_BAND && JUDGED_BANDS > 1)
    low_share = minv(low_share, load_scratch(shares + HORIZONTAL * BAND_PITCH));
  Twins noise[2] = {{{0, 0}}, {{0, 0}}};
  if (!w->level.is_coarsest) fetch_coarser(w, x, y, low_share, noise);
  if (JUDGED_BANDS > 1) add_bands(w, shares, low_share, x, y, noise);
  UNROLLED(r, 2) {
    if (JUDGES_LOW_BAND) {
      const Twins whole = load_twins(w->picture, x, 2 * y + r);
      UNROLLED(i, 2) noise[r].at[i] += low_share * whole.at[i];
    }
  }
  UNROLLED(r, 2) {
    if (STEP == 1 && w->level.number == 0) {
      const Twins base = load_twins(w->base, x, 2 * y + r);
      UNROLLED(i, 2) noise[r].at[i] = base.at[i] - noise[r].at[i];
    }
    if (2 * y + r < w->result.height) store_twins(w->result, x, 2 * y + r, noise[r]);
  }
}

/// Finds a tile of cells.
INLINE Place find_cells(global const Layout* layouts, Level level, int tile) {
  return find_tile(layouts, level.grid + 1, (int2)(TILE_COLUMNS, level.tile_rows), tile);
}

/// Scales the weights of a window to a sum of 1.
INLINE void normalise(float* weights) {
  float sum = 0;
  UNROLLED(i, WINDOW_SIDE) sum += weights[i];
  UNROLLED(i, WINDOW_SIDE) weights[i] *= 1 / sum;
}

INLINE void filter_tile(const Job* job, Wavelet* w, Place place, SCRATCH float16* scratch) {
  SCRATCH Tile* tile = (SCRATCH Tile*)own_scratch(scratch, sizeof(Tile) / 4);
  const int columns = MIN(TILE_COLUMNS, cells_across(w) - place.x);
  const int rows = MIN(w->level.tile_rows, cells_down(w) - place.y);
  normalise(w->window.along);
  normalise(w->window.across);

  SHARE_BLOCKS(i, MEASURED_COLUMNS, LANES, j, rows + 1 + 2 * REACH, 1) {
    const int x = place.x + i - MEASURED_LEFT;
    if (i >= MEASURED_LEFT + columns + REACH) continue;
    UNROLLED(r, 2) fetch_ahead(w->picture, 2 * x, 2 * (place.y + j - REACH + 1) + r);
    floatv energy[BANDS];
    measure(w, x, clampi(place.y + j - 1 - REACH, 0, cells_down(w) - 1), energy);
    UNROLLED(b, JUDGED_BANDS) {
      AT(SCRATCH, floatv, &tile->bands[b][j][i]) =
          as_uintv(x + LANE_INDEX) < (uint)cells_across(w) ? energy[b] : 0;
    }
  }
  sync_tile();
  SHARE_BLOCKS(i, JUDGED_COLUMNS, LANES, j, rows + 1 + 2 * REACH, 1) {
    if (i >= JUDGED_LEFT + columns) continue;
    UNROLLED(b, JUDGED_BANDS) {
      AT(SCRATCH, floatv, &tile->row_sums[b][j][i]) = row_mean(
          w, b, &tile->bands[b][j][i + MEASURED_LEFT - JUDGED_LEFT], place.x + i - JUDGED_LEFT);
    }
  }
  sync_tile();
  // White noise gives a cell 16 times its variance on level 0, and a quarter of that on the next.
  const float energy_of_noise = (16.0f * UNIT * UNIT) / (1 << 2 * w->level.number);
  const Curve noise = noise_curve(w->noise, w->level.number, gain_of(w->level, w->c) * energy_of_noise);
  SHARE_BLOCKS(i, JUDGED_COLUMNS, LANES, j, rows + 1, 1) {
    if (i >= JUDGED_LEFT + columns) continue;
    Cells cells = {place.x + i - JUDGED_LEFT, place.y + j - 1};
    UNROLLED(b, JUDGED_BANDS) {
      cells.energy[b] = -0.0f;
      UNROLLED(k, WINDOW_SIDE) {
        cells.energy[b] +=
            AT(SCRATCH, floatv, &tile->row_sums[b][j + k][i]) * weight_in_column(w, b, k);
      }
    }
    fetch_ahead(w->brightness, cells.x, cells.y + 2);
    UNROLLED(r, 2) {
      fetch_ahead(w->result, 2 * cells.x, 2 * cells.y + r);
      if (JUDGES_LOW_BAND && w->level.number == 0) fetch_ahead(w->base, 2 * cells.x, 2 * cells.y + r);
    }
    const Judgement judgement = judge_cells(job, w, noise, &cells);
    UNROLLED(b, JUDGED_BANDS) AT(SCRATCH, floatv, &tile->bands[b][j][i]) = judgement.noise_share[b];
    if (w->keeps_notes && i >= JUDGED_LEFT && j > 0)
      store_samples(w->notes, cells.x, cells.y, judgement.note);
  }
  sync_tile();
  SHARE_BLOCKS(i, TILE_COLUMNS, LANES, j, rows, 1)
    if (i < columns) rebuild(w, &tile->bands[0][j + 1][i + JUDGED_LEFT], place.x + i, place.y + j);
  sync_tile();
}
