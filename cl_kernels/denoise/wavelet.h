// One level of a Haar wavelet filter, on which the filters in time and in space are both built.
//
// A level has three bands at every sample of its picture, and never stores them. It measures their
// energy in cells of 2x2 samples, and asks the kernel's judge() what share of each band is noise.
// It puts those shares together again, adds what the coarser levels have found, and hands the sum
// to the next finer level. The finest one subtracts it from a picture.
//
// A kernel defines `struct Arguments`, judge() and these:
// - STEP: the distance between the samples that a band compares, 1 or 2;
// - HALVES: whether the next coarser level has a halved grid;
// - JUDGES_LOW_BAND: whether the bands' shares also decide on all that is smoother than they are.
// The host defines TILE_COLUMNS and TILE_ROWS, in cells, and these:
// - REACH: how many cells the window of energy reaches each way;
// - JUDGED_BANDS: 3, or with JUDGES_LOW_BAND 1, to judge all bands alike by their mean energy;
// - OVERLAPS: whether each coefficient has the share of its own cell. Otherwise a cell's shares go
//   for all that reaches its samples, which is faster and a little less sharp.
#include "denoise/level.h"
#include "denoise/noise.h"
#include "kit/tile.h"

/// The bands respond to vertical edges, to horizontal ones, and to diagonal detail.
enum { VERTICAL, HORIZONTAL, DIAGONAL, BANDS };

typedef struct {
  floatv noise_share[JUDGED_BANDS];
  floatv note;  // For luma, what the next finer level is to know. From 0 to SHARE_UNIT.
} Judgement;

/// What the kernel may know about LANES cells.
typedef struct {
  int x, y;
  floatv energy[JUDGED_BANDS];  // Over the window, and over what the noise of one frame would give.
  floatv guide;                 // Luma's note on the next coarser level.
} Cells;

typedef struct Arguments Arguments;
INLINE Judgement judge(const Arguments* args, const Cells* cells);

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
  Layer base;  // What the finest level subtracts the noise from.
  Layer result;
  global const Noise* noise;
} Wavelet;

// With OVERLAPS, the cells above a tile and to its left are judged too, and their windows reach
// further still. Margins are whole vectors, to keep stores aligned.
#define WHOLE_VECTORS(n) (((n) + LANES - 1) / LANES * LANES)
#define LEFT_MARGIN WHOLE_VECTORS(OVERLAPS + REACH)
#define COLUMNS (LEFT_MARGIN + TILE_COLUMNS + WHOLE_VECTORS(REACH))
#define TOP_MARGIN (OVERLAPS + REACH)
#define ROWS (TOP_MARGIN + TILE_ROWS + REACH)

/// WaveletKernel allots room for this. Windows stick out before the first of `bands`, for lanes of
/// the margin that nothing uses.
typedef struct {
  float row_means[JUDGED_BANDS][ROWS][COLUMNS];
  float bands[JUDGED_BANDS][ROWS][COLUMNS];  // Energies, and later shares of noise.
} Tile;

INLINE float gain_of(Level level, int c) {
  const float luma = level.luma_gain, chroma = level.chroma_gain;
  return c > 0 ? chroma : luma;
}

INLINE int cells_across(const Wavelet* w) { return (w->picture.width + 1) >> 1; }
INLINE int cells_down(const Wavelet* w) { return (w->picture.height + 1) >> 1; }

/// Where the bands are judged together, the first coefficient of each is enough for a cell.
#define MEASURED_SIDE (JUDGED_BANDS == 1 ? 1 : 2)

/// Sums the squares of each band's coefficients, four times too large, over a cell.
INLINE void measure(const Wavelet* w, int x, int y, floatv* energy) {
  floatv sums[2 + STEP][2], differences[2 + STEP][2];
  UNROLLED(r, 2 + STEP) {
    global const Sample* p = sample_at(w->picture, 2 * x, 2 * y + r);
    UNROLLED(i, 2) {
      const floatv left = load_beside(p, i), right = load_beside(p, i + STEP);
      sums[r][i] = left + right;
      differences[r][i] = left - right;
    }
  }
  floatv low_energy = 0;
  UNROLLED(b, BANDS) energy[b] = 0;
  UNROLLED(r, MEASURED_SIDE)
    UNROLLED(i, MEASURED_SIDE) {
      const floatv bands[BANDS] = {differences[r][i] + differences[r + STEP][i],
                                   sums[r][i] - sums[r + STEP][i],
                                   differences[r][i] - differences[r + STEP][i]};
      UNROLLED(b, BANDS) energy[b] += bands[b] * bands[b];
      const floatv low = sums[r][i] + sums[r + STEP][i];
      low_energy += low * low;
    }
  if (JUDGES_LOW_BAND && w->level.is_coarsest)
    UNROLLED(b, DIAGONAL) energy[b] = 0.5f * (energy[b] + low_energy);
  if (JUDGED_BANDS == 1) energy[0] = (energy[0] + energy[1] + energy[2]) * (4.0f / BANDS);
}

INLINE float weight_in_row(const Wavelet* w, int band, int i) {
  return band == VERTICAL ? w->window.across[i] : w->window.along[i];
}
INLINE float weight_in_column(const Wavelet* w, int band, int i) {
  return band == HORIZONTAL ? w->window.across[i] : w->window.along[i];
}

/// The weighted means of the energies in a row. Cells outside the picture hold 0.
INLINE void find_row_means(const Wavelet* w, SCRATCH Tile* tile, int i, int j, int x) {
  floatv means[JUDGED_BANDS];
  UNROLLED(b, JUDGED_BANDS) {
    means[b] = -0.0f;
    UNROLLED(k, WINDOW_SIDE)
      means[b] += load_scratch(&tile->bands[b][j][i] + k - REACH) * weight_in_row(w, b, k);
  }
  if (x < REACH || x + LANES + REACH > cells_across(w)) {
    UNROLLED(b, JUDGED_BANDS) {
      floatv covered = 1e-6f;
      UNROLLED(k, WINDOW_SIDE) {
        const uintv column = as_uintv(x + k - REACH + LANE_INDEX);
        covered += column < (uint)cells_across(w) ? (floatv)weight_in_row(w, b, k) : 0;
      }
      means[b] *= reciprocal(covered);
    }
  }
  UNROLLED(b, JUDGED_BANDS) AT(SCRATCH, floatv, &tile->row_means[b][j][i]) = means[b];
}

/// For the cells at (i, j) of the tile and at (x, y) of the picture.
INLINE Judgement judge_cells(const Arguments* args, const Wavelet* w, Curve noise,
                             SCRATCH Tile* tile, int i, int j, int x, int y) {
  const int2 halvings = subsampling(w->c);
  fetch_ahead(w->brightness, x, y + 2);
  const floatv brightness = load_at(w->brightness, x, y >> (halvings.x - halvings.y));
  const floatv scale = reciprocal(look_up(noise, brightness));
  Cells cells = {x, y};
  UNROLLED(b, JUDGED_BANDS) {
    floatv mean = -0.0f;
    UNROLLED(k, WINDOW_SIDE)
      mean +=
          AT(SCRATCH, floatv, &tile->row_means[b][j + k - REACH][i]) * weight_in_column(w, b, k);
    cells.energy[b] = minv(mean * scale, 1e4f);
  }
  if (!w->level.is_coarsest)
    cells.guide =
        load_regridded(w->guide, x, y, w->level.guide_grid - (w->level.grid + 1 + halvings));
  return judge(args, &cells);
}

/// The weights with which the three coarser samples around a cell reach its first and second
/// sample.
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
    UNROLLED(i, 3) {
      p[i] = HALVES ? load_samples(sample_at(w->coarser_noise, x, y + r - 1) + i - 1)
                    : load_beside(sample_at(w->coarser_noise, 2 * x, 2 * y + r - 1), i - 1);
      if (JUDGES_LOW_BAND)
        p[i] -= low_share * load_samples(sample_at(w->coarser_picture, x, y + r - 1) + i - 1);
    }
    UNROLLED(i, 2) rows[i][r] = HALVES ? enlarged(p, i) : p[i] + p[i + 1];
  }
  UNROLLED(r, 2)
    UNROLLED(i, 2)
      noise[r].at[i] = HALVES ? enlarged(rows[i], r) : 0.25f * (rows[i][r] + rows[i][r + 1]);
}

/// The shares of noise in the cells above and to the left of one, and at [1][1] in itself.
typedef struct {
  floatv at[2][2][JUDGED_BANDS];
} Shares;

/// Adds the bands' shares beyond `low_share` to the noise of a cell. Taking a band apart, weighting
/// it and putting it back is one 3x3 filter for each sample, whose weights come from the shares of
/// up to four cells.
INLINE void add_bands(const Wavelet* w, const Shares* shares, floatv low_share, int x, int y,
                      Twins* noise) {
  // The weights of a sample itself, and of its partners in its row, its column and the diagonal.
  floatv weights[2][2][4];
  UNROLLED(r, 2)
    UNROLLED(i, 2) {
      floatv s[BANDS];
      UNROLLED(b, BANDS) s[b] = shares->at[r][i][b % JUDGED_BANDS] - low_share;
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
        global const Sample* p = sample_at(w->picture, 2 * x, 2 * y + r + (k / 3 - 1) * STEP);
        sum += filter[k / 3][k % 3] * load_beside(p, i + (k % 3 - 1) * STEP);
      }
      noise[r].at[i] += sum * (1 / 16.0f);
    }
  }
}

/// Puts the noise of a cell together.
INLINE void rebuild(const Wavelet* w, const Shares* shares, int x, int y) {
  const floatv* own = shares->at[1][1];
  const floatv low_share =
      JUDGES_LOW_BAND ? minv(own[VERTICAL], own[HORIZONTAL % JUDGED_BANDS]) : 0;
  Twins noise[2] = {{{0, 0}}, {{0, 0}}};
  if (!w->level.is_coarsest) fetch_coarser(w, x, y, low_share, noise);
  if (JUDGED_BANDS > 1) add_bands(w, shares, low_share, x, y, noise);
  UNROLLED(r, 2) {
    const Twins whole = load_twins(sample_at(w->picture, 2 * x, 2 * y + r));
    if (JUDGES_LOW_BAND)
      UNROLLED(i, 2) noise[r].at[i] += low_share * whole.at[i];
    if (STEP == 1 && w->level.number == 0) {
      const Twins base = load_twins(sample_at(w->base, 2 * x, 2 * y + r));
      UNROLLED(i, 2) noise[r].at[i] = base.at[i] - noise[r].at[i];
    }
  }
  UNROLLED(r, 2)
    if (r == 0 || 2 * y + 1 < w->result.height) store_twins(w->result, 2 * x, 2 * y + r, noise[r]);
}

/// Scales the weights of a window to a sum of 1.
INLINE void normalise(float* weights) {
  float sum = 0;
  UNROLLED(i, WINDOW_SIDE) sum += weights[i];
  UNROLLED(i, WINDOW_SIDE) weights[i] *= 1 / sum;
}

/// The cells of a tile, up to so many before its first and after its last: (i, j) in the tile, and
/// (x, y) in the picture.
#define FOR_CELLS(left, right, above, below)                                                     \
  SHARE_BLOCKS(i, COLUMNS, LANES, row, (above) + rows + (below), 1)                              \
    for (int j = row + TOP_MARGIN - (above), x = place.x + i - LEFT_MARGIN,                      \
             y = place.y + row - (above),                                                        \
             inside = i >= LEFT_MARGIN - WHOLE_VECTORS(left) && x < place.x + columns + (right); \
         inside; inside = false)

INLINE void filter_tile(const Arguments* args, Wavelet* w, Place place, SCRATCH float16* scratch) {
  SCRATCH Tile* tile = (SCRATCH Tile*)own_scratch(scratch, sizeof(Tile) / 4);
  const int columns = MIN(TILE_COLUMNS, cells_across(w) - place.x);
  const int rows = MIN(w->level.tiling.height, cells_down(w) - place.y);
  normalise(w->window.along);
  normalise(w->window.across);

  FOR_CELLS(OVERLAPS + REACH, REACH, TOP_MARGIN, REACH) {
    UNROLLED(r, 2) fetch_ahead(w->picture, 2 * x, 2 * y + 4 + r);
    floatv energy[BANDS];
    measure(w, x, clampi(y, 0, cells_down(w) - 1), energy);
    UNROLLED(b, JUDGED_BANDS) {
      AT(SCRATCH, floatv, &tile->bands[b][j][i]) =
          as_uintv(x + LANE_INDEX) < (uint)cells_across(w) ? energy[b] : 0;
    }
  }
  sync_tile();
  FOR_CELLS(OVERLAPS, 0, TOP_MARGIN, REACH) find_row_means(w, tile, i, j, x);
  sync_tile();

  // White noise gives a cell 16 times its variance on level 0, and a quarter of that on the next.
  const float energy_of_noise = UNIT * UNIT * (4096 >> 2 * w->level.number) * (1 / 256.0f);
  const Curve noise =
      noise_curve(w->noise, w->level.number, gain_of(w->level, w->c) * energy_of_noise);
  FOR_CELLS(OVERLAPS, 0, OVERLAPS, 0) {
    UNROLLED(r, 2) {
      fetch_ahead(w->result, 2 * x, 2 * y + 2 + r);
      if (JUDGES_LOW_BAND && w->level.number == 0) fetch_ahead(w->base, 2 * x, 2 * y + 2 + r);
    }
    const Judgement judgement = judge_cells(args, w, noise, tile, i, j, x, y);
    Shares shares;
    UNROLLED(b, JUDGED_BANDS) {
      if (OVERLAPS) AT(SCRATCH, floatv, &tile->bands[b][j][i]) = judgement.noise_share[b];
      UNROLLED(k, 4) shares.at[k / 2][k % 2][b] = judgement.noise_share[b];
    }
    if (!OVERLAPS) rebuild(w, &shares, x, y);
    if (w->c == 0 && w->level.number > 0 && x >= place.x && y >= place.y)
      store_samples(w->notes, x, y, judgement.note);
  }
  sync_tile();
#if OVERLAPS
  FOR_CELLS(0, 0, 0, 0) {
    Shares shares;
    UNROLLED(b, JUDGED_BANDS)
      UNROLLED(k, 4)
        shares.at[k / 2][k % 2][b] = load_scratch(&tile->bands[b][j + k / 2 - 1][i + k % 2 - 1]);
    rebuild(w, &shares, x, y);
  }
  sync_tile();
#endif
}
