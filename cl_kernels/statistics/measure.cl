// The one pass over the frame: each part's sums and histogram, and the level of each cell.
//
// For a mosaic the host defines RED_X and RED_Y, and IS_MOSAIC as 1.
#include "kit/luma.h"
#include "kit/region.h"
#include "kit/tally.h"
#include "statistics/zones.h"

typedef struct {
  float4 weights;  // From components to the code of luma.
  float clipping;  // The code from which a sample counts as clipped.
  float to_bin, to_level;
  int bins;
  SCRATCH int* tally;
} Scales;

/// Adds pixels to the sums of three components and of clipping, and to the histogram. `site` is
/// their place in a cell. Returns their share of the cell's level.
INLINE floatv add_pixels(Scales s, Colour codes, intv counts, int site, floatv* sums) {
  const int from_red = site ^ (RED_X + 2 * RED_Y);
  const int colour = from_red == 0 ? RED : from_red == 3 ? BLUE : GREEN;
  if (is_float(IN_FORMAT))
    UNROLLED(c, 3) codes.c[c] = clampv(codes.c[c], -1, 1e4f);
  UNROLLED(c, 3)
    if (has(IN_FORMAT, c)) sums[IS_MOSAIC ? colour : c] += counts ? codes.c[c] : 0;
  const floatv brightest = IS_RGB ? maxv(maxv(codes.c[0], codes.c[1]), codes.c[2]) : codes.c[0];
  sums[CLIPPED] += counts && brightest >= s.clipping ? (floatv)1 : 0;
  if (IS_MOSAIC && colour != GREEN) return 0;

  floatv luma = IS_RGB ? luma_of(codes, s.weights) : codes.c[0];
  if (IS_RGB && !is_float(IN_FORMAT)) luma = code_to_float(round_to_code(luma));
  floatv bin = luma * s.to_bin;
  if (is_float(IN_FORMAT)) bin = clampv(bin, 0, s.bins - 1);
  add_to_tally(s.tally, s.bins, counts ? CONVERT(int, bin) : s.bins);
  return luma;
}

INLINE floatv add_cells(Scales s, Frame in, RegionBlock block, int y, floatv* sums) {
  floatv level = 0;
  UNROLLED(r, 2) {
    const Pixels pixels = load_pixels(in, block.x, y + r, block.fit);
    const int exists = y + r < in.height ? -1 : 0;
    level += add_pixels(s, pixels.even, block.even & exists, 2 * r, sums) +
             add_pixels(s, pixels.odd, block.odd & exists, 2 * r + 1, sums);
  }
  return level * s.to_level;
}

INLINE void store_levels(global ushort* p, floatv level) {
  const ushortv rounded = CONVERT(ushort, round_to_code(clampv(level, 0, TOP_LEVEL)));
#if CLANG_VECTORS
  AT(global, ushortv, p) = rounded;
#else
  WIDE(vstore)(rounded, 0, p);
#endif
}

/// `limits` has the members of `Scales` that follow the weights.
SHAPED_KERNEL void measure(Zoning z, float4 weights, float4 limits, global float4* restrict sums,
                           global int* restrict histograms, global ushort* restrict levels,
                           SCRATCH floatv* scratch, int scratch_floats, INPUT(in)) {
  const Frame in = FRAME(in, IN_FORMAT);
  SCRATCH float* room = own_scratch(scratch, scratch_floats);
  SCRATCH int* tally = (SCRATCH int*)room + 4 * ZONE_ITEMS;
  const Scales scales = {weights, limits.x, limits.y, limits.z, z.bins, tally};
  clear_tally(tally, z.bins);
  // Each group takes neighbouring parts, and so finds their rows in its cache.
  const int zones = z.across * z.down, count = zones * z.parts;
  const int group = get_group_id(0), groups = get_num_groups(0);
  for (int index = group * count / groups; index < (group + 1) * count / groups; ++index) {
    const Cells zone = cells_of_zone(z, index % zones);
    const int part = index / zones, rows = zone.bottom - zone.top;
    const int top = zone.top + part * rows / z.parts;
    const int bottom = zone.top + (part + 1) * rows / z.parts;
    const int left = 2 * zone.left, right = MIN(2 * zone.right, in.width);
    floatv own[4] = {0};
    SHARE_BLOCKS(x, MAX(right - left, 1), BLOCK, y, right > left ? bottom - top : 0, 1) {
      const RegionBlock block = region_block(left + x, right, in.width);
      UNROLLED(r, 2) fetch_beside(in, 0, block.x + right - left, 2 * (top + y) + r);
      fetch_beside(in, 1, block.x + right - left, 2 * (top + y));
      const floatv level = add_cells(scales, in, block, 2 * (top + y), own);
      // Lanes outside the zone store what their own zone does.
      store_levels(levels + (top + y) * z.pitch + block.x / 2, level);
    }
    sync_tile();
    const float4 all = group_sum(room, lane_sums(own[0], own[1], own[2], own[3]));
    if (get_local_id(0) == 0) sums[index] = all;
  }
  sync_tile();
  SHARE(bin, z.bins, 1) histograms[group * z.bins + bin] = tally_count(tally, z.bins, bin);
}
