// trace.h's source as a buffer, with the OpenCL sampler's equations in software.

#define SOURCE_ARGUMENTS INPUT(in)
#define SOURCE_PARAMETER Frame source
#define SOURCE FRAME(in, IN_FORMAT)

#define TAPS (FILTER == NEAREST ? 1 : FILTER == CUBIC ? 4 : 2)

/// With WEIGHS_ALPHA, halved chroma is weighted by the alpha of the first pixel that it covers.
#define EACH_COMPONENT(c) \
  UNROLLED(c, 4)          \
    if (has(in.format, c) && (is_halved(in.format, c) == halved || (WEIGHS_ALPHA && c == ALPHA)))

INLINE floatv weighted(int c, floatv value, floatv alpha) {
  return WEIGHS_ALPHA && c != ALPHA ? value * alpha_weight(IN_FORMAT, alpha) : value;
}

/// From a grid's coordinates to those of component c.
INLINE int2 shift_of(int c, bool halved) {
  return halved && c == ALPHA ? (int2)(1, IN_FORMAT.sub_y) : 0;
}

typedef struct {
  intv first;
  floatv weights[4];
} Taps;

INLINE Taps taps_at(floatv position) {
  if (FILTER == NEAREST) return (Taps){floor_to_int(position + 0.5f), {1}};
  const intv whole = floor_to_int(position);
  const floatv t = position - to_float(whole);
  if (FILTER != CUBIC) return (Taps){whole, {1 - t, t}};
  return (Taps){whole - 1, CUBIC_WEIGHTS(t)};
}

INLINE intv address(intv i, int count) {
  if (ADDRESS >= REPEAT) {
    const int period = ADDRESS == REPEAT ? count : 2 * count;
    i -= period * floor_to_int((to_float(i) + 0.5f) / period);
    i = i < count ? i : period - 1 - i;
  }
  return clampiv(i, 0, count - 1);
}

INLINE floatv fetch_anywhere(Frame in, int c, bool halved, intv x, intv y, float4 border) {
  in = as_input(in);
  const intv within_x = address(x, columns(in, halved)), within_y = address(y, rows(in, halved));
  const intv column = within_x << shift_of(c, halved).x, line = within_y << shift_of(c, halved).y;
  uintv bits = 0;
  EACH_LANE(i) LANE(uint, bits, i) = nearest_bits(in, c, LANE(int, column, i), LANE(int, line, i));
  const floatv value = decode(in.format, bits);
  if (ADDRESS != CLAMP) return value;
  return (x == within_x & y == within_y) ? value : LANE(float, border, c);
}

/// The slow way, for any place and format.
INLINE void filter_anywhere(Frame in, bool halved, Taps across, Taps down, float4 border,
                            Colour* sums) {
  _Pragma("nounroll") for (int tap = 0; tap < TAPS * TAPS; ++tap) {
    floatv weight_x = 0, weight_y = 0;
    UNROLLED(t, TAPS) {
      if (tap % TAPS == t) weight_x = across.weights[t];
      if (tap / TAPS == t) weight_y = down.weights[t];
    }
    const intv x = across.first + tap % TAPS, y = down.first + tap / TAPS;
    Colour values = no_colour();
    EACH_COMPONENT(c) values.c[c] = fetch_anywhere(in, c, halved, x, y, border);
    EACH_COMPONENT(c) sums->c[c] += weighted(c, weight_x * weight_y, values.c[ALPHA]) * values.c[c];
  }
}

INLINE floatv fetch_inside(Frame in, int c, bool halved, Taps across, Taps down, int i, int j) {
  in = as_input(in);
  const int2 shift = shift_of(c, halved);
  const int unit = unit_bytes(in.format, c) << shift.x;
  const int pitch = stride(in, plane_of(in.format, c)) << shift.y;
  const intv corner = down.first * pitch + across.first * unit;
  const int byte = i * unit + offset_bytes(in.format, c);
  return decode(in.format,
                gather_samples(row(in, c, j << shift.y), corner, byte, sample_bytes(in.format)));
}

/// The fast way, for taps well inside the frame: each word that is fetched serves all the
/// neighbours and components in it.
INLINE void filter_inside(Frame in, bool halved, Taps across, Taps down, Colour* sums) {
  UNROLLED(j, TAPS)
    UNROLLED(i, TAPS) {
      Colour values = no_colour();
      EACH_COMPONENT(c) values.c[c] = fetch_inside(in, c, halved, across, down, i, j);
      const floatv weight = across.weights[i] * down.weights[j];
      EACH_COMPONENT(c) sums->c[c] += weighted(c, weight, values.c[ALPHA]) * values.c[c];
    }
}

/// With fewer lanes, gathers are faster.
#define PICKS_FROM_ROWS (PERMUTES && LANES == 16)

#if PICKS_FROM_ROWS
/// The fastest way, where the taps of all lanes lie in a few rows of 2 * LANES pixels, as they do
/// unless the view is turned or shrunk much. Returns false, having done nothing, if they do not.
INLINE bool filter_nearby(Frame in, bool halved, Taps across, Taps down, Colour* colour) {
  in = as_input(in);
  const int left = MIN(across.first.s0, across.first[LANES - 1]);
  const int top = MIN(down.first.s0, down.first[LANES - 1]),
            last = MAX(down.first.s0, down.first[LANES - 1]);
  const int bottom = last + TAPS;
  const int start = MIN(left, columns(in, halved) - 2 * LANES);
  const intv column = across.first - start;
  const bool alpha_apart = WEIGHS_ALPHA && plane_of(in.format, ALPHA) > 0;
  if (unit_bytes(in.format, halved) > 4 || alpha_apart || start < 0 || top < 0 ||
      bottom > rows(in, halved) || bottom - top > TAPS + 8 ||
      any_lane(as_uintv(column) > (uint)(2 * LANES - TAPS) |
               as_uintv(down.first - top) > (uint)(last - top))) {
    return false;
  }
  UNROLLED(plane, 4) {
    int unit = 0;
    EACH_COMPONENT(c)
      if (plane_of(in.format, c) == plane) unit = unit_bytes(in.format, c);
    if (unit == 0) continue;
    floatv units[TAPS][TAPS] = {{0}};
    _Pragma("nounroll") for (int y = top; y < bottom; ++y) {
      global const uchar* p = plane_row(in, plane, y) + start * unit;
      fetch_soon(p + 512);
      const floatv low = as_floatv(load_bits(p, unit, 0, ALIGNED)),
                   high = as_floatv(load_bits(p + LANES * unit, unit, 0, ALIGNED));
      UNROLLED(j, TAPS)
        UNROLLED(i, TAPS) {
          units[j][i] = down.first == y - j ? permute(low, high, column + i) : units[j][i];
        }
    }
    EACH_COMPONENT(c) {
      if (plane_of(in.format, c) != plane) continue;
      UNROLLED(j, TAPS)
        UNROLLED(i, TAPS) {
          const uintv bits = as_uintv(units[j][i]);
          const floatv value = decode(in.format, bits >> 8 * offset_bytes(in.format, c));
          const floatv alpha = decode(in.format, bits >> 8 * offset_bytes(in.format, ALPHA));
          colour->c[c] += weighted(c, down.weights[j] * across.weights[i], alpha) * value;
        }
    }
  }
  return true;
}
#endif

/// Filters the components of the full grid, or those of the halved one.
INLINE void filter_grid(Frame in, bool halved, floatv x, floatv y, float4 border, Colour* colour) {
  const Taps across = taps_at(x), down = taps_at(y);
#if PICKS_FROM_ROWS
  if (filter_nearby(in, halved, across, down, colour)) return;
#endif
  const int width = columns(in, halved), height = rows(in, halved);
  // A word that is fetched may reach three bytes past the last tap.
  const intv near_edge =
      across.first<0 | across.first> width - TAPS - 3 | down.first<0 | down.first> height - TAPS;
  const intv outside =
      across.first <= -TAPS | across.first >= width | down.first <= -TAPS | down.first >= height;
  const int pitch = MAX(stride(in, halved), WEIGHS_ALPHA * stride(in, plane_of(in.format, ALPHA)));
  const bool addressable = (uint)pitch < 0x7fffffffu / 16384 && rows_are_aligned(in, false);
  const bool fast = addressable && !any_lane(near_edge);
  if (fast) {
    filter_inside(in, halved, across, down, colour);
  } else if (ADDRESS == CLAMP && !any_lane(outside == 0)) {
    EACH_COMPONENT(c) colour->c[c] = weighted(c, LANE(float, border, c), border.w);
  } else {
    filter_anywhere(in, halved, across, down, border, colour);
  }
}

INLINE void sample_grid(Frame in, bool halved, floatv x, floatv y, float4 border, Colour* colour) {
  Colour sums = no_colour();
  filter_grid(in, halved, x, y, border, &sums);
  const floatv gain = WEIGHS_ALPHA ? per_alpha_weight(in.format, sums.c[ALPHA]) : 1;
  UNROLLED(c, 3)
    if (is_halved(in.format, c) == halved) colour->c[c] = gain * sums.c[c];
  if (!halved) colour->c[ALPHA] = sums.c[ALPHA];
}

/// `wanted` has a bit for the full grid and one for the halved.
INLINE Colour sample_source(Frame in, Spot spot, float4 border, int wanted) {
  Colour colour = {{0, 0, 0, 0}};
  if (wanted & 1) sample_grid(in, false, spot.x, spot.y, border, &colour);
  if (in.format.sub_x && (wanted & 2)) {
    const floatv y = in.format.sub_y ? (spot.y - IN_SITE_Y) * 0.5f : spot.y;
    sample_grid(in, true, (spot.x - IN_SITE_X) * 0.5f, y, border, &colour);
  }
  return colour;
}
