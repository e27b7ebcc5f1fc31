// From the sums and levels of measure.cl to the results.
#include "kit/group.h"
#include "statistics/zones.h"

/// A cell has changed if it differs by this many deviations of the noise.
#define CHANGE_DEVIATIONS 4.5f
/// Noise is measured between cells this far apart, since a codec smears it over nearer ones.
#define NOISE_SPACING 2

/// The planes have room for a vector and the spacing after each row, and a row after the last.
INLINE floatv load_levels(global const ushort* p) {
#if CLANG_VECTORS
  return code_to_float(CONVERT(uint, AT(global const, ushortv, p)));
#else
  return code_to_float(CONVERT(uint, WIDE(vload)(0, p)));
#endif
}

#define FOR_EACH_CELL(zone, at, column, y)                                                  \
  SHARE_BLOCKS(column, MAX(zone.right - zone.left, 1), LANES, y, zone.bottom - zone.top, 1) \
    for (int at = (zone.top + y) * z.pitch + zone.left + column, once = 1; once; once = 0)

/// The pixels of a zone that each of the sums of measure.cl covers.
INLINE float4 sample_counts(Zoning z, Cells zone) {
  const int columns = MIN(2 * zone.right, z.width) - 2 * zone.left;
  const int rows = MIN(2 * zone.bottom, z.height) - 2 * zone.top;
  const float all = columns * rows;
  const float red = ((columns + 1 - RED_X) / 2) * ((rows + 1 - RED_Y) / 2);
  const float blue = ((columns + RED_X) / 2) * ((rows + RED_Y) / 2);
  return fmax(IS_MOSAIC ? (float4)(red, all - red - blue, blue, all) : all, 1.0f);
}

INLINE void write_means(Zoning z, int index, float16 to_rgb, global const float4* sums,
                        global float* results) {
  const int zones = z.across * z.down;
  float4 sum = 0;
  for (int part = 0; part < z.parts; ++part) sum += sums[part * zones + index];
  const Cells zone = cells_of_zone(z, index);
  const float4 mean = sum / sample_counts(z, zone), codes = (float4)(mean.xyz, 1);
  const bool is_empty = zone.left == zone.right || zone.top == zone.bottom;
  const float4 rgb = {dot(to_rgb.s0123, codes), dot(to_rgb.s4567, codes), dot(to_rgb.s89ab, codes),
                      mean.w};
  UNROLLED(i, 4) results[i * zones + index] = is_empty ? 0 : clamp(LANE(float, rgb, i), 0.0f, 1.0f);
}

/// Each zone's means, its focus, and in `noises` its noise, which is negative where it shows none.
SHAPED_KERNEL void describe_zones(Zoning z, float16 to_rgb, global const float4* sums,
                                  global const ushort* levels, global const ushort* last_levels,
                                  global float* results, global float* noises,
                                  SCRATCH floatv* scratch) {
  SCRATCH float* room = own_scratch(scratch, 4 * ZONE_ITEMS);
  const int zones = z.across * z.down;
  FOR_EACH_TILE(index, zones) {
    const Cells zone = cells_of_zone(z, index);
    const int columns = zone.right - zone.left, rows = zone.bottom - zone.top;
    floatv steps = 0, jitter = 0;
    FOR_EACH_CELL(zone, at, column, y) {
      const intv to_side = columns - 1 - column - LANE_INDEX;
      const floatv level = load_levels(levels + at);
      const floatv right = to_side >= 1 ? load_levels(levels + at + 1) - level : 0;
      const floatv down =
          to_side >= 0 && (intv)y < rows - 1 ? load_levels(levels + at + z.pitch) - level : 0;
      steps += right * right + down * down;
      // What moves or lights up changes neighbours alike, and noise does not.
      const floatv change = level - load_levels(last_levels + at);
      const floatv beside =
          load_levels(levels + at + NOISE_SPACING) - load_levels(last_levels + at + NOISE_SPACING);
      jitter += to_side >= NOISE_SPACING ? absv(change - beside) : 0;
    }
    sync_tile();
    const float4 all = group_sum(room, lane_sums(steps, jitter, 0, 0));
    if (get_local_id(0) == 0) {
      write_means(z, index, to_rgb, sums, results);
      results[FOCUS * zones + index] = all.x / (TOP_LEVEL * TOP_LEVEL) / MAX(columns * rows, 1);
      // Bars and blown-out lamps are blank, however noisy the camera is.
      const float green = results[GREEN * zones + index];
      const bool is_blank = all.y == 0 && (green < 0.02f || green > 0.98f);
      // The mean distance of two Gaussian values is 2 / sqrt(pi) of their deviation.
      const int pairs = (columns - NOISE_SPACING) * rows;
      noises[index] = is_blank || pairs <= 0 ? -1 : all.y / (pairs * M_2_SQRTPI_F);
    }
  }
}

/// One work-group adds up the histograms, and finds the noise of the middling zone.
/// `least_change` is a share of the range.
SHAPED_KERNEL void sum_up(Zoning z, float least_change, int histogram_count,
                          global const int* restrict histograms, global const float* noises,
                          global ChangeNoise* noise, global float* restrict results,
                          SCRATCH float4* room) {
  const int zones = z.across * z.down;
  SHARE(bin, z.bins, 1) {
    int count = 0;
    TAP_LOOP for (int i = 0; i < histogram_count; ++i) count += histograms[i * z.bins + bin];
    results[ZONE_LISTS * zones + bin] = count;
  }
  float power = 0, any_noise = 0;
  for (float step = 8; step > 0.01f; step /= 2) {
    const float trial = exp2(power + step);
    float4 votes = 0;
    SHARE(i, zones, 1) votes += (float4)(noises[i] >= trial, noises[i] >= 0, noises[i] > 0, 0);
    votes = group_sum(room, votes);
    if (2 * votes.x > votes.y) power += step;
    any_noise = votes.z;
  }
  // A frame that is repeated says nothing about the noise.
  if (get_local_id(0) != 0 || any_noise == 0) return;
  const float median = exp2(power), last = noise->is_known ? noise->typical : median;
  // A codec holds the picture still, and renews its noise at each key frame. So this much noise is
  // believed at once, and remembered. More could be the whole picture moving.
  const float ordinary = 0.7f * least_change * TOP_LEVEL;
  const float typical =
      clamp(median, (last > ordinary ? 0.95f : 0.995f) * last, MAX(1.1f * last, ordinary));
  *noise = (ChangeNoise){typical, MIN(typical, MAX(median, ordinary)), 1};
}

/// `least_change` is a share of the range.
SHAPED_KERNEL void count_changes(Zoning z, float least_change, global const ushort* levels,
                                 global const ushort* last_levels, global const float* noises,
                                 global const ChangeNoise* noise, global float* results,
                                 SCRATCH floatv* scratch) {
  SCRATCH float* room = own_scratch(scratch, 4 * ZONE_ITEMS);
  const int zones = z.across * z.down;
  FOR_EACH_TILE(index, zones) {
    const Cells zone = cells_of_zone(z, index);
    const int columns = zone.right - zone.left;
    // A zone may be noisier than most. Past twice that, it is the texture of what moves.
    const float deviation = clamp(noises[index], noise->present, 2 * noise->typical);
    const float threshold = MAX(CHANGE_DEVIATIONS * deviation, least_change * TOP_LEVEL);
    floatv changed = 0;
    FOR_EACH_CELL(zone, at, column, y) {
      const floatv change = absv(load_levels(levels + at) - load_levels(last_levels + at));
      changed += column + LANE_INDEX < columns && change > threshold ? (floatv)1 : 0;
    }
    sync_tile();
    const float all = group_sum(room, FOLD(PLUS, changed)).x;
    if (get_local_id(0) == 0)
      results[MOTION * zones + index] = all / MAX(columns * (zone.bottom - zone.top), 1);
  }
}
