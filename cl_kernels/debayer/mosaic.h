// A Bayer mosaic, levelled and white-balanced as it is loaded. The host defines RED_X, RED_Y and
// MIRROR_EDGES.
#include "kit/around.h"

typedef struct {
  Frame raw;
  float black;
  float3 gains;   // From sensor codes above black to values where white is 1.
  float ceiling;  // Where the first channel clips. Holding all to it keeps highlights white.
} Mosaic;

/// `levels` are the black level and 1 / (white - black). `balance` has the gains of R, G and B.
INLINE Mosaic open_mosaic(Frame raw, float2 levels, float4 balance) {
  return (Mosaic){raw, levels.x, balance.xyz * levels.y,
                  MIN(MIN(balance.x, balance.y), MIN(balance.z, 1.0f))};
}

INLINE bool is_red_row(int y) { return (y & 1) == RED_Y; }
/// Whether the even pixels of a row are its green ones.
INLINE bool begins_green(int y) { return is_red_row(y) == (RED_X == 1); }

INLINE Pair develop(Mosaic m, Pair codes, int y) {
  const float colour = is_red_row(y) ? m.gains.x : m.gains.z;
  const float even = begins_green(y) ? m.gains.y : colour;
  const float odd = begins_green(y) ? colour : m.gains.y;
  return (Pair){minv(codes.even * even - m.black * even, m.ceiling),
                minv(codes.odd * odd - m.black * odd, m.ceiling)};
}

INLINE Around load_mosaic(Mosaic m, int x, int y, Fit fit) {
  const int line = within(y, m.raw.height);
  const Margins margins = load_margins(m.raw, 0, x, line);
  return surround(develop(m, load_block(m.raw, 0, x, line, fit), y),
                  (Margins){develop(m, margins.before, y), develop(m, margins.after, y)});
}

/// From 0 for two values that are alike to 1 for a saturated colour. There the channels' details
/// have little in common, so one is a poor guide to another.
INLINE floatv saturation(floatv a, floatv b) {
  const floatv s = minv(2 * absv(a - b) * reciprocal(absv(a + b) + 1 / 16.0f), 1);
  return s * s;
}

/// The green plane holds -0.5 to 1.5 in 16 bits.
#define GREEN_SCALE 32768.0f
#define GREEN_ZERO 16384.0f
