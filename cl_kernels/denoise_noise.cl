// Measuring noise: the energy of the flattest blocks, at the two finest levels and by brightness.
#include "denoise_state.h"
#include "tile.h"

#define SIDE 16
#define PARTS (SIDE / LANES * (SIDE / PART_ROWS))

/// What a part of a block contributes.
typedef struct {
  float fine, coarse, luma;
  float least, at_least, most, at_most;  // Its extremes, and how many samples have them.
  float unused;
} Part;

INLINE Part measure_part(Layer layer, Layer luma, bool chroma, int x, int y) {
  floatv samples[PART_ROWS + 3], pairs[PART_ROWS + 3][2], steps[PART_ROWS + 3];
  UNROLLED(r, PART_ROWS + 3) {
    const Shifts s = load_shifts(layer, x, y + r);
    samples[r] = s.at[2];
    steps[r] = s.at[2] - s.at[3];
    pairs[r][0] = s.at[2] + s.at[3];
    pairs[r][1] = s.at[4] + s.at[5];
  }
  floatv fine = 0, coarse = 0, low = samples[0], high = samples[0];
  UNROLLED(r, PART_ROWS) {
    // The diagonal Haar band of the samples, and all three bands of their 2x2 sums.
    const floatv diagonal = steps[r] - steps[r + 1];
    const floatv a = pairs[r][0] + pairs[r + 1][0], b = pairs[r][1] + pairs[r + 1][1];
    const floatv c = pairs[r + 2][0] + pairs[r + 3][0], d = pairs[r + 2][1] + pairs[r + 3][1];
    const floatv h = (a - b) + (c - d), v = (a + b) - (c + d), dd = (a - b) - (c - d);
    fine += diagonal * diagonal;
    coarse += h * h + v * v + dd * dd;
    low = minv(low, samples[r]);
    high = maxv(high, samples[r]);
  }
  const float least = least_lane(low), most = -least_lane(-high);
  floatv at_least = 0, at_most = 0, brightness = 0;
  UNROLLED(r, PART_ROWS) {
    at_least += samples[r] == least ? (floatv)1 : 0;
    at_most += samples[r] == most ? (floatv)1 : 0;
    if (r % 4 == 1) {
      brightness += 4 * (chroma ? load_work_spread(luma, x, (y + r) << SUB_Y, SUB_X) : samples[r]);
    }
  }
  return (Part){sum_lanes(fine) / 4,   sum_lanes(coarse) / 48,
                sum_lanes(brightness), least,
                sum_lanes(at_least),   most,
                sum_lanes(at_most)};
}

INLINE Part merge(Part a, Part b) {
  const float least = MIN(a.least, b.least), most = MAX(a.most, b.most);
  return (Part){a.fine + b.fine,
                a.coarse + b.coarse,
                a.luma + b.luma,
                least,
                (a.least == least) * a.at_least + (b.least == least) * b.at_least,
                most,
                (a.most == most) * a.at_most + (b.most == most) * b.at_most};
}

INLINE void count_block(global Noise* noise, int c, Part block) {
  // Many samples at one extreme mean clipping, a black bar or graphics, which all hide the noise.
  if (MAX(block.at_least, block.at_most) > SIDE * SIDE / 4) return;
  const int bin = clamp(block.luma * (BINS / (256 * UNIT * SIDE * SIDE)), 0.0f, BINS - 1.0f);
  atomic_inc(&noise->histogram[c][0][bin][bucket_of(block.fine / (SIDE * SIDE))]);
  atomic_inc(&noise->histogram[c][1][bin][bucket_of(block.coarse / (SIDE * SIDE))]);
}

/// A tile is TILE_BLOCKS blocks of one plane, and scratch has their Parts.
SHAPED_KERNEL void survey(int2 size, READS(Work) planes, global Noise* noise,
                          SCRATCH floatv* scratch) {
  SCRATCH Part* parts = (SCRATCH Part*)own_scratch(scratch, TILE_BLOCKS * PARTS * 8);
  FOR_EACH_TILE(tile, COMPONENTS * MOST_BLOCKS / TILE_BLOCKS) {
    const int c = tile / (MOST_BLOCKS / TILE_BLOCKS);
    const int first = tile % (MOST_BLOCKS / TILE_BLOCKS) * TILE_BLOCKS;
    const Layer layer = LAYER(planes, size, 0, c);
    const int across = (layer.width - 3) / SIDE;
    const uint blocks = across * ((layer.height - 3) / SIDE);
    const int count = MIN((int)blocks - first, TILE_BLOCKS);
    SHARE_BLOCKS(part, PARTS, 1, i, count, 1) {
      const uint block = blocks > MOST_BLOCKS ? (first + i) * blocks / MOST_BLOCKS : first + i;
      const int x = block % across * SIDE + part % (SIDE / LANES) * LANES;
      const int y = block / across * SIDE + part / (SIDE / LANES) * PART_ROWS;
      parts[i * PARTS + part] = measure_part(layer, LAYER(planes, size, 0, 0), c > 0, x, y);
    }
    sync_tile();
    SHARE_BLOCKS(unused, 1, 1, i, count, 1) {
      Part block = parts[i * PARTS];
      for (int part = 1; part < PARTS; ++part) block = merge(block, parts[i * PARTS + part]);
      count_block(noise, c, block);
    }
    sync_tile();
  }
}
