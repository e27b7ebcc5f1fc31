// scale.cl's way for 8-bit frames that keep their format, in fixed point and two rows at a time.
//
// Samples stay interleaved as they are in memory. Each output row is first filtered down the
// input's columns into a line of shorts. Along that line, a quad of output samples loads a window
// of eight shorts, shuffles the two taps of each sample together, and multiplies them in one step.
//
// To make the most of 16 bits, lines count from the middle code, and weights are negated: -1 fits
// where 1 does not.
#include "kit/fixed_point.h"
#include "kit/scale.h"

#define SHORTS (2 * LANES)

typedef SCRATCH short* Lines[2];

/// The bits after the point in a line.
INLINE int line_point(PlanPointer plan) { return SAMPLE_POINT + plan->weight_point - 15; }

/// The bytes of a vector of pixels that hold alpha or padding.
INLINE intv alpha_bytes(void) {
  return IN_FORMAT.alpha == NO_ALPHA ? 0 : 255 << 8 * offset_of(IN_FORMAT, ALPHA);
}

/// Fills a line for output row y of component c's plane. Returns whether its pixels are all opaque.
INLINE bool filter_down(PlanPointer plan, Axis down, FixedRow along, Frame in, int c, int y,
                        SCRATCH short* line) {
  global const uchar* first = row(in, c, firsts(plan, down)[y]) + along.first_sample;
  const size_t pitch = stride(in, plane_of(in.format, c));
  short factors[MOST_FIXED_TAPS];
  for (int t = 0; t < down.taps; ++t)
    factors[t] = to_fixed(-weights(plan, down, y)[t * LANES], plan->weight_point).s0;
  intv all = -1;
  FOR_WHOLE_BLOCKS(x, 4 * SHORTS, along.samples) {
    shorts sums[4];
    UNROLLED(k, 4) sums[k] = (short)(-128 << line_point(plan));
    TAP_LOOP for (int t = 0; t < clampi(down.taps, 1, MOST_TAPS); ++t) {
      global const uchar* p = first + t * pitch + x;
      UNROLLED(k, 4)
        sums[k] -= fraction_of(load_widened(p + k * SHORTS) << SAMPLE_POINT, factors[t]);
      if (WEIGHS_ALPHA) all &= AT(global const, intv, p) & AT(global const, intv, p + VECTOR_BYTES);
    }
    UNROLLED(k, 4) AT(SCRATCH, shorts, line + x + k * SHORTS) = sums[k];
  }
  return !WEIGHS_ALPHA || !any_lane((~all & alpha_bytes()) != 0);
}

typedef int4 __attribute__((aligned(1))) stored_window;
#define WINDOW_OF_QUAD(q, line) AT(SCRATCH const, window, line + starts[q])

/// Two taps for each lane. `order` counts bytes from the start of its quad's first window.
INLINE shorts pick_taps(SCRATCH const short* line, global const int* starts, bytev order,
                        int windows) {
  const bytev first = as_bytev(((intv)(EACH_QUAD(WINDOW_OF_QUAD, line))));
  if (windows == 1) return as_shorts(shuffle_bytes(first, order));
  const bytev second = as_bytev(((intv)(EACH_QUAD(WINDOW_OF_QUAD, line + 8))));
  return as_shorts(shuffle_bytes(first, order | order > (char)15) |
                   shuffle_bytes(second, order - (char)16));
}

/// Filters both lines into their rows. `windows` is a constant.
INLINE void filter_along(PlanPointer plan, FixedRow along, int windows, int step, Lines lines,
                         global uchar* const* rows) {
  global const int* starts = (global const int*)plan + along.starts;
  global const stored_bytev* table =
      (global const stored_bytev*)((global const int*)plan + along.vectors);
  const int point = line_point(plan) + plan->weight_point;
  const int pairs = MOST_TAPS <= 2 ? 1 : MAX(along.pairs, 1);
  FOR_WHOLE_BLOCKS(x, VECTOR_BYTES, along.outputs) {
    intv sums[2][4];
    UNROLLED(k, 4) {
      UNROLLED(r, 2) sums[r][k] = 257 << (point - 1);  // The middle code, and a half.
      const bytev order = *table++;
      TAP_LOOP for (int pair = 0; pair < pairs; ++pair) {
        const shorts factors = as_shorts(*table++);
        UNROLLED(r, 2)
          sums[r][k] -=
              dot_pairs(pick_taps(lines[r] + 2 * pair * step, starts, order, windows), factors);
      }
      UNROLLED(r, 2) sums[r][k] >>= point;
      starts += LANES / 4;
    }
    UNROLLED(r, 2) {
      const intv* s = sums[r];
      const bytev bytes = narrow_shorts(narrow_words(s[0], s[1]), narrow_words(s[2], s[3]));
      AT(global, bytev, rows[r] + x) =
          IN_FORMAT.alpha == PADDING ? bytes | as_bytev(alpha_bytes()) : bytes;
    }
  }
}

/// Scales the output's rows from `top` to `end` in the plane that begins with component c.
/// Returns false on meeting a pixel that is not opaque, which needs scale.h's weighting.
INLINE bool scale_plane(PlanPointer plan, SCRATCH short* scratch, Frame in, Frame out, int c,
                        int top, int end) {
  const bool halved = is_halved(in.format, c);
  const Axis down = plan->passes[halved ? 3 : 0].down;
  const FixedRow along = plan->fixed_rows[halved];
  const int shift = halved ? in.format.sub_y : 0;
  end = MIN((end + shift) >> shift, rows(out, c));
  Lines lines = {scratch, scratch + plan->fixed_pitch};
  _Pragma("nounroll") for (int y = top >> shift; y < end; y += 2) {
    const int ys[2] = {y, MIN(y + 1, end - 1)};
    _Pragma("nounroll") for (int r = 0; r < 2; ++r) {
      if (!filter_down(plan, down, along, in, c, ys[r], lines[r])) return false;
    }
    global uchar* const to[2] = {row(out, c, ys[0]), row(out, c, ys[1])};
    if (along.windows == 1) {
      filter_along(plan, along, 1, step_of(in.format, c), lines, to);
    } else {
      filter_along(plan, along, 2, step_of(in.format, c), lines, to);
    }
  }
  return true;
}

INLINE bool scale_in_fixed_point(PlanPointer plan, SCRATCH float* scratch, Frame in, Frame out,
                                 int top, int end) {
  if (plan->fixed_pitch == 0) return false;
  const int planes =
      1 + MAX(plane_of(in.format, 0), MAX(plane_of(in.format, 1), plane_of(in.format, 2)));
  _Pragma("nounroll") for (int c = 0; c < planes; ++c) {
    if (!scale_plane(plan, (SCRATCH short*)scratch, in, out, c, top, end)) return false;
  }
  return true;
}
