// From a Bayer mosaic to a finished picture. With GUIDED, green.cl has run before.
#include "debayer/finish.h"
#include "debayer/mosaic.h"
#include "kit/colour.h"
#include "kit/maths.h"
#include "kit/paint.h"
#include "kit/spline.h"

enum { NO_TRANSFER, SRGB, BT709, TONE_CURVE };

struct Arguments {
  Mosaic mosaic;
  Frame green;
  global const Finish* finish;
  float16 correction;  // With the exposure.
  float white;         // What the sensor's white has become by that.
  float knee, bend;    // Of the roll-off.
};

/// What a sample's neighbours say about the colours that it lacks.
typedef struct {
  floatv green;     // At a red or blue sample,
  floatv diagonal;  // and the colour of its diagonal neighbours.
  floatv sideways;  // At a green sample, the colour of its row,
  floatv upright;   // and that of its column.
} Estimates;

/// Malvar, He and Cutler's gradient-corrected filters.
INLINE Estimates gradient_corrected(const Around* m, int i) {
  const floatv own = m[2].at[i];
  const floatv far_x = sideways(m, i, 2), far_y = upright(m, i, 2);
  const floatv shared = 0.625f * own - 0.125f * diagonal(m, i);
  return (Estimates){
      0.5f * own + 0.25f * (sideways(m, i, 1) + upright(m, i, 1)) - 0.125f * (far_x + far_y),
      0.75f * own + 0.25f * diagonal(m, i) - 0.1875f * (far_x + far_y),
      shared + 0.5f * sideways(m, i, 1) - 0.125f * far_x + 0.0625f * far_y,
      shared + 0.5f * upright(m, i, 1) - 0.125f * far_y + 0.0625f * far_x};
}

/// The neighbours of a sample that have one colour.
typedef struct {
  floatv colour, green;  // Their means.
  floatv change;         // In the difference of the two, from one side to the other.
} Neighbours;

/// The two that lie `down` rows and `right` columns away, to either side.
INLINE Neighbours opposite(const Around* m, const Around* g, int i, int down, int right) {
  const floatv a = m[2 - down].at[i - right], b = m[2 + down].at[i + right];
  const floatv green_a = g[2 - down].at[i - right], green_b = g[2 + down].at[i + right];
  return (Neighbours){0.5f * (a + b), 0.5f * (green_a + green_b),
                      absv((a - green_a) - (b - green_b))};
}

/// Their colour, with green's detail as far as that is to be trusted: little in a saturated colour,
/// and where the hue changes. A weak green leaves more to `unguided`, which also draws on the third
/// colour.
INLINE floatv with_detail(Neighbours n, floatv green, floatv unguided) {
  const floatv unrest = minv(5 * n.change, 1);
  const floatv doubt = maxv(saturation(n.colour, n.green), unrest * unrest);
  const intv weak_green = n.green < n.colour;
  const floatv colour =
      n.colour + (1 - (weak_green ? (floatv)0.6f : 0.8f) * doubt) * (green - n.green);
  return weak_green ? colour + 0.7f * doubt * (unguided - colour) : colour;
}

INLINE Estimates guided(const Around* m, const Around* g, int i) {
  const floatv green = g[2].at[i];
  const Estimates e = gradient_corrected(m, i);
  const Neighbours a = opposite(m, g, i, 1, 1), b = opposite(m, g, i, 1, -1);
  const Neighbours corners = {0.5f * (a.colour + b.colour), 0.5f * (a.green + b.green),
                              0.5f * (a.change + b.change)};
  return (Estimates){green, with_detail(corners, green, e.diagonal),
                     with_detail(opposite(m, g, i, 0, 1), green, e.sideways),
                     with_detail(opposite(m, g, i, 1, 0), green, e.upright)};
}

/// Past the knee, a parabola takes the square root of light to 1, where it arrives level.
INLINE floatv rolled_off(const Arguments* args, floatv rooted) {
  rooted = minv(rooted, 2 - args->knee);
  const floatv past = maxv(rooted - args->knee, 0);
  return rooted - args->bend * past * past;
}

/// A colour that passes white in one channel pales instead, and so keeps its detail.
INLINE Colour spilled(Colour colour, float white) {
  const floatv over = maxv(maxv(maxv(colour.c[0], colour.c[1]), colour.c[2]) - white, 0);
  UNROLLED(c, 3) colour.c[c] += 0.1f * over;
  return colour;
}

INLINE floatv encode_transfer(const Arguments* args, floatv v) {
  if (TRANSFER == TONE_CURVE)
    return evaluate(&args->finish->tone, rolled_off(args, root(maxv(v, 0))));
  v = clampv(v, 0, 1);
  if (TRANSFER == SRGB) return v <= 0.0031308f ? 12.92f * v : 1.055f * power(v, 1 / 2.4f) - 0.055f;
  if (TRANSFER == BT709) return v < 0.018f ? 4.5f * v : 1.099f * power(v, 0.45f) - 0.099f;
  return v;
}

INLINE Colour finished(const Arguments* args, const Around* m, const Around* g, int i, int y) {
  const Estimates e = GUIDED ? guided(m, g, i) : gradient_corrected(m, i);
  const bool green = begins_green(y) == (i == EVEN);
  const floatv own = m[2].at[i];
  const floatv row_colour = green ? e.sideways : own;
  const floatv other = green ? e.upright : e.diagonal;
  Colour colour = {{is_red_row(y) ? row_colour : other, green ? own : e.green,
                    is_red_row(y) ? other : row_colour, 1}};
  if (ROOTED)
    UNROLLED(c, 3) colour.c[c] = colour.c[c] * absv(colour.c[c]) - ROOT_OFFSET;
  if (args->finish->corrects) colour = transform(colour, args->correction, ALL_FACTORS);
  if (ROOTED) colour = spilled(colour, args->white);
  UNROLLED(c, 3) colour.c[c] = encode_transfer(args, colour.c[c]);
  return transform(colour, args->finish->to_codes, FACTORS);
}

INLINE Around load_green(Frame green, int x, int y, Fit fit) {
  Around g = load_around(green, 0, x, y, fit);
  UNROLLED(i, 6) g.at[i] = from_plane(g.at[i]);
  return g;
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  Around m[5], g[5];
  REPEATED(r, 5, m[r] = load_mosaic(args->mosaic, x, y + r - 2, fit));
  if (GUIDED) REPEATED(r, 5, g[r] = load_green(args->green, x, y + r - 2, fit));
  return (Pixels){finished(args, m, g, EVEN, y), finished(args, m, g, ODD, y)};
}

SHAPED_KERNEL void debayer(constant Controls* controls, global const Finish* finish, INPUT(in),
                           INPUT(green), OUTPUT(out)) {
  // The roll-off keeps up to a stop above white.
  const float exposure = controls->exposure, white = clamp(exposure, 1.0f, 2.0f);
  const float knee = finish->rolls_off ? 2 - sqrt(white) : 1;
  const Arguments args = {open_mosaic(FRAME(in, IN_FORMAT), controls),
                          FRAME(green, GREEN_FORMAT),
                          finish,
                          (float16)(exposure * controls->correction.s01234567,
                                    exposure * controls->correction.s89ab, 1, 0, 0, 0),
                          white,
                          knee,
                          0.25f / MAX(1 - knee, 1e-6f)};
  paint(&args, FRAME(out, OUT_FORMAT),
        is_aligned(args.mosaic.raw) && (!GUIDED || is_aligned(args.green)), true);
}
