// warp.cl's source as a buffer, with the OpenCL sampler's equations in software.

#define SOURCE_ARGUMENTS INPUT(in)
#define SOURCE_PARAMETER Image source
#define SOURCE IMAGE(in, IN_FORMAT)

#define TAPS (FILTER == NEAREST ? 1 : FILTER == CUBIC ? 4 : 2)

#define EACH_COMPONENT(c) \
  UNROLLED(c, 4)          \
    if (has(in.format, c) && is_halved(in.format, c) == halved)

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

/// The slow way, for any place and format.
INLINE floatv filter_anywhere(Image in, int c, Taps across, Taps down, float border) {
  floatv sum = 0;
  _Pragma("nounroll") for (int tap = 0; tap < TAPS * TAPS; ++tap) {
    const intv x = across.first + tap % TAPS, within_x = address(x, columns(in, c));
    const intv y = down.first + tap / TAPS, within_y = address(y, rows(in, c));
    uintv bits = 0;
    EACH_LANE(i) {
      LANE(uint, bits, i) = nearest_bits(in, c, LANE(int, within_x, i), LANE(int, within_y, i));
    }
    floatv value = decode(in.format, bits);
    if (ADDRESS == CLAMP) value = (x == within_x & y == within_y) ? value : border;
    floatv weight_x = 0, weight_y = 0;
    UNROLLED(t, TAPS) {
      if (tap % TAPS == t) weight_x = across.weights[t];
      if (tap / TAPS == t) weight_y = down.weights[t];
    }
    sum += weight_x * weight_y * value;
  }
  return sum;
}

/// The fast way, for taps well inside the frame: each word that is fetched serves all the
/// neighbours and components in it.
INLINE floatv filter_inside(Image in, int c, Taps across, Taps down) {
  const int unit = unit_bytes(in.format, c);
  const int pitch = stride(in, plane_of(in.format, c));
  const intv corner = down.first * pitch + across.first * unit;
  floatv sum = 0;
  UNROLLED(j, TAPS) {
    UNROLLED(i, TAPS) {
      const int byte = i * unit + offset_bytes(in.format, c);
      const uintv bits = gather_samples(row(in, c, j), corner, byte, sample_bytes(in.format));
      sum += across.weights[i] * down.weights[j] * decode(in.format, bits);
    }
  }
  return sum;
}

#if AVX512
/// The fastest way, where the taps of all lanes lie in a few rows of 32 pixels, as they do unless
/// the view is turned or shrunk much. Returns false, having done nothing, if they do not.
INLINE bool filter_nearby(Image in, bool halved, Taps across, Taps down, Colour* colour) {
  const int left = MIN(across.first.s0, across.first.sf);
  const int top = MIN(down.first.s0, down.first.sf), last = MAX(down.first.s0, down.first.sf);
  const int bottom = last + TAPS;
  const int start = MIN(left, columns(in, halved) - 2 * LANES);
  const intv column = across.first - start;
  if (unit_bytes(in.format, halved) > 4 || in.format.sample >= LE40 || start < 0 || top < 0 ||
      bottom > rows(in, halved) || bottom - top > TAPS + 8 ||
      any_lane(as_uintv(column) > (uint)(2 * LANES - TAPS) |
               as_uintv(down.first - top) > (uint)(last - top))) {
    return false;
  }
  UNROLLED(plane, 3) {
    int unit = 0;
    EACH_COMPONENT(c)
      if (plane_of(in.format, c) == plane) unit = unit_bytes(in.format, c);
    if (unit == 0) continue;
    floatv units[TAPS][TAPS] = {{0}};
    _Pragma("nounroll") for (int y = top; y < bottom; ++y) {
      global const uchar* p = plane_row(in, plane, y) + start * unit;
      fetch_soon(p + 512);
      const floatv low = as_floatv(load_bits(p, unit, 0)),
                   high = as_floatv(load_bits(p + LANES * unit, unit, 0));
      UNROLLED(j, TAPS)
        UNROLLED(i, TAPS) {
          units[j][i] = down.first == y - j ? permute(low, high, column + i) : units[j][i];
        }
    }
    EACH_COMPONENT(c) {
      if (plane_of(in.format, c) != plane) continue;
      UNROLLED(j, TAPS)
        UNROLLED(i, TAPS) {
          const floatv value =
              decode(in.format, as_uintv(units[j][i]) >> 8 * offset_bytes(in.format, c));
          colour->c[c] += down.weights[j] * across.weights[i] * value;
        }
    }
  }
  return true;
}
#endif

/// Samples the components of the full grid, or those of the halved one.
INLINE void sample_grid(Image in, bool halved, floatv x, floatv y, float4 border, Colour* colour) {
  const Taps across = taps_at(x), down = taps_at(y);
#if AVX512
  if (filter_nearby(in, halved, across, down, colour)) return;
#endif
  const int width = columns(in, halved), height = rows(in, halved);
  // A word that is fetched may reach three bytes past the last tap.
  const intv near_edge =
      across.first<0 | across.first> width - TAPS - 3 | down.first<0 | down.first> height - TAPS;
  const intv outside =
      across.first <= -TAPS | across.first >= width | down.first <= -TAPS | down.first >= height;
  const bool addressable = (uint)stride(in, halved) < 0x7fffffffu / 16384 && takes_vectors(in);
  const bool fast = addressable && !any_lane(near_edge);
  if (fast) {
    EACH_COMPONENT(c) colour->c[c] = filter_inside(in, c, across, down);
  } else if (ADDRESS == CLAMP && !any_lane(~outside)) {
    EACH_COMPONENT(c) colour->c[c] = LANE(float, border, c);
  } else {
    EACH_COMPONENT(c) colour->c[c] = filter_anywhere(in, c, across, down, LANE(float, border, c));
  }
}

/// `wanted` has a bit for the full grid and one for the halved.
INLINE Colour sample_source(Image in, Spot spot, float4 border, int wanted) {
  Colour colour = {{0, 0, 0, 0}};
  if (wanted & 1) sample_grid(in, false, spot.x, spot.y, border, &colour);
  if (in.format.sub_x && (wanted & 2)) {
    const floatv y = in.format.sub_y ? (spot.y - IN_SITE_Y) * 0.5f : spot.y;
    sample_grid(in, true, (spot.x - IN_SITE_X) * 0.5f, y, border, &colour);
  }
  return colour;
}
