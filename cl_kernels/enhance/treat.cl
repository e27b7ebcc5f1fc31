// Lifts shadows and clears haze, as scene.cl has decided.
#include "enhance/lift.h"
#include "enhance/scene.h"
#include "kit/luma.h"
#include "kit/paint.h"

struct Arguments {
  Frame in;
  LumaMap map;
  global const float2* bases;
  int2 count;
  float gain, share, black_lift, saturation, stretch, pivot, strength;
};

/// The factor and the offset of fit_bases() in a column of cells, at row y of the picture.
INLINE float2 base_at(const Arguments* args, int column, int y) {
  const int place = MAX(y - CELL / 2, 0), last = args->count.y - 1;
  global const float2* p = args->bases + clampi(column, 0, args->count.x - 1);
  const float2 upper = p[MIN(place / CELL, last) * args->count.x];
  const float2 lower = p[MIN(place / CELL + 1, last) * args->count.x];
  return upper + (place % CELL) * (1.0f / CELL) * (lower - upper);
}

/// How far the strongest of R, G and B lies above luma. For YUV it is between what BT.601 and
/// BT.709 say.
INLINE floatv above_luma(Colour codes, LumaMap map, floatv luma) {
  if (IS_RGB)
    return (maxv(maxv(codes.c[0], codes.c[1]), codes.c[2]) - map.black.x) * (1 / map.step.x) - luma;
  const floatv cb = (codes.c[1] - map.black.y) * map.weights.x,
               cr = (codes.c[2] - map.black.z) * map.weights.x;
  return maxv(maxv(1.5f * cr, 1.8f * cb), -0.27f * cb - 0.6f * cr);
}

/// `along` counts cells from the first of three.
INLINE Colour treated(const Arguments* args, Colour codes, const float2* three, floatv along) {
  const float2 slope = three[1] - three[0], bend = three[2] - three[1] - slope;
  const floatv past = maxv(along - 1, 0);
  const floatv luma = luma_of(codes, args->map.weights);
  const floatv base = (three[0].x + along * slope.x + past * bend.x) * luma +
                      (three[0].y + along * slope.y + past * bend.y);
  // A strong colour is brighter than its luma says, and would turn pale if it were lifted as far.
  const floatv excess = minv(above_luma(codes, args->map, luma), 1 - luma);
  const floatv gain = lift_gain(args->gain, args->share, base + 0.6f * excess);
  floatv wanted = gain * (luma + args->black_lift);
  wanted += args->stretch * (wanted - args->pivot);
  wanted = minv(maxv(luma + args->strength * (wanted - luma), minv(luma, 0)), maxv(luma, 1));
  // The more a place is lifted, the more of its colour is noise.
  const floatv colour_gain = (1 + (gain - 1) * args->saturation) * (1 + args->stretch);
  // If one channel clipped before the others, the hue would change.
  const floatv most = quotient(maxv(1 - wanted, 0) + 2e-4f, maxv(excess, 0) + 1e-4f);
  return with_luma(codes, args->map, luma, wanted,
                   minv(1 + args->strength * (colour_gain - 1), most));
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pixels pixels = load_pixels(args->in, x, y, fit);
  const int place = x + CELL / 2;
  float2 three[3];
  UNROLLED(i, 3) three[i] = base_at(args, place / CELL - 1 + i, y);
  const floatv along = to_float(place % CELL + 2 * LANE_INDEX) * (1.0f / CELL);
  return (Pixels){treated(args, pixels.even, three, along),
                  treated(args, pixels.odd, three, along + 1.0f / CELL)};
}

SHAPED_KERNEL void treat(LumaMap map, float strength, global const Treatment* treatment,
                         global const float2* restrict bases, int2 count, INPUT(in), OUTPUT(out)) {
  // Cameras crush the last half code of a dark picture to black.
  const float stops = treatment->stops,
              black_lift = 0.002f * MIN(stops / 3, 1.0f) * treatment->share;
  const Arguments args = {FRAME(in, IN_FORMAT),
                          map,
                          bases,
                          count,
                          exp2(stops),
                          treatment->share,
                          black_lift,
                          exp2(-0.17f * stops),
                          treatment->stretch,
                          treatment->pivot,
                          strength};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), true);
}
