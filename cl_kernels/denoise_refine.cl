// The second stage of quality=best, on luma: a Wiener filter on overlapping 8x8 DCT blocks, guided
// by the wavelet result, and then a small bilateral filter against its ringing.
#include "denoise_state.h"
#include "tile.h"

/// A little of the noise goes back into the guide, and brings faint texture back with it.
#define GUIDE_NOISE 0.175f

// A work-item filters one block, or on a CPU a row of blocks side by side, one in each lane.
#if CLANG_VECTORS
#define SIDE_BY_SIDE LANES
typedef stored_floatv Real;
#define INVERSE reciprocal
#define look_up_real look_up
#define REAL_LANE(v, i) LANE(float, v, i)
#define EACH_LINE(i) _Pragma("nounroll") for (int i = 0; i < 8; ++i)
#else
#define SIDE_BY_SIDE 1
typedef float Real;
#define INVERSE native_recip
INLINE float saturated_real(float v) { return clamp(v, 0.0f, 1.0f); }
DEFINE_LOOK_UP(look_up_real, float, saturated_real)
#define REAL_LANE(v, i) (v)
#define EACH_LINE(i) UNROLLED(i, 8)
#endif

// Blocks begin at every column and every second row. Those that begin at the same place within an
// 8x8 lattice do not overlap, so they are filtered together, ACROSS by DOWN of them. Scratch holds
// each row's columns sorted by that place, which puts the blocks' samples side by side.
#define PITCH (8 * (ACROSS + 1) + 1)
#define ROWS (8 * DOWN + 6)
#define TILE_WIDTH ((8 * ACROSS - 8) & -LANES)
#define TILE_HEIGHT (8 * DOWN - 6)

// A GPU runs as many tiles at once as its local memory holds, so there the samples stay narrow.
#if SERIAL
typedef float Sample;
#else
typedef Work Sample;
#endif

typedef struct {
  float sums[ROWS][PITCH], weights[ROWS / 2][PITCH];
  Sample noisy[ROWS][PITCH], guide[ROWS][PITCH];
} Tile;

INLINE int sorted(int column) { return (column & 7) * (ACROSS + 1) + (column >> 3); }
#if CLANG_VECTORS
#define REAL_AT(plane, column, line) (*(SCRATCH Real*)&tile->plane[line][sorted(column)])
#else
#define REAL_AT(plane, column, line) tile->plane[line][sorted(column)]
#endif

// The orthonormal DCT-II: Cn is cos(n pi / 16) / 2.
#define C1 0.49039264f
#define C2 0.46193977f
#define C3 0.41573481f
#define C4 0.35355339f
#define C5 0.27778512f
#define C6 0.19134172f
#define C7 0.09754516f

/// The odd half of the transform, which is its own inverse.
INLINE void odd_half(const Real* in, Real* out) {
  out[0] = C1 * in[0] + C3 * in[1] + C5 * in[2] + C7 * in[3];
  out[1] = C3 * in[0] - C7 * in[1] - C1 * in[2] - C5 * in[3];
  out[2] = C5 * in[0] - C1 * in[1] + C7 * in[2] + C3 * in[3];
  out[3] = C7 * in[0] - C5 * in[1] + C3 * in[2] - C1 * in[3];
}

INLINE void dct(Real* v, int step) {
  Real sums[4], differences[4], odd[4];
  UNROLLED(i, 4) {
    sums[i] = v[i * step] + v[(7 - i) * step];
    differences[i] = v[i * step] - v[(7 - i) * step];
  }
  odd_half(differences, odd);
  UNROLLED(i, 4) v[(2 * i + 1) * step] = odd[i];
  v[0] = C4 * ((sums[0] + sums[3]) + (sums[1] + sums[2]));
  v[4 * step] = C4 * ((sums[0] + sums[3]) - (sums[1] + sums[2]));
  v[2 * step] = C2 * (sums[0] - sums[3]) + C6 * (sums[1] - sums[2]);
  v[6 * step] = C6 * (sums[0] - sums[3]) - C2 * (sums[1] - sums[2]);
}

INLINE void inverse_dct(Real* v, int step) {
  Real odd[4], differences[4];
  UNROLLED(i, 4) odd[i] = v[(2 * i + 1) * step];
  odd_half(odd, differences);
  const Real outer = C4 * (v[0] + v[4 * step]), inner = C4 * (v[0] - v[4 * step]);
  const Real outer_tilt = C2 * v[2 * step] + C6 * v[6 * step];
  const Real inner_tilt = C6 * v[2 * step] - C2 * v[6 * step];
  const Real sums[4] = {outer + outer_tilt, inner + inner_tilt, inner - inner_tilt,
                        outer - outer_tilt};
  UNROLLED(i, 4) {
    v[i * step] = sums[i] + differences[i];
    v[(7 - i) * step] = sums[i] - differences[i];
  }
}

/// Adds the noise of the block at (x, y) of the tile to its sums. `variances` are for levels 0
/// to 2.
INLINE void filter_block(SCRATCH Tile* tile, int x, int y, const Real* variances) {
  Real noisy[64], guide[64];
  EACH_LINE(r) {
    UNROLLED(i, 8) {
      noisy[8 * r + i] = REAL_AT(noisy, x + i, y + r);
      guide[8 * r + i] = REAL_AT(guide, x + i, y + r);
    }
    dct(noisy + 8 * r, 1);
    dct(guide + 8 * r, 1);
  }
  Real kept = 0;
  EACH_LINE(u) {
    dct(noisy + u, 8);
    dct(guide + u, 8);
    UNROLLED(v, 8) {
      const int frequency = MAX(u, v);
      const Real variance = frequency < 2   ? variances[2]
                            : frequency < 4 ? variances[1]
                                            : variances[0];
      const Real energy = guide[8 * v + u] * guide[8 * v + u];
      const Real removed =
          frequency == 0 ? 0 : variance * variance * INVERSE(variance * variance + energy * energy);
      noisy[8 * v + u] *= removed;
      kept += (1 - removed) * (1 - removed);
    }
    inverse_dct(noisy + u, 8);
  }
  // A block that keeps little has little noise left, and counts for more.
  const Real weight = INVERSE(kept);
  EACH_LINE(r) {
    inverse_dct(noisy + 8 * r, 1);
    UNROLLED(i, 8) {
      REAL_AT(sums, x + i, y + r) += weight * noisy[8 * r + i];
      if (r % 2 == 0) REAL_AT(weights, x + i, (y + r) / 2) += weight;
    }
  }
}

SHAPED_KERNEL void wiener(int2 size, float gain, READS(Noise) noise, READS(Work) history,
                          READS(uchar) shares, READS(Work) pilot, WRITES(Work) result,
                          SCRATCH floatv* scratch) {
  SCRATCH Tile* tile = (SCRATCH Tile*)own_scratch(scratch, (sizeof(Tile) / 4 + 15) & -16);
  const Layer noisy = LAYER(history, size, 0, 0), clean = LAYER(pilot, size, 0, 0);
  const Layer residual = LAYER(shares, size, 0, 0), out = LAYER(result, size, 0, 0);
  const int across = (size.x + TILE_WIDTH - 1) / TILE_WIDTH;
  FOR_EACH_TILE(index, across * ((size.y + TILE_HEIGHT - 1) / TILE_HEIGHT)) {
    const int left = index % across * TILE_WIDTH - 8, top = index / across * TILE_HEIGHT - 6;
    SHARE_BLOCKS(x, 8 * ACROSS + 8, LANES, y, ROWS, 1) {
      const floatv sample = load_work_at(noisy, left + x, top + y);
      const floatv estimate = load_work_at(clean, left + x, top + y);
      const floatv guide = estimate + GUIDE_NOISE * (sample - estimate);
      UNROLLED(i, LANES) {
        if (x + i >= 8 * ACROSS + 8) continue;
        tile->noisy[y][sorted(x + i)] = LANE(float, sample, i);
        tile->guide[y][sorted(x + i)] = LANE(float, guide, i);
      }
    }
    SHARE_BLOCKS(x, PITCH, 1, y, ROWS, 1) {
      tile->sums[y][x] = 0;
      if (y < ROWS / 2) tile->weights[y][x] = 0;
    }
    for (int place = 0; place < 32; ++place) {
      sync_tile();
      SHARE_BLOCKS(column, 8 * ACROSS, 8 * SIDE_BY_SIDE, line, 8 * DOWN, 8) {
        const int x = column + place % 8, y = line + place / 8 * 2;
        Real share = 0, variances[3];
        UNROLLED(i, SIDE_BY_SIDE) {
          const int at = clampi(left + x + 8 * i + 4, 0, size.x - 1);
          REAL_LANE(share, i) =
              MIN(RESIDUAL(residual.first[index_of(residual, at, top + y + 4)] + 0.1f), 1.0f);
        }
        UNROLLED(level, 3) {
          variances[level] = share * look_up_real(level_curve(noise, 0, level, 1.55f * gain),
                                                  REAL_AT(guide, x + 4, y + 4));
        }
        filter_block(tile, x, y, variances);
      }
    }
    sync_tile();
    SHARE_BLOCKS(x, MIN(TILE_WIDTH, size.x - left - 8), LANES, y,
                 MIN(TILE_HEIGHT, size.y - top - 6), 1) {
      floatv sum, weight;
      UNROLLED(i, LANES) {
        LANE(float, sum, i) = tile->sums[y + 6][sorted(x + 8 + i)];
        LANE(float, weight, i) = tile->weights[(y + 6) / 2][sorted(x + 8 + i)];
      }
      store_work(out, left + 8 + x, top + 6 + y,
                 load_work(noisy, left + 8 + x, top + 6 + y) - sum / weight);
    }
    sync_tile();
  }
}

SHAPED_KERNEL void bilateral(int2 size, float gain, READS(Noise) noise, READS(Work) history,
                             READS(uchar) shares, READS(Work) estimate, WRITES(Work) result) {
  const Layer noisy = LAYER(history, size, 0, 0), clean = LAYER(estimate, size, 0, 0);
  const Curve curve = level_curve(noise, 0, 0, 0.2f * gain);
  const int y = get_global_id(1);
  if (y >= size.y) return;
  FOR_EACH_BLOCK(x, LANES, size.x) {
    const floatv own = load_work(clean, x, y);
    const floatv share = load_share(LAYER(shares, size, 0, 0), x, y);
    const floatv range = look_up(curve, own) * clampv(RESIDUAL(share), 1e-3f, 1);
    floatv sum = 0, weights = 0;
    UNROLLED(r, 5) {
      const Shifts guides = load_shifts(clean, x, y + r - 2),
                   samples = load_shifts(noisy, x, y + r - 2);
      UNROLLED(i, 5) {
        const floatv step = guides.at[i] - own;
        const floatv closeness = range * reciprocal(range + step * step);
        sum +=
            closeness * closeness * (guides.at[i] + GUIDE_NOISE * (samples.at[i] - guides.at[i]));
        weights += closeness * closeness;
      }
    }
    store_work(LAYER(result, size, 0, 0), x, y, sum / weights);
  }
}
