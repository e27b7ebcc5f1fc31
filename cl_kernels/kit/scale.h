// Scaling one tile of any format, in floats.
//
// A frame has up to two sample grids: the full one, and that of halved chroma. A pass takes the
// components on one input grid to one output grid, and NEEDS has four bits for each pass that say
// which. For each tile of the output, the passes first filter down the input's columns into lines
// of scratch memory, and then along those lines. With TURNED, a line becomes an output column.
// With WEIGHS_ALPHA each pass has alpha too, and its lines hold colour times alpha.
#include "kit/colour.h"
#include "kit/scale_plan.h"
#include "kit/tile_shuffles.h"

typedef global const ScalePlan* PlanPointer;

/// A pass, and the part of its grids that one tile covers.
typedef struct {
  Pass pass;
  int x, y;             // The tile's corner on the output grid.
  int first_line;       // The same, as an index of `down`.
  int lines;            // Lines to fill.
  int start, length;    // The input columns in each line.
  SCRATCH float* data;  // The first component's first line.
} Strip;

INLINE int needs(int p) { return NEEDS >> 4 * p & 15; }
INLINE bool needs_component(int p, int c) { return needs(p) >> c & 1; }
INLINE int leading_component(int p) { return p & 1; }

/// Vectors that one step of filter_columns sums, to share the work around each tap.
INLINE int chunk_vectors(int p) { return !SERIAL ? 1 : needs(p) == 1 ? 4 : 2; }

INLINE global const int* firsts(PlanPointer plan, Axis axis) {
  return (global const int*)plan + axis.first;
}

/// The first weight of output sample i. The next ones follow at a distance of LANES.
INLINE global const float* weights(PlanPointer plan, Axis axis, uint i) {
  return (global const float*)plan + axis.weights + i / LANES * axis.taps * LANES + i % LANES;
}

INLINE SCRATCH float* line(Strip strip, int p, int c, int index) {
  const int earlier = (c > 0 && needs_component(p, 0)) + (c > 1 && needs_component(p, 1)) +
                      (c > 2 && needs_component(p, 2));
  return strip.data + (earlier * strip.pass.line_count + index) * strip.pass.pitch;
}

INLINE Strip open_strip(PlanPointer plan, int p, Frame in, int4 tile, SCRATCH float* scratch) {
  if (p >= 2) tile >>= (int4)(1, OUT_FORMAT.sub_y, 1, OUT_FORMAT.sub_y);
  const int4 turned = TURNED ? tile.s1032 : tile;
  Strip strip = {plan->passes[p], tile.x, tile.y, turned.y, turned.w};
  strip.lines = MIN(strip.lines, strip.pass.down.count - strip.first_line);
  // A mirrored axis runs backwards.
  const int a = firsts(plan, strip.pass.along)[turned.x];
  const int b = firsts(plan, strip.pass.along)[turned.x + turned.z - 1];
  const int last_chunk = columns(in, leading_component(p)) - chunk_vectors(p) * LANES;
  strip.start = CLANG_VECTORS ? MAX(MIN(MIN(a, b), last_chunk), 0) : MIN(a, b) & -LANES;
  strip.length = MAX(a, b) + strip.pass.along.taps - strip.start;
  strip.data = scratch + strip.pass.scratch;
  return strip;
}

/// The mean alpha of the pixels that each chroma sample covers.
INLINE floatv alpha_of_chroma(Frame in, int x, int y, Fit fit) {
  if (2 * (x + LANES) > in.width) fit = AT_EDGE;
  floatv sum = 0;
  _Pragma("nounroll") for (int r = 0; r <= in.format.sub_y; ++r) {
    const int alpha_y = nearest_row(in, ALPHA, (y << in.format.sub_y) + r);
    const Pair pair = load_pair(in, ALPHA, 2 * x, alpha_y, fit);
    sum += pair.even + pair.odd;
  }
  return sum * (in.format.sub_y ? 0.25f : 0.5f);
}

/// Adds a vector of row y, times `weight`, to the pass's components in `sum`.
INLINE void add_samples(int p, Frame in, int x, int y, Fit fit, float weight, Colour* sum) {
  in = as_input(in);
  floatv colour_weight = weight;
  if (needs_component(p, ALPHA)) {
    const floatv alpha = p % 2 == 0 ? load(in, ALPHA, x, y, fit) : alpha_of_chroma(in, x, y, fit);
    sum->c[ALPHA] += weight * alpha;
    if (WEIGHS_ALPHA) colour_weight *= alpha_weight(in.format, alpha);
  }
  UNROLLED(c, 3)
    if (needs_component(p, c)) sum->c[c] += colour_weight * load(in, c, x, y, fit);
}

/// Filters `count` vectors of input columns from x on into line `index`.
INLINE void filter_chunk(PlanPointer plan, int p, Frame in, Strip strip, int x, int index,
                         int count, Fit fit) {
  const Axis down = strip.pass.down;
  const int y = firsts(plan, down)[strip.first_line + index];
  global const float* weight = weights(plan, down, strip.first_line + index);
  // A turned tile's lines are too short for a CPU to see where its reads are going.
  if (TURNED && SERIAL)
    fetch_soon(row(in, leading_component(p), y) + 4 * stride(in, leading_component(p)) +
               x * unit_bytes(in.format, leading_component(p)));
  Colour sums[4];
  UNROLLED_UP_TO(k, 4, count) {
    // Adding to a negative zero changes nothing, so the compiler leaves the first addition out.
    UNROLLED(c, 4) sums[k].c[c] = -0.0f;
    add_samples(p, in, x + k * LANES, y, fit, weight[0], &sums[k]);
  }
  TAP_LOOP for (int t = 1; t < MIN(down.taps, MOST_TAPS); ++t) {
    UNROLLED_UP_TO(k, 4, count)
      add_samples(p, in, x + k * LANES, y + t, fit, weight[t * LANES], &sums[k]);
  }
  UNROLLED_UP_TO(k, 4, count)
    UNROLLED(c, 4) {
      if (!needs_component(p, c)) continue;
      AT(SCRATCH, floatv, line(strip, p, c, index) + x - strip.start + k * LANES) = sums[k].c[c];
    }
}

INLINE void filter_columns(PlanPointer plan, int p, Frame in, Strip strip) {
  const int chunk = chunk_vectors(p) * LANES;
  const int last = columns(in, leading_component(p)) - chunk;
  const bool aligned = is_aligned(in);
  if (CLANG_VECTORS && last >= 0) {
    // The last chunk moves left until it fits.
    SHARE_BLOCKS(i, strip.length, chunk, index, strip.lines, 1) {
      filter_chunk(plan, p, in, strip, MIN(strip.start + i, last), index, chunk_vectors(p),
                   ALIGNED);
    }
    return;
  }
  SHARE_BLOCKS(i, strip.length, LANES, index, strip.lines, 1) {
    const int x = strip.start + i;
    if (!CLANG_VECTORS && aligned && x <= last) {
      filter_chunk(plan, p, in, strip, x, index, 1, ALIGNED);
    } else {
      filter_chunk(plan, p, in, strip, x, index, 1,
                   CLANG_VECTORS || x > last ? AT_EDGE : UNALIGNED);
    }
  }
}

/// Transposes each square of the lines in its place, so that a vector holds a piece of a column.
INLINE void turn_squares(int p, Strip strip) {
  SHARE_BLOCKS(i, strip.length, LANES, index, strip.lines, LANES) {
    UNROLLED(c, 4)
      if (needs_component(p, c)) transpose(line(strip, p, c, index) + i, strip.pass.pitch);
  }
}

/// filter_lines() for an axis that is `by_output`: each output in turn takes all the lanes.
INLINE void filter_long_lines(PlanPointer plan, int p, Strip strip, int x, int y, int count,
                              Colour* sums) {
  const Axis along = strip.pass.along;
  const int room = (along.taps + LANES - 1) & -LANES;
  _Pragma("nounroll") for (int i = 0; i < MIN(LANES, along.count - x); ++i) {
    global const float* weight = (global const float*)plan + along.weights + (x + i) * room;
    const int first = firsts(plan, along)[x + i] - strip.start;
    Colour parts[2] = {no_colour(), no_colour()};
    _Pragma("nounroll") for (int t = 0; t < room; t += LANES) {
      const floatv w = AT(global const, floatv, weight + t);
      UNROLLED_UP_TO(r, 2, count)
        UNROLLED(c, 4) {
          if (!needs_component(p, c)) continue;
          const floatv samples = load_scratch(line(strip, p, c, y - strip.y + r) + first + t);
          // What lies past the last tap may be NaN.
          parts[r].c[c] += w != 0 ? w * samples : 0;
        }
    }
    UNROLLED_UP_TO(r, 2, count)
      UNROLLED(c, 4) {
        if (!needs_component(p, c)) continue;
        sums[r].c[c] += LANE_INDEX == i ? (floatv)FOLD(PLUS, parts[r].c[c]) : 0;
      }
  }
}

/// Adds the pass's components to `sums`, for a vector at (x, y) of its grid and `count` rows.
INLINE void filter_lines(PlanPointer plan, int p, Strip strip, int x, int y, int count,
                         Colour* sums) {
  if (needs(p) == 0) return;
  const Axis along = strip.pass.along;
#if TURNED
  UNROLLED_UP_TO(r, 2, count) {
    const int first = firsts(plan, along)[y + r] - strip.start;
    global const float* weight = weights(plan, along, y + r);
    TAP_LOOP for (int t = 0; t < along.taps; ++t) UNROLLED(c, 4) {
      if (!needs_component(p, c)) continue;
      const int column = first + t, within = column & (LANES - 1);
      SCRATCH const float* piece = line(strip, p, c, x - strip.x + within) + column - within;
      sums[r].c[c] += weight[t * LANES] * AT(SCRATCH const, floatv, piece);
    }
  }
#else
  if (MOST_TAPS > 2 && along.by_output) return filter_long_lines(plan, p, strip, x, y, count, sums);
  global const int* first = firsts(plan, along) + x;
  global const float* weight = weights(plan, along, x);
  const int end = MAX(first[0], first[LANES - 1]) + along.taps;
  int from = MIN(first[0], first[LANES - 1]);
  do {
    Window windows[2][4];
    UNROLLED_UP_TO(r, 2, count)
      UNROLLED(c, 4) {
        if (!needs_component(p, c)) continue;
        windows[r][c] = open_window(line(strip, p, c, y - strip.y + r) + from - strip.start);
      }
    intv index = AT(global const, intv, first) - from;
    TAP_LOOP for (int t = 0; t < clampi(along.taps, 1, MOST_TAPS); ++t, index += 1) {
      const floatv w = AT(global const, floatv, weight + t * LANES);
      UNROLLED_UP_TO(r, 2, count)
        UNROLLED(c, 4) {
          if (!needs_component(p, c)) continue;
          const floatv sum = sums[r].c[c];
          sums[r].c[c] = in_window(index) ? sum + w * pick(windows[r][c], index) : sum;
        }
    }
    from += WINDOW_SIZE;
  } while (WINDOW_SIZE > 0 && from < end);
#endif
}

/// Sets the components of `result` that pass p makes.
INLINE void finish_pass(PlanPointer plan, int p, Strip strip, int x, int y, int count,
                        Colour* result) {
  Colour sums[2] = {no_colour(), no_colour()};
  filter_lines(plan, p, strip, x, y, count, sums);
  UNROLLED_UP_TO(r, 2, count) {
    const floatv gain = WEIGHS_ALPHA ? per_alpha_weight(IN_FORMAT, sums[r].c[ALPHA]) : 1;
    UNROLLED(c, 3)
      if (needs_component(p, c)) result[r].c[c] = gain * sums[r].c[c];
    if (p == 0) result[r].c[ALPHA] = sums[r].c[ALPHA];
  }
}

/// The finished output for a vector at (x, y) of an output grid, and `count` rows.
INLINE void resample(PlanPointer plan, int grid, const Strip* strips, bool blank, int x, int y,
                     int count, Colour* result) {
  UNROLLED_UP_TO(r, 2, count) result[r] = no_colour();
  if (!blank) {
    REPEATED(from, 2,
             finish_pass(plan, 2 * grid + from, strips[2 * grid + from], x, y, count, result));
  }
  const intv column = (x + LANE_INDEX) << grid;
  const int shift_y = grid ? OUT_FORMAT.sub_y : 0;
  UNROLLED_UP_TO(r, 2, count) {
    result[r] = transform(result[r], plan->matrix, FACTORS);
    if (!BORDERS) continue;
    const int line_y = (y + r) << shift_y;
    const int right = line_y >= plan->top && line_y < plan->bottom ? plan->right : 0;
    const intv in_picture = column >= plan->left & column < right;
    const float4 border = plan->border;
    UNROLLED(c, 4) result[r].c[c] = in_picture ? result[r].c[c] : LANE(float, border, c);
  }
}

/// Writes a block of two rows.
INLINE void write_block(PlanPointer plan, const Strip* strips, bool blank, Frame out, int x, int y,
                        Fit fit) {
  Colour low[2], high[2], chroma[2];
  resample(plan, 0, strips, blank, x, y, 2, low);
  resample(plan, 0, strips, blank, x + LANES, y, 2, high);
  const int sub_y = out.format.sub_y;
  if (out.format.sub_x) resample(plan, 1, strips, blank, x / 2, y >> sub_y, 2 - sub_y, chroma);
  Pixels pixels[2];
  UNROLLED(r, 2) {
    pixels[r] = join_halves(low[r], high[r]);
    UNROLLED(c, 3)
      if (is_halved(out.format, c)) pixels[r].even.c[c] = chroma[r >> sub_y].c[c];
  }
  if (fit == ALIGNED) {
    REPEATED(r, 2, store_pixels(out, x, y + r, r == 0, pixels[r], ALIGNED));
  } else {
    REPEATED(r, 2, store_pixels(out, x, y + r, r == 0, pixels[r], CLANG_VECTORS ? AT_EDGE : fit));
  }
}

INLINE void scale_tile(PlanPointer plan, SCRATCH float* scratch, Frame in, Frame out, int x,
                       int y) {
  const bool aligned = is_aligned(out);
  const int width = MIN(plan->tile_width, (out.width - x + BLOCK - 1) & -BLOCK);
  const int height = MIN(plan->tile_height, (out.height - y + 1) & -2);
  const bool blank = BORDERS && (x >= plan->right || x + width <= plan->left || y >= plan->bottom ||
                                 y + height <= plan->top);
  Strip strips[4];
  REPEATED(
      p, 4, if (needs(p) != 0) {
        strips[p] = open_strip(plan, p, in, (int4)(x, y, width, height), scratch);
        if (!blank) filter_columns(plan, p, in, strips[p]);
      });
  sync_tile();
  if (TURNED) {
    REPEATED(p, 4, if (needs(p) != 0 && !blank) turn_squares(p, strips[p]));
    sync_tile();
  }
  SHARE_BLOCKS(u, width, BLOCK, v, height, 2) {
    if (TURNED && SERIAL)
      UNROLLED(r, 2) fetch_soon(row(out, 0, y + v + 4 + r) + (x + u) * unit_bytes(out.format, 0));
    write_block(plan, strips, blank, out, x + u, y + v, fit_of(x + u, out.width, aligned));
  }
  sync_tile();
}
