// convolve.cl's way for a symmetric blur of 8-bit samples, in fixed point and a row at a time.
//
// Both passes weight the mean of two opposite samples. To make the most of 16 bits, values count
// from the middle code with 8 bits after the point, and weights are negated: -1 fits where 1 does
// not.
#include "kit/fixed_point.h"
#include "kit/plane_filter.h"

/// Adding this moves a value between counting from 0 and counting from the middle code.
#define MIDDLE ((short)0x8000)
#define SHORTS (2 * LANES)
/// The vectors that a step sums side by side, which make two of bytes.
#define CHUNK 4
/// A line holds a stretch of a row, with a margin for the filter's reach on either side.
#define STRETCH 4096
#define MARGIN 32

/// Fills `line` with the samples from `start` to `end` of row y, filtered down the columns.
INLINE void blur_down(PlanePair plane, constant short* factors, int reach, int y, int start,
                      int end, short* line) {
  FOR_WHOLE_BLOCKS(i, CHUNK * SHORTS, end - start) {
    shorts sums[CHUNK] = {0};
    TAP_LOOP for (int t = 0; t <= reach; ++t) {
      global const uchar* above = plane.in + (size_t)MAX(y - t, 0) * plane.in_stride + start + i;
      global const uchar* below =
          plane.in + (size_t)MIN(y + t, plane.rows - 1) * plane.in_stride + start + i;
      UNROLLED(k, CHUNK) {
        const shorts both = load_widened(above + k * SHORTS) + load_widened(below + k * SHORTS);
        sums[k] -= fraction_of(both << 7 ^ MIDDLE, factors[t]);
      }
    }
    // Halved, so that the sum of two is their mean.
    UNROLLED(k, CHUNK) AT(private, shorts, line + i + k * SHORTS) = sums[k] >> 1;
  }
}

/// All ones in the elements for which `test` holds, which repeats with a period of four samples.
#define SHORTS_WHERE(test)                                                                   \
  as_shorts((LANE_INDEX & 1) == 0 ? (intv)((test(0) ? 0xffff : 0) | (test(1) ? ~0xffff : 0)) \
                                  : (intv)((test(2) ? 0xffff : 0) | (test(3) ? ~0xffff : 0)))

/// The sums of the samples that lie t pixels to either side.
INLINE shorts either_side(PlanePair plane, const short* p, int t) {
  const int near = t * spacing(plane);
  const shorts sum = AT(private const, shorts, p - near) + AT(private const, shorts, p + near);
  if (!is_packed_422()) return sum;
  return SHORTS_WHERE(is_packed_chroma)
             ? AT(private const, shorts, p - 4 * t) + AT(private const, shorts, p + 4 * t)
             : sum;
}

/// `line` begins with sample `start`.
INLINE void blur_along(PlanePair plane, constant short* factors, int reach, int y, int start,
                       int end, const short* line) {
  FOR_WHOLE_BLOCKS(i, CHUNK * SHORTS, end - start) {
    shorts sums[CHUNK];
    UNROLLED(k, CHUNK) sums[k] = (short)(MIDDLE + 128);
    TAP_LOOP for (int t = 0; t <= reach; ++t) {
      UNROLLED(k, CHUNK)
        sums[k] -= fraction_of(either_side(plane, line + i + k * SHORTS, t), factors[t]);
    }
    UNROLLED(k, CHUNK) {
      const int x = start + i + k * SHORTS;
      const shorts given = load_widened(plane.in + (size_t)y * plane.in_stride + x);
      store_narrowed(plane.out + (size_t)y * plane.out_stride + x,
                     SHORTS_WHERE(is_copied) ? given : sums[k] >> 8);
    }
  }
}

/// `along` and `down` have the weight of each pair of samples, from the middle outwards.
/// Returns false, having done nothing, for rows that are not whole pixels of at least a chunk.
INLINE bool blur_rows(PlanePair plane, constant short* along, constant short* down, int2 reach,
                      int top) {
  const int samples = samples_in_row(plane);
  if (is_copied_plane(plane) || samples < CHUNK * SHORTS ||
      samples != plane.columns * spacing(plane))
    return false;
  short room[STRETCH + 2 * MARGIN] __attribute__((aligned(64)));
  const int stretches = (samples + STRETCH - 1) / STRETCH;
  const int stretch =
                MIN(((samples + stretches - 1) / stretches + 63) & -64, MIN(samples, STRETCH)),
            reach_samples = reach.x * widest_spacing(plane);
  FOR_WHOLE_BLOCKS(start, stretch, samples) {
    const int end = start + stretch;
    const int first = MAX(start - MARGIN, 0), last = MIN(end + MARGIN, samples);
    short* line = room + MARGIN - start;  // Indexed by the samples of the row.
    for (int y = top; y < MIN(top + BLOCK_ROWS, plane.rows); ++y) {
      blur_down(plane, down, reach.y, y, first, last, line + first);
      for (int i = start - reach_samples; i < first; ++i) line[i] = line[nearest_sample(plane, i)];
      for (int i = last; i < end + reach_samples; ++i) line[i] = line[nearest_sample(plane, i)];
      blur_along(plane, along, reach.x, y, start, end, line + start);
    }
  }
  return true;
}
