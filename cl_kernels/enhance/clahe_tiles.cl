// The curve that equalises each tile's histogram, computed step for step as OpenCV does.
#define MIRROR_EDGES 1
#include "enhance/clahe.h"
#include "kit/luma.h"
#include "kit/region.h"
#include "kit/tally.h"

INLINE intv level_of(Colour codes, float4 weights, intv counts) {
  return counts ? as_intv(round_to_code(clampv(luma_of(codes, weights), 0, LEVELS - 1))) : LEVELS;
}

/// Clips the histogram, shares out what was clipped, and leaves the running sums in its place.
INLINE void accumulate(SCRATCH int* tally, int most) {
  int excess = 0;
  for (int level = 0; level < LEVELS; ++level) {
    const int count = tally_count(tally, LEVELS, level);
    tally[level] = MIN(count, most);
    excess += MAX(count - most, 0);
  }
  int left = excess % LEVELS, next = 0, sum = 0;
  const int spacing = LEVELS / MAX(left, 1);
  for (int level = 0; level < LEVELS; ++level) {
    const int gets_one = level == next && left > 0;
    next += gets_one * spacing, left -= gets_one;
    tally[level] = sum += tally[level] + excess / LEVELS + gets_one;
  }
}

/// Writes a tile's curve to each corner of a patch that it lies at. Patches reach beyond the
/// outermost centres, where one tile stands for two corners.
INLINE void write_curve(global uchar* table, Equalisation e, int2 tile, SCRATCH const int* sums) {
  for (int i = 0; i < 16; ++i) {
    const int2 patch = tile + (int2)(i & 1, i >> 1 & 1), corner = (int2)(i >> 2 & 1, i >> 3);
    if (any(clamp(patch - 1 + corner, 0, e.tiles - 1) != tile)) continue;
    global uchar* bytes = table + 4 * LEVELS * (patch.y * (e.tiles + 1) + patch.x) + (i >> 2);
    // round_to_code() could be fused with the product, and would then break ties unlike OpenCV.
    SHARE(level, LEVELS, 1) bytes[4 * level] = (int)rint(sums[level] * e.per_count);
  }
}

/// `weights` give the level.
SHAPED_KERNEL void equalise_tiles(Equalisation e, float4 weights, global uchar* table,
                                  SCRATCH floatv* scratch, INPUT(in)) {
  const Frame in = FRAME(in, IN_FORMAT);
  SCRATCH int* tally = (SCRATCH int*)own_scratch(scratch, TALLY_COPIES * (LEVELS + 1));
  FOR_EACH_TILE(index, e.tiles * e.tiles) {
    const int2 tile = (int2)(index % e.tiles, index / e.tiles);
    const int left = tile.x * e.tile_width;
    clear_tally(tally, LEVELS);
    SHARE_BLOCKS(x, e.tile_width, BLOCK, y, e.tile_height, 1) {
      const RegionBlock block = region_block(left + x, left + e.tile_width, in.width);
      const int line = within(tile.y * e.tile_height + y, in.height);
      fetch_beside(in, 0, block.x + e.tile_width, line);
      const Pixels pixels = load_pixels(in, block.x, line, block.fit);
      add_to_tally(tally, LEVELS, level_of(pixels.even, weights, block.even));
      add_to_tally(tally, LEVELS, level_of(pixels.odd, weights, block.odd));
    }
    sync_tile();
    if (get_local_id(0) == 0) accumulate(tally, e.most_in_a_bin);
    sync_tile();
    write_curve(table, e, tile, tally);
    sync_tile();
  }
}
