// Draws one camera into the output, over those that came before it.
#include "kit/trace.h"
#include "stitch/nodes.h"

/// Interpolates a value of each node over a block.
INLINE Pixels between_nodes(global const float4* nodes, Grid grid, int x, int y) {
  const float per_cell = 1.0f / (1 << grid.bits), down = (y & ((1 << grid.bits) - 1)) * per_cell;
  const floatv across = to_float(x + 2 * LANE_INDEX) * per_cell;
  nodes += (y >> grid.bits) * grid.across;
  Pixels sums = {no_colour(), no_colour()};
  _Pragma("nounroll") for (int i = x >> grid.bits; i <= ((x + BLOCK - 1) >> grid.bits) + 1; ++i) {
    const float4 column = (1 - down) * nodes[i] + down * nodes[grid.across + i];
    const floatv even = maxv(1 - absv(across - (float)i), 0),
                 odd = maxv(1 - absv(across + per_cell - (float)i), 0);
    UNROLLED(c, 4) {
      sums.even.c[c] += even * LANE(float, column, c);
      sums.odd.c[c] += odd * LANE(float, column, c);
    }
  }
  return sums;
}

/// `weights` has this camera's weight, and the sum of those before it. Where that is zero, the
/// output holds nothing yet.
INLINE floatv mixed(floatv own, floatv below, Colour weights) {
  const floatv share = quotient(weights.c[1], maxv(weights.c[0] + weights.c[1], 1e-12f));
  return weights.c[1] > 0 ? own + share * (below - own) : own;
}

INLINE Pixels mix_with_output(Pixels pixels, Pixels weights, Frame out, int x, int y, Fit fit) {
  UNROLLED(c, 4) {
    if (is_halved(out.format, c)) {
      if (has_chroma_row(y))
        pixels.even.c[c] =
            mixed(pixels.even.c[c], load(out, c, x / 2, y >> out.format.sub_y, fit), weights.even);
    } else if (has(out.format, c)) {
      const Pair below = load_pair(out, c, x, y, fit);
      pixels.even.c[c] = mixed(pixels.even.c[c], below.even, weights.even);
      pixels.odd.c[c] = mixed(pixels.odd.c[c], below.odd, weights.odd);
    }
  }
  return pixels;
}

/// The luma of rows without chroma cannot depend on it, so no luma does.
#define GAIN_FACTORS (OUT_FORMAT.sub_x ? ALL_FACTORS & ~6 : ALL_FACTORS)

/// The gains fade out over the last eighth below WHITE, so that what a camera has clipped stays
/// white.
INLINE Colour matched(Colour colour, float16 matrix) {
  const floatv brightness =
      IS_RGB ? maxv(maxv(colour.c[0], colour.c[1]), colour.c[2]) : colour.c[0];
  const floatv kept = is_float(OUT_FORMAT) ? 0 : saturated(brightness * (8 / WHITE) - 7);
  Colour result = transform(colour, matrix, GAIN_FACTORS);
  UNROLLED(c, 3) result.c[c] += kept * (colour.c[c] - result.c[c]);
  return result;
}

/// `matrices` match the cameras' colours. With MULTIBAND, `corrections` are added to all of them.
SHAPED_KERNEL void draw_camera(constant View* view, Grid grid, int camera,
                               global const uchar* restrict strips,
                               global const float4* restrict weights,
                               global const float16* restrict matrices,
                               global const float4* restrict corrections, SOURCE_ARGUMENTS,
                               OUTPUT(out)) {
  const Frame out = FRAME(out, OUT_FORMAT);
  const int top = get_global_id(1) * TRACED_ROWS,
            strips_across = (out.width + STRIP_WIDTH - 1) / STRIP_WIDTH;
  const bool aligned = is_aligned(out);
  strips += camera * grid.down * strips_across;
  weights += camera * grid.down * grid.across;
  FOR_EACH_BLOCK(x, BLOCK, out.width) {
    const Fit fit = fit_of(x, out.width, aligned);
    Course course;
    bool is_plotted = false;
    _Pragma("nounroll") for (int y = top; y < MIN(top + TRACED_ROWS, out.height); ++y) {
      const int part = strips[(y >> grid.bits) * strips_across + x / STRIP_WIDTH];
      if (part == ABSENT) continue;
      if (!is_plotted) plot_course(view, x, top, &course);
      is_plotted = true;
      Pixels pixels = traced_block(view, SOURCE, &course, x, y);
      pixels =
          (Pixels){matched(pixels.even, matrices[camera]), matched(pixels.odd, matrices[camera])};
      if (MULTIBAND) {
        const Pixels correction = between_nodes(corrections, grid, x, y);
        UNROLLED(c, 3)
          pixels.even.c[c] += correction.even.c[c], pixels.odd.c[c] += correction.odd.c[c];
      }
      if (part == MIXES)
        pixels = mix_with_output(pixels, between_nodes(weights, grid, x, y), out, x, y, fit);
      store_pixels(out, x, y, y % 2 == 0, pixels, fit);
    }
  }
}
