// Mends, levels and balances a mosaic before it is demosaiced.
//
// The host defines DEFECTS, SHADES, and ROOTED, which also equalises the greens and lets saturated
// colours pass white.
#include "debayer/defects.h"
#include "debayer/shading.h"
#include "kit/paint.h"

/// The most that red or blue may be, where white is 1.
#define HEADROOM 2.2f

struct Arguments {
  Mosaic mosaic;
  float4 ranges;  // From black to white in codes, by site.
  float2 unevenness;
  Shading shading[PAINT_ROWS];
};

/// The two greens of a sensor differ a little, which demosaicing turns into a maze. That shows as
/// a difference between the axial and the diagonal neighbours, whose curvatures cancel. Beyond what
/// a sensor may have, it is detail. `unevenness` is that limit: in codes, and as a share.
INLINE floatv evened_green(const Around* m, int i, floatv own, float black, float2 unevenness) {
  const floatv others = 0.25f * diagonal(m, i);
  const floatv excess = 0.5f * own + 0.125f * (sideways(m, i, 2) + upright(m, i, 2)) - others;
  const floatv limit = unevenness.x + unevenness.y * (others - black);
  const floatv kept = maxv(2 * limit - absv(excess), 0);
  return own - 0.5f * minv(maxv(excess, -kept), kept);
}

INLINE floatv corrected(const Arguments* args, const Around* m, int odd, bool green, int x, int y) {
  const Mosaic mosaic = args->mosaic;
  const float black = at_site(mosaic.black, odd, y);
  const int i = EVEN + odd;
  floatv codes = m[2].at[i];
  if (DEFECTS) codes = without_defects(m, i, green, black, at_site(args->ranges, odd, y));
  if (ROOTED && green) codes = evened_green(m, i, codes, black, args->unevenness);
  const Shading shading = (y & 1) ? args->shading[1] : args->shading[0];
  return balanced(mosaic, codes, odd, y) * shading_gains(shading, site_of(odd, y), x / 2);
}

INLINE floatv to_plane(floatv v) {
  return PLANE_ZERO + PLANE_SCALE * (ROOTED ? root(maxv(v + ROOT_OFFSET, 0)) : v);
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  Around m[5];
  REPEATED(r, 5, m[r] = load_around(args->mosaic.raw, 0, x, y + r - 2, fit));
  const bool odd_green = !begins_green(y);
  const float ceiling = args->mosaic.ceiling;
  const floatv green = minv(corrected(args, m, odd_green, true, x, y), ceiling);
  // Red and blue clip later than green. They may keep that, except where green is about to clip.
  const floatv most = ROOTED ? minv(ceiling + 4 * (ceiling - green), HEADROOM) : ceiling;
  const floatv colour = minv(corrected(args, m, !odd_green, false, x, y), most);
  Pixels pixels = {no_colour(), no_colour()};
  pixels.even.c[0] = to_plane(odd_green ? colour : green);
  pixels.odd.c[0] = to_plane(odd_green ? green : colour);
  return pixels;
}

SHAPED_KERNEL void correct(constant Controls* controls, float2 unevenness, SHADING_ARGUMENTS,
                           INPUT(in), OUTPUT(out)) {
  Arguments args = {open_mosaic(FRAME(in, IN_FORMAT), controls), 1 / controls->scale, unevenness};
  const int y = get_global_id(1) * PAINT_ROWS;
  UNROLLED_UP_TO(r, PAINT_ROWS, SHADES * PAINT_ROWS) {
    args.shading[r] = SHADING_OF_ROW(MIN(y + r, in_layout.height - 1), controls->shading_set);
  }
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.mosaic.raw), true);
}
