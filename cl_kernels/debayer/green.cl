// The first half of the directional demosaic: green, interpolated along edges and not across.
#define REACH_PAIRS 2
#include "debayer/mosaic.h"
#include "kit/paint.h"

struct Arguments {
  Mosaic mosaic;
};

/// The sample `along` the direction and `aside` from it, from column i of the middle of nine rows.
INLINE floatv tap(const Around* rows, int i, bool vertical, int along, int aside) {
  return vertical ? rows[4 + along].at[i + aside] : rows[4 + aside].at[i + along];
}

/// The second difference of the samples of one colour.
INLINE floatv bend(const Around* rows, int i, bool vertical, int along, int aside) {
  return 0.5f * tap(rows, i, vertical, along, aside) -
         0.25f *
             (tap(rows, i, vertical, along - 2, aside) + tap(rows, i, vertical, along + 2, aside));
}

/// Hamilton and Adams' estimate of the line's other colour, less the sample's own.
INLINE floatv contrast(const Around* rows, int i, bool vertical, int along, int aside) {
  const floatv beside =
      tap(rows, i, vertical, along - 1, aside) + tap(rows, i, vertical, along + 1, aside);
  return 0.5f * beside + bend(rows, i, vertical, along, aside) -
         tap(rows, i, vertical, along, aside);
}

typedef struct {
  floatv unrest;      // How much the colour difference changes along the direction, squared.
  floatv difference;  // Green less the own colour, smoothed along it.
  floatv plain;       // The same, unsmoothed.
  floatv bend;
} Direction;

INLINE Direction look(const Around* rows, int i, bool vertical) {
  // The contrast changes sign from one sample to the next, so sums are changes.
  floatv unrest = 0;
  UNROLLED(aside, 3) {
    floatv line = 0;
    UNROLLED(k, 4) {
      line += absv(contrast(rows, i, vertical, k - 2, aside - 1) +
                   contrast(rows, i, vertical, k - 1, aside - 1));
    }
    unrest += line;
  }
  const floatv own = contrast(rows, i, vertical, 0, 0);
  const floatv beside = contrast(rows, i, vertical, -1, 0) + contrast(rows, i, vertical, 1, 0);
  return (Direction){unrest * unrest + 1e-7f, 0.5f * own - 0.25f * beside, own,
                     bend(rows, i, vertical, 0, 0)};
}

INLINE floatv green_at(const Around* rows, int i) {
  const Direction h = look(rows, i, false), v = look(rows, i, true);
  const floatv across = v.unrest * reciprocal(h.unrest + v.unrest);
#define BLEND(member) (v.member + across * (h.member - v.member))
  const floatv own = rows[4].at[i];
  const floatv sharp = own + BLEND(difference);
  // In a saturated red or blue, that channel's detail would swamp green's.
  const floatv cautious = own + BLEND(plain) - (sharp < own ? (floatv)0.6f : 0.4f) * BLEND(bend);
  return sharp + saturation(sharp, own) * (cautious - sharp);
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  Around rows[9];
  REPEATED(r, 9, rows[r] = load_mosaic(args->mosaic, x, y + r - 4, fit));
  Pixels pixels = {{{0}}, {{0}}};
  pixels.even.c[0] =
      PLANE_ZERO + PLANE_SCALE * (begins_green(y) ? rows[4].at[EVEN] : green_at(rows, EVEN));
  pixels.odd.c[0] =
      PLANE_ZERO + PLANE_SCALE * (begins_green(y) ? green_at(rows, ODD) : rows[4].at[ODD]);
  return pixels;
}

SHAPED_KERNEL void debayer_green(constant Controls* controls, INPUT(in), OUTPUT(out)) {
  const Arguments args = {open_mosaic(FRAME(in, IN_FORMAT), controls)};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.mosaic.raw), true);
}
