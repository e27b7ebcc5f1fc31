// Reads a lattice of blocks for the noise meter: the energy that each has on the finest wavelet
// levels, and how much of that its difference from the moved history has.
//
// The host defines FAST, and TILE_BLOCKS, the number of blocks that a work-group takes.
#define SCALAR_ITEMS
#include "denoise/noise.h"
#include "kit/motion.h"
#include "tile.h"

/// The side of a Haar wavelet of the coarsest level.
#define SPAN (SURVEY_REACH + 1)

/// A block's Reading in parts, one for each column. The extremes come last.
#define FIELDS (sizeof(Reading) / sizeof(float))
#define FIELD(name) ((int)((size_t) & ((Reading*)0)->name / sizeof(float)))
typedef struct {
  float columns[FIELDS][SURVEY_BLOCK];
} Parts;

/// Sums and differences of a row's samples, in pairs, in fours and in eights.
typedef struct {
  floatv sums[SURVEYED_LEVELS], differences[SURVEYED_LEVELS];
} Row;

INLINE Row haar_row(const floatv* p) {
  const floatv a = p[0] + p[1], b = p[2] + p[3], rest = (p[4] + p[5]) + (p[6] + p[7]);
  return (Row){{a, a + b, a + b + rest}, {p[0] - p[1], a - b, a + b - rest}};
}

/// Takes row r of a SPAN. `waiting` holds the upper half of each level's wavelets.
INLINE void add_energies(Row row, int r, Row* waiting, Row* half_done, floatv* energies) {
  UNROLLED(level, SURVEYED_LEVELS) {
    const int rows = 1 << level;
    floatv sum = row.sums[level], difference = row.differences[level];
    if (r % rows != 0) sum += half_done->sums[level], difference += half_done->differences[level];
    half_done->sums[level] = sum, half_done->differences[level] = difference;
    if (r % rows != rows - 1) continue;
    if (r / rows % 2 == 1) {
      const floatv vertical = waiting->differences[level] + difference;
      const floatv horizontal = waiting->sums[level] - sum;
      const floatv diagonal = waiting->differences[level] - difference;
      energies[level] += vertical * vertical + horizontal * horizontal + diagonal * diagonal;
    }
    waiting->sums[level] = sum, waiting->differences[level] = difference;
  }
}

/// Sums the energies and the samples of LANES columns of a block.
INLINE void read_energies(Layer layer, int x, int top, floatv* energies, floatv* total) {
  _Pragma("nounroll") for (int y = top; y < top + SURVEY_BLOCK; y += SPAN) {
    Row waiting, half_done;
    UNROLLED(r, SPAN) {
      floatv p[SPAN];
      UNROLLED(i, SPAN) p[i] = load_samples(address_of(layer, x, y + r) + i);
      *total += p[0];
      add_energies(haar_row(p), r, &waiting, &half_done, energies);
    }
  }
}

/// Second differences both ways pass only the highest frequencies, where pictures have the least.
INLINE void read_highest(Layer frame, int x, int top, SCRATCH Parts* parts, int column) {
  floatv energy = 0, above = 0, here = 0, least = FLT_MAX, most = -FLT_MAX;
  UNROLLED(r, SURVEY_BLOCK) {
    global const Sample* p = address_of(frame, x, top + r);
    const floatv middle = load_samples(p + 1);
    const floatv below = load_samples(p) + load_samples(p + 2) - 2 * middle;
    const floatv curvature = above + below - 2 * here;
    if (r >= 2) energy += curvature * curvature;
    above = here, here = below;
    least = minv(least, middle), most = maxv(most, middle);
  }
  // The squares of the filter's taps sum to 36.
  AT(SCRATCH, floatv, parts->columns[FIELD(highest)] + column) =
      energy * (1.0f / (36 * (SURVEY_BLOCK - 2) * SURVEY_BLOCK * UNIT * UNIT));
  AT(SCRATCH, floatv, parts->columns[FIELD(least)] + column) = least * (1.0f / UNIT);
  AT(SCRATCH, floatv, parts->columns[FIELD(most)] + column) = most * (1.0f / UNIT);
}

/// A column has SURVEY_BLOCK / side wavelets in each of three bands, with side^2 taps of 1 or -1.
INLINE floatv mean_energy(const floatv* energies, int level) {
  return energies[level] * (1.0f / (3 * (2 << level) * SURVEY_BLOCK * SURVEY_BLOCK * UNIT * UNIT));
}

/// The sample of a coarser grid that covers a point.
INLINE float sample_over(Layer layer, int2 point, int grid) {
  return *sample_at(layer, point.x >> grid, point.y >> grid);
}

/// Replaces the last frame's reading. A block whose energy is exactly the same has been repeated, by
/// the camera or by a codec, and its difference from the history is no evidence of noise.
INLINE void gather_reading(SCRATCH const Parts* parts, bool compares, global float* reading) {
  float values[FIELDS];
  UNROLLED(field, FIELD(least)) values[field] = sum_of_16(parts->columns[field]);
  values[FIELD(least)] = FLT_MAX, values[FIELD(most)] = -FLT_MAX;
  UNROLLED(k, SURVEY_BLOCK) {
    values[FIELD(least)] = MIN(values[FIELD(least)], parts->columns[FIELD(least)][k]);
    values[FIELD(most)] = MAX(values[FIELD(most)], parts->columns[FIELD(most)][k]);
  }
  if (compares && values[FIELD(highest)] == reading[FIELD(highest)])
    UNROLLED(level, SURVEYED_LEVELS) values[FIELD(change) + level] = 0;
  UNROLLED(field, FIELDS) reading[field] = values[field];
}

/// The corner of a block.
INLINE int2 lattice_point(Layer layer, Lattice lattice, int block) {
  const int2 room = {layer.width - SURVEY_BLOCK - SURVEY_REACH, layer.height - SURVEY_BLOCK};
  return (int2)(block % lattice.across * room.x / MAX(lattice.across - 1, 1),
                block / lattice.across * room.y / MAX(lattice.down - 1, 1));
}

/// Readings lie in the order of the components. Without `compares`, `differences` is not read.
SHAPED_KERNEL void survey(READS(Layout) layouts, Lattice luma, Lattice chroma, int compares, MotionLayout motion, READS(int2) vectors,
                          READS(Sample) frames, READS(Sample) differences,
                          READS(Sample) removed, READS(Sample) luma_pyramid,
                          global float* readings, SCRATCH float16* scratch) {
  SCRATCH Parts* parts = (SCRATCH Parts*)own_scratch(scratch, TILE_BLOCKS * sizeof(Parts) / 4);
  const int luma_blocks = luma.across * luma.down, chroma_blocks = chroma.across * chroma.down;
  const int all = luma_blocks + 2 * chroma_blocks;
  FOR_EACH_TILE(tile, (all + TILE_BLOCKS - 1) / TILE_BLOCKS) {
    const int first = tile * TILE_BLOCKS, count = MIN(all - first, TILE_BLOCKS);
    SHARE_BLOCKS(column, SURVEY_BLOCK, LANES, i, count, 1) {
#define PART(name, index) AT(SCRATCH, floatv, parts[i].columns[FIELD(name) + (index)] + column)
      const int c = (first + i >= luma_blocks) + (first + i >= luma_blocks + chroma_blocks);
      const Layer frame = open_layer(frames, layouts, 0, c);
      const int2 corner =
          c == 0 ? lattice_point(frame, luma, first + i)
                 : lattice_point(frame, chroma, first + i - luma_blocks - (c - 1) * chroma_blocks);
      const int2 centre = corner + SURVEY_BLOCK / 2;
      const int x = corner.x + column;

      read_highest(frame, x, corner.y, parts + i, column);
      floatv own[SURVEYED_LEVELS] = {0}, change[SURVEYED_LEVELS] = {0}, total = 0, offset = 0;
      read_energies(frame, x, corner.y, own, &total);
      if (compares) read_energies(open_layer(differences, layouts, 0, c), x, corner.y, change, &offset);
      UNROLLED(level, SURVEYED_LEVELS) {
        // The difference has the noise of the frame, and what is left of it in the history.
        const Layer shares = open_layer(removed, layouts, level + 1, c);
        const floatv residual = residual_of(sample_over(shares, centre, level + 1));
        PART(own, level) = mean_energy(own, level);
        PART(change, level) = mean_energy(change, level) * reciprocal(1 + residual);
      }
      // A sample of grid 4 is the mean of a block.
      const Layer means = open_layer(luma_pyramid, layouts, 4, 0);
      if (c > 0) total = SURVEY_BLOCK * sample_over(means, centre << subsampling(c), 4);
      PART(brightness, 0) = total * (1.0f / (SURVEY_BLOCK * SURVEY_BLOCK * UNIT));
      const int2 v = compares && !FAST ? vector_at(vectors, motion, subsampling(c), centre.x, centre.y) : 0;
      PART(moves, 0) = (float)(v.x != 0 || v.y != 0);
      PART(offset, 0) = offset * (1.0f / (SURVEY_BLOCK * SURVEY_BLOCK * UNIT));
    }
    sync_tile();
    SHARE_BLOCKS(i, count, 1, unused, 1, 1)
      gather_reading(parts + i, compares, readings + (first + i) * FIELDS);
    sync_tile();
  }
}
