// Takes each pixel through the curves of the four nearest tiles, and mixes the results.
#include "enhance/clahe.h"
#include "kit/luma.h"
#include "kit/paint.h"

struct Arguments {
  Frame in;
  LumaMap map;
  Equalisation e;
  global const uchar* table;
  float strength;
};

typedef struct {
  intv patch;
  floatv right;  // The share of the tiles to the right,
  float down;    // and of those below.
} Spot;

INLINE Spot spot_at(Equalisation e, intv x, int y) {
  const floatv across = minv(to_float(x) * (1.0f / e.tile_width) + 0.5f, e.tiles);
  const float down = MIN(y * (1.0f / e.tile_height) + 0.5f, (float)e.tiles);
  const intv column = CONVERT(int, across);
  return (Spot){(int)down * (e.tiles + 1) + column, across - to_float(column), down - (int)down};
}

INLINE floatv look_up(global const uchar* table, Spot spot, intv level) {
  const uintv word = gather_words(table, 4 * (spot.patch * LEVELS + level));
  floatv corners[4];
  UNROLLED(i, 4) corners[i] = code_to_float(word >> 8 * i & 255);
  const floatv left = corners[0] + spot.down * (corners[2] - corners[0]);
  const floatv right = corners[1] + spot.down * (corners[3] - corners[1]);
  return left + spot.right * (right - left);
}

INLINE Colour equalised(const Arguments* args, Colour codes, Spot spot) {
  const floatv luma = luma_of(codes, args->map.weights);
  const floatv level = clampv(args->e.black + args->e.span * luma, 0, LEVELS - 1);
  floatv result;
  if (IN_FORMAT.sample == U8) {
    result = look_up(args->table, spot, as_intv(round_to_code(level)));
  } else {
    // Deep video keeps the steps between two levels.
    const intv below = CONVERT(int, minv(level, LEVELS - 2));
    result = look_up(args->table, spot, below);
    result += (level - to_float(below)) * (look_up(args->table, spot, below + 1) - result);
  }
  const floatv wanted = luma + args->strength * (result * (1.0f / (LEVELS - 1)) - luma);
  return with_luma(codes, args->map, luma, wanted, 1);
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pixels pixels = load_pixels(args->in, x, y, fit);
  const intv column = x + 2 * LANE_INDEX;
  return (Pixels){equalised(args, pixels.even, spot_at(args->e, column, y)),
                  equalised(args, pixels.odd, spot_at(args->e, column + 1, y))};
}

SHAPED_KERNEL void clahe(LumaMap map, Equalisation e, float strength,
                         global const uchar* restrict table, INPUT(in), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), map, e, table, strength};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), true);
}
