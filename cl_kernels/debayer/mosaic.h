// A Bayer mosaic, levelled and white-balanced as it is loaded. The host defines RED_X, RED_Y and
// MIRROR_EDGES, and CORRECTED if correct.cl has done that already.
#include "debayer/controls.h"
#include "kit/around.h"

/// The planes between kernels hold -0.5 to 1.5 in 16 bits.
#define PLANE_SCALE 32768.0f
#define PLANE_ZERO 16384.0f

/// With ROOTED, correct.cl stores the square root of this much more than each value. Differences
/// between colours are steadier there, so edges come out cleaner. Noise dips below black.
#define ROOT_OFFSET 0.015f

typedef struct {
  Frame raw;
  float4 black, gains;  // By site. They take codes to values where white is 1.
  float ceiling;        // Where the first channel clips. Holding all to it keeps highlights white.
} Mosaic;

INLINE Mosaic open_mosaic(Frame raw, constant Controls* controls) {
  return (Mosaic){raw, controls->black, controls->balance.xyyz * controls->scale,
                  controls->balance.w};
}

INLINE bool is_red_row(int y) { return (y & 1) == RED_Y; }
/// Whether the even pixels of a row are its green ones.
INLINE bool begins_green(int y) { return is_red_row(y) == (RED_X == 1); }
/// The site of a row's even or odd pixels, and its element of a list.
INLINE int site_of(int odd, int y) { return (is_red_row(y) ? 0 : 2) + (odd ^ RED_X); }
INLINE float at_site(float4 list, int odd, int y) {
  const float2 own_row = is_red_row(y) ? list.lo : list.hi;
  return odd == RED_X ? own_row.x : own_row.y;
}

INLINE floatv balanced(Mosaic m, floatv codes, int odd, int y) {
  const float gain = at_site(m.gains, odd, y);
  return codes * gain - at_site(m.black, odd, y) * gain;
}

INLINE floatv from_plane(floatv codes) {
  return codes * (1 / PLANE_SCALE) - PLANE_ZERO / PLANE_SCALE;
}

INLINE Pair develop(Mosaic m, Pair codes, int y) {
  if (CORRECTED) return (Pair){from_plane(codes.even), from_plane(codes.odd)};
  return (Pair){minv(balanced(m, codes.even, 0, y), m.ceiling),
                minv(balanced(m, codes.odd, 1, y), m.ceiling)};
}

INLINE Around load_mosaic(Mosaic m, int x, int y, Fit fit) {
  const int line = within(y, m.raw.height);
  const Margins margins = load_margins(m.raw, 0, x, line);
  return surround(develop(m, load_block(m.raw, 0, x, line, fit), y),
                  (Margins){develop(m, margins.before, y), develop(m, margins.after, y)});
}

// Sums around column i of the middle one of five rows.
INLINE floatv sideways(const Around* r, int i, int by) { return r[2].at[i - by] + r[2].at[i + by]; }
INLINE floatv upright(const Around* r, int i, int by) { return r[2 - by].at[i] + r[2 + by].at[i]; }
INLINE floatv diagonal(const Around* r, int i) {
  return upright(r, i - 1, 1) + upright(r, i + 1, 1);
}

/// From 0 for two values that are alike to 1 for a saturated colour. There the channels' details
/// have little in common, so one is a poor guide to another.
INLINE floatv saturation(floatv a, floatv b) {
  const floatv s = minv(2 * absv(a - b) * reciprocal(absv(a + b) + 1 / 16.0f), 1);
  return s * s;
}
