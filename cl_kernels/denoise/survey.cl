// Reads a lattice of blocks for the noise meter: the energy that each has on the finest wavelet
// levels, and how much of that its difference from the moved history has.
//
// The host defines FAST, and TILE_BLOCKS, the number of blocks that a work-group takes.
#define SCALAR_ITEMS
#include "denoise/noise.h"
#include "kit/motion.h"
#include "kit/tile.h"

/// The side of a Haar wavelet of the coarsest level.
#define SPAN (SURVEY_REACH + 1)
#define BLOCK_SAMPLES (SURVEY_BLOCK * SURVEY_BLOCK)

/// What each column of a block contributes.
enum {
  OWN,                             // The energy of each level,
  CHANGE = OWN + SURVEYED_LEVELS,  // and that of the difference.
  TOTAL = CHANGE + SURVEYED_LEVELS,
  TOTAL_DIFFERENCE,
  HIGHEST,
  EQUAL_NEIGHBOURS,
  LEAST,
  MOST,
  // Products of the gradients X and Y and the difference D, which show motion where none is sought.
  XX,
  YY,
  XD,
  YD,
  DD,
  QUANTITIES
};

/// NoiseMeter allots room for this.
typedef struct {
  float of[QUANTITIES][SURVEY_BLOCK];
} Columns;

INLINE void put(SCRATCH Columns* columns, int quantity, int column, floatv v) {
  AT(SCRATCH, floatv, columns->of[quantity] + column) = v;
}
INLINE float sum(SCRATCH const Columns* columns, int quantity) {
  return sum_of_16(columns->of[quantity]);
}

/// Sums and differences of a row's samples, in pairs, in fours and in eights.
typedef struct {
  floatv sums[SURVEYED_LEVELS], differences[SURVEYED_LEVELS];
} Row;

INLINE Row haar_row(const floatv* p) {
  const floatv a = p[0] + p[1], b = p[2] + p[3], rest = (p[4] + p[5]) + (p[6] + p[7]);
  return (Row){{a, a + b, a + b + rest}, {p[0] - p[1], a - b, a + b - rest}};
}

/// Takes row r of a SPAN. `upper` holds the upper half of each level's wavelets, and `partial` the
/// rows so far of the half in hand.
INLINE void add_energies(Row row, int r, Row* upper, Row* partial, floatv* energies) {
  UNROLLED(level, SURVEYED_LEVELS) {
    const int rows = 1 << level;
    floatv sum = row.sums[level], difference = row.differences[level];
    if (r % rows != 0) sum += partial->sums[level], difference += partial->differences[level];
    partial->sums[level] = sum, partial->differences[level] = difference;
    if (r % rows != rows - 1) continue;
    if (r / rows % 2 == 1) {
      const floatv vertical = upper->differences[level] + difference;
      const floatv horizontal = upper->sums[level] - sum;
      const floatv diagonal = upper->differences[level] - difference;
      energies[level] += vertical * vertical + horizontal * horizontal + diagonal * diagonal;
    }
    upper->sums[level] = sum, upper->differences[level] = difference;
  }
}

/// Puts the energies of the levels from `quantity` on, and returns the sum of the samples.
INLINE floatv read_energies(Layer layer, int2 corner, int column, SCRATCH Columns* columns,
                            int quantity) {
  floatv energies[SURVEYED_LEVELS] = {0}, total = 0;
  _Pragma("nounroll") for (int y = corner.y; y < corner.y + SURVEY_BLOCK; y += SPAN) {
    Row upper, partial;
    UNROLLED(r, SPAN) {
      floatv p[SPAN];
      UNROLLED(i, SPAN) p[i] = load_samples(address_of(layer, corner.x + column, y + r) + i);
      total += p[0];
      add_energies(haar_row(p), r, &upper, &partial, energies);
    }
  }
  // A column has SURVEY_BLOCK / side wavelets in each of three bands, with side^2 taps of 1 or -1.
  UNROLLED(level, SURVEYED_LEVELS)
    put(columns, quantity + level, column,
        energies[level] * (1.0f / (3 * (2 << level) * BLOCK_SAMPLES * UNIT * UNIT)));
  return total;
}

/// Second differences both ways pass only the highest frequencies, where pictures have the least.
INLINE void read_samples(Layer frame, int2 corner, int column, SCRATCH Columns* columns) {
  floatv energy = 0, above = 0, here = 0, equal = 0, least = FLT_MAX, most = -FLT_MAX;
  UNROLLED(r, SURVEY_BLOCK) {
    global const Sample* p = address_of(frame, corner.x + column, corner.y + r);
    const floatv left = load_samples(p), middle = load_samples(p + 1);
    const floatv below = left + load_samples(p + 2) - 2 * middle;
    const floatv curvature = above + below - 2 * here;
    if (r >= 2) energy += curvature * curvature;
    above = here, here = below;
    equal += left == middle ? (floatv)1 : 0;
    least = minv(least, middle), most = maxv(most, middle);
  }
  // The squares of the filter's taps sum to 36.
  put(columns, HIGHEST, column,
      energy * (1.0f / (36 * (SURVEY_BLOCK - 2) * SURVEY_BLOCK * UNIT * UNIT)));
  put(columns, EQUAL_NEIGHBOURS, column, equal);
  put(columns, LEAST, column, least);
  put(columns, MOST, column, most);
}

INLINE void read_gradients(Layer frame, Layer difference, int2 corner, int column,
                           SCRATCH Columns* columns) {
  floatv xx = 0, yy = 0, xd = 0, yd = 0, dd = 0;
  UNROLLED(r, SURVEY_BLOCK - 2) {
    const int2 at = corner + (int2)(column + 1, r + 1);
    global const Sample* p = address_of(frame, at.x, at.y);
    const floatv gx = load_samples(p + 1) - load_samples(p - 1);
    const floatv gy = load_samples(p + frame.pitch) - load_samples(p - frame.pitch);
    const floatv d = load_samples(address_of(difference, at.x, at.y));
    xx += gx * gx, yy += gy * gy, xd += gx * d, yd += gy * d, dd += d * d;
  }
  put(columns, XX, column, xx), put(columns, YY, column, yy);
  put(columns, XD, column, xd), put(columns, YD, column, yd), put(columns, DD, column, dd);
}

/// The share of a block's difference that a small shift would explain.
INLINE float explained_by_motion(SCRATCH const Columns* columns) {
  const float xd = sum(columns, XD), yd = sum(columns, YD);
  return (xd / (sum(columns, XX) + 1) * xd + yd / (sum(columns, YY) + 1) * yd) /
         (sum(columns, DD) + 1);
}

typedef struct {
  global const Layout* layouts;
  Lattice luma, chroma;
  MotionLayout motion;
  global const int2* vectors;
  global const Sample *removed, *luma_pyramid;
  global const MeterTuning* tuning;
} Survey;

/// Blocks count through the lattice of luma, and then those of chroma.
INLINE Place find_block(const Survey* s, int block) {
  const int after_luma = block - s->luma.across * s->luma.down;
  const int chroma_blocks = s->chroma.across * s->chroma.down;
  const int c = (after_luma >= 0) + (after_luma >= chroma_blocks);
  const int own = c == 0 ? block : after_luma - (c - 1) * chroma_blocks;
  const int2 luma = {s->luma.across, s->luma.down}, chroma = {s->chroma.across, s->chroma.down};
  const int2 lattice = c == 0 ? luma : chroma;
  const Layout layout = s->layouts[c];
  return (Place){
      c, own % lattice.x * (layout.width - SURVEY_BLOCK - SURVEY_REACH) / MAX(lattice.x - 1, 1),
      own / lattice.x * (layout.height - SURVEY_BLOCK) / MAX(lattice.y - 1, 1)};
}

/// The sample of a pyramid's grid that covers a point of grid 0.
INLINE float sample_over(const Survey* s, global const Sample* pyramid, int grid, int c,
                         int2 point) {
  return *sample_at(open_layer(pyramid, s->layouts, grid, c), point.x >> grid, point.y >> grid);
}

/// Completes the reading `r` of a block with what has changed since the `last` one.
INLINE void compare(const Survey* s, SCRATCH const Columns* columns, int c, int2 centre,
                    global const Reading* last, Reading* r) {
  r->offset = sum(columns, TOTAL_DIFFERENCE) * (1.0f / (BLOCK_SAMPLES * UNIT));
  if (FAST) {
    r->moves = explained_by_motion(columns) > s->tuning->moving_share ||
               MAX(r->offset, -r->offset) > s->tuning->moving_offset;
  } else {
    const int2 v = vector_at(s->vectors, s->motion, subsampling(c), centre.x, centre.y);
    r->moves = (v.x | v.y) != 0;
  }
  // A block with exactly the same energy has been repeated, by the camera or by a codec.
  if (r->highest == last->highest) return;
  // The difference has the frame's noise, and what is left of the earlier frames' in the history.
  // Those had as much, unless the gain has jumped.
  const float ratio = (last->own[0] + 1) / (r->own[0] + 1);
  const float earlier = last->own[0] > 0 && (ratio > JUMP || ratio * JUMP < 1) ? ratio : 1;
  UNROLLED(level, SURVEYED_LEVELS) {
    const float residual = 1 - sample_over(s, s->removed, level + 1, c, centre) / SHARE_UNIT;
    r->change[level] = sum(columns, CHANGE + level) / (1 + earlier * residual);
  }
}

/// Replaces a block's reading from the last frame.
INLINE void write_reading(const Survey* s, SCRATCH const Columns* columns, Place place,
                          bool compares, global Reading* reading) {
  const int2 centre = (int2)(place.x, place.y) + SURVEY_BLOCK / 2;
  Reading r = {.highest = sum(columns, HIGHEST), .least = FLT_MAX, .most = -FLT_MAX};
  UNROLLED(level, SURVEYED_LEVELS) r.own[level] = sum(columns, OWN + level);
  r.equal_neighbours = sum(columns, EQUAL_NEIGHBOURS) * (1.0f / BLOCK_SAMPLES);
  UNROLLED(k, SURVEY_BLOCK) {
    r.least = MIN(r.least, columns->of[LEAST][k] * (1.0f / UNIT));
    r.most = MAX(r.most, columns->of[MOST][k] * (1.0f / UNIT));
  }
  // A sample of grid 4 is the mean of a block.
  r.brightness = place.c == 0
                     ? sum(columns, TOTAL) * (1.0f / (BLOCK_SAMPLES * UNIT))
                     : sample_over(s, s->luma_pyramid, 4, 0, centre << subsampling(1)) / UNIT;
  if (compares) compare(s, columns, place.c, centre, reading, &r);
  *reading = r;
}

/// Without `compares`, `differences` is not read.
SHAPED_KERNEL void survey(READS(Layout) layouts, READS(Tuning) tuning, Lattice luma, Lattice chroma,
                          int compares, MotionLayout motion, READS(int2) vectors,
                          READS(Sample) frames, READS(Sample) differences, READS(Sample) removed,
                          READS(Sample) luma_pyramid, global Reading* readings,
                          SCRATCH float16* scratch) {
  SCRATCH Columns* all_columns =
      (SCRATCH Columns*)own_scratch(scratch, TILE_BLOCKS * sizeof(Columns) / 4);
  const Survey s = {layouts, luma, chroma, motion, vectors, removed, luma_pyramid, &tuning->meter};
  const int all = luma.across * luma.down + 2 * chroma.across * chroma.down;
  FOR_EACH_TILE(tile, (all + TILE_BLOCKS - 1) / TILE_BLOCKS) {
    const int first = tile * TILE_BLOCKS, count = MIN(all - first, TILE_BLOCKS);
    // Three parts of the work, which a GPU does side by side.
    SHARE_BLOCKS(i, TILE_BLOCKS * SURVEY_BLOCK, LANES, part, compares ? 3 : 2, 1) {
      const int block = i / SURVEY_BLOCK, column = i % SURVEY_BLOCK;
      if (block >= count) continue;
      SCRATCH Columns* columns = all_columns + block;
      const Place place = find_block(&s, first + block);
      const int2 corner = {place.x, place.y};
      const Layer frame = open_layer(frames, layouts, 0, place.c);
      const Layer difference = open_layer(differences, layouts, 0, place.c);
      if (part == 0) {
        read_samples(frame, corner, column, columns);
        if (FAST && compares) read_gradients(frame, difference, corner, column, columns);
      } else {
        const Layer layer = open_layer(part == 1 ? frames : differences, layouts, 0, place.c);
        const floatv total =
            read_energies(layer, corner, column, columns, part == 1 ? OWN : CHANGE);
        put(columns, part == 1 ? TOTAL : TOTAL_DIFFERENCE, column, total);
      }
    }
    sync_tile();
    SHARE_BLOCKS(i, count, 1, unused, 1, 1)
      write_reading(&s, all_columns + i, find_block(&s, first + i), compares, readings + first + i);
    sync_tile();
  }
}
