// The second stage of quality=best, on luma: a Wiener filter on overlapping 8x8 DCT blocks, with
// the wavelet result as its guide.
//
// Blocks begin at every column and every second row. A work-group walks down a strip of the
// picture, and the blocks of a row share the transforms of their columns. The host defines
// TILE_COLUMNS and TILE_ROWS, in samples.
#define SCALAR_ITEMS
#include "denoise/noise.h"
#include "kit/tile.h"

#define SIDE 8
/// The blocks that touch the strip begin up to SIDE columns to its left.
#define BLOCKS ((TILE_COLUMNS + SIDE + LANES - 1) / LANES * LANES)
#define COLUMNS ((BLOCKS + SIDE + LANES - 1) / LANES * LANES)

/// SpatialFilter allots room for this.
typedef struct {
  float noisy[SIDE][COLUMNS], guide[SIDE][COLUMNS];  // By vertical frequency.
  float thresholds[SURVEYED_LEVELS][BLOCKS];
  float found[SIDE][SIDE][BLOCKS];  // The noise, by vertical frequency and column of the block.
  float kept[SIDE][BLOCKS];         // The squared gains, summed for each vertical frequency.
  float weights[BLOCKS];
  float sums[SIDE][TILE_COLUMNS], weight_sums[SIDE / 2][TILE_COLUMNS];  // Rings of rows.
} Strip;

// The orthonormal DCT-II: Cn is cos(n pi / 16) / 2.
#define C1 0.49039264f
#define C2 0.46193977f
#define C3 0.41573481f
#define C4 0.35355339f
#define C5 0.27778512f
#define C6 0.19134172f
#define C7 0.09754516f

/// The odd half of the transform, which is its own inverse.
INLINE void odd_half(const floatv* in, floatv* out) {
  out[0] = C1 * in[0] + C3 * in[1] + C5 * in[2] + C7 * in[3];
  out[1] = C3 * in[0] - C7 * in[1] - C1 * in[2] - C5 * in[3];
  out[2] = C5 * in[0] - C1 * in[1] + C7 * in[2] + C3 * in[3];
  out[3] = C7 * in[0] - C5 * in[1] + C3 * in[2] - C1 * in[3];
}

INLINE void dct(floatv* v) {
  floatv sums[4], differences[4], odd[4];
  UNROLLED(i, 4) sums[i] = v[i] + v[7 - i], differences[i] = v[i] - v[7 - i];
  odd_half(differences, odd);
  UNROLLED(i, 4) v[2 * i + 1] = odd[i];
  v[0] = C4 * ((sums[0] + sums[3]) + (sums[1] + sums[2]));
  v[4] = C4 * ((sums[0] + sums[3]) - (sums[1] + sums[2]));
  v[2] = C2 * (sums[0] - sums[3]) + C6 * (sums[1] - sums[2]);
  v[6] = C6 * (sums[0] - sums[3]) - C2 * (sums[1] - sums[2]);
}

INLINE void inverse_dct(floatv* v) {
  floatv odd[4], differences[4];
  UNROLLED(i, 4) odd[i] = v[2 * i + 1];
  odd_half(odd, differences);
  const floatv outer = C4 * (v[0] + v[4]), inner = C4 * (v[0] - v[4]);
  const floatv outer_tilt = C2 * v[2] + C6 * v[6], inner_tilt = C6 * v[2] - C2 * v[6];
  const floatv sums[4] = {outer + outer_tilt, inner + inner_tilt, inner - inner_tilt,
                          outer - outer_tilt};
  UNROLLED(i, 4) v[i] = sums[i] + differences[i], v[7 - i] = sums[i] - differences[i];
}

typedef struct {
  Layer noisy, wavelet, result;
  global const Layout* layouts;
  global const Sample* removed;
  global const Noise* noise;
  global const WienerTuning* tuning;
  float gain;
} Wiener;

/// Transforms LANES columns of the blocks whose first row is y.
INLINE void transform_columns(const Wiener* w, SCRATCH Strip* strip, int i, int x, int y) {
  floatv noisy[SIDE], guide[SIDE];
  UNROLLED(r, SIDE) {
    noisy[r] = load_at(w->noisy, loadable(w->noisy, x), y + r);
    guide[r] = load_at(w->wavelet, loadable(w->noisy, x), y + r);
    guide[r] += w->tuning->guide_noise * (noisy[r] - guide[r]);
  }
  dct(noisy);
  dct(guide);
  UNROLLED(v, SIDE) {
    AT(SCRATCH, floatv, strip->noisy[v] + i) = noisy[v];
    AT(SCRATCH, floatv, strip->guide[v] + i) = guide[v];
  }
}

/// For one level of the blocks whose centres lie at (x, y).
INLINE floatv threshold_at(const Wiener* w, int level, int x, int y) {
  const Layer shares = open_layer(w->removed, w->layouts, level + 1, 0);
  global const Sample* row = sample_at(shares, 0, y >> (level + 1));
  floatv removed;
  UNROLLED(i, LANES) LANE(float, removed, i) = row[(x + i) >> (level + 1)];
  const float scale = w->gain * w->tuning->threshold[level] * UNIT * UNIT;
  const floatv brightness = load_at(w->wavelet, loadable(w->wavelet, x), y);
  return look_up(noise_curve(w->noise, level, scale), brightness) *
         assumed_residual(removed, w->tuning->settled);
}

/// The wavelet level that a frequency of the DCT belongs to.
INLINE int level_of(int frequency) { return frequency < 2 ? 2 : frequency < 4 ? 1 : 0; }

/// Filters the vertical frequency v of LANES blocks.
INLINE void filter_row(SCRATCH Strip* strip, int i, int v) {
  floatv noisy[SIDE], guide[SIDE], kept = 0;
  UNROLLED(u, SIDE) {
    noisy[u] = load_scratch(strip->noisy[v] + i + u);
    guide[u] = load_scratch(strip->guide[v] + i + u);
  }
  dct(noisy);
  dct(guide);
  UNROLLED(u, SIDE) {
    const floatv per_threshold =
        AT(SCRATCH, floatv, strip->thresholds[MIN(level_of(u), level_of(v))] + i);
    const floatv energy = guide[u] * guide[u] * per_threshold;
    const floatv share = u == 0 && v == 0 ? 0 : reciprocal(1 + energy * energy);
    noisy[u] *= share;
    kept += (1 - share) * (1 - share);
  }
  inverse_dct(noisy);
  UNROLLED(u, SIDE) AT(SCRATCH, floatv, strip->found[v][u] + i) = noisy[u];
  AT(SCRATCH, floatv, strip->kept[v] + i) = kept;
}

/// Adds the blocks whose first row is y to LANES columns, which completes two rows of them.
INLINE void gather(const Wiener* w, SCRATCH Strip* strip, int i, int x, int y, bool writes) {
  floatv noise[SIDE] = {0}, weight_sum = 0;
  UNROLLED(u, SIDE) {
    const floatv weight = load_scratch(strip->weights + i + SIDE - u);
    weight_sum += weight;
    UNROLLED(v, SIDE) noise[v] += weight * load_scratch(strip->found[v][u] + i + SIDE - u);
  }
  inverse_dct(noise);
  floatv total_weight = 0;
  UNROLLED(r, SIDE) {
    SCRATCH float* sum = strip->sums[(y + r) & (SIDE - 1)] + i;
    SCRATCH float* weight = strip->weight_sums[((y + r) & (SIDE - 1)) / 2] + i;
    noise[r] += AT(SCRATCH, floatv, sum);
    AT(SCRATCH, floatv, sum) = r < 2 ? 0 : noise[r];
    if (r == 0) total_weight = AT(SCRATCH, floatv, weight) + weight_sum;
    if (r % 2 == 0)
      AT(SCRATCH, floatv, weight) = r < 2 ? 0 : AT(SCRATCH, floatv, weight) + weight_sum;
  }
  UNROLLED(r, 2) {
    if (!writes || y + r >= w->result.height) continue;
    const floatv clean = load_at(w->noisy, x, y + r) - noise[r] * reciprocal(total_weight);
    const floatv wavelet = load_at(w->wavelet, x, y + r);
    store_samples(w->result, x, y + r, clean + w->tuning->wavelet_share * (wavelet - clean));
  }
}

SHAPED_KERNEL void wiener(READS(Layout) layouts, Tiling tiling, float gain, READS(Tuning) tuning,
                          READS(Noise) noise, READS(Sample) removed, READS(Sample) noisy,
                          READS(Sample) wavelet, WRITES(Sample) result, SCRATCH float16* scratch) {
  SCRATCH Strip* strip = (SCRATCH Strip*)own_scratch(scratch, sizeof(Strip) / 4);
  const Wiener w = {open_layer(noisy, layouts, 0, 0),
                    open_layer(wavelet, layouts, 0, 0),
                    open_layer(result, layouts, 0, 0),
                    layouts,
                    removed,
                    noise,
                    &tuning->wiener,
                    gain};
  FOR_EACH_TILE(tile, tiling.count) {
    const Place place = find_tile(tiling, tile);
    const int left = place.x - SIDE, columns = MIN(TILE_COLUMNS, w.result.width - place.x);
    SHARE_BLOCKS(i, TILE_COLUMNS, LANES, r, SIDE, 1) {
      AT(SCRATCH, floatv, strip->sums[r] + i) = 0;
      if (r < SIDE / 2) AT(SCRATCH, floatv, strip->weight_sums[r] + i) = 0;
    }
    sync_tile();
    for (int y = place.y - SIDE + 2; y < MIN(place.y + TILE_ROWS, w.result.height); y += 2) {
      SHARE_BLOCKS(i, COLUMNS, LANES, part, 1 + SURVEYED_LEVELS, 1) {
        if (part == 0 && i < columns + 2 * SIDE) transform_columns(&w, strip, i, left + i, y);
        if (part > 0 && i < columns + SIDE) {
          AT(SCRATCH, floatv, strip->thresholds[part - 1] + i) =
              reciprocal(threshold_at(&w, part - 1, left + i + SIDE / 2, y + SIDE / 2));
        }
      }
      sync_tile();
      SHARE_BLOCKS(i, BLOCKS, LANES, v, SIDE, 1)
        if (i < columns + SIDE) filter_row(strip, i, v);
      sync_tile();
      // A block that keeps little has little noise left, and counts for more.
      SHARE_BLOCKS(i, columns + SIDE, LANES, unused, 1, 1) {
        floatv kept = 0;
        UNROLLED(v, SIDE) kept += AT(SCRATCH, floatv, strip->kept[v] + i);
        AT(SCRATCH, floatv, strip->weights + i) = reciprocal(kept);
      }
      sync_tile();
      SHARE_BLOCKS(i, columns, LANES, unused, 1, 1)
        gather(&w, strip, i, place.x + i, y, y >= place.y);
      sync_tile();
    }
  }
}
