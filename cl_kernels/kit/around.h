// The samples around a block's pixels, for filters that are written for even and odd pixels.
#include "kit/pixel.h"

/// How far a filter may look to either side, in pairs of pixels: 1 or 2.
#ifndef REACH_PAIRS
#define REACH_PAIRS 1
#endif

/// The columns of a row around each pair of pixels: at[EVEN] is the even pixel and at[ODD] the odd
/// one. The compiler drops the columns that a filter does not use.
enum { EVEN = 2 * REACH_PAIRS, ODD };
typedef struct {
  floatv at[4 * REACH_PAIRS + 2];
} Around;

/// The pairs before a block in the last lanes, and those after it in the first.
typedef struct {
  Pair before, after;
} Margins;

INLINE Margins load_margins(Frame frame, int c, int x, int y) {
  frame = as_input(frame);
  Pair before = {0, 0}, after = {0, 0};
  UNROLLED(k, REACH_PAIRS) {
    LANE(float, after.even, k) = load_one(frame, c, x + BLOCK + 2 * k, y);
    LANE(float, after.odd, k) = load_one(frame, c, x + BLOCK + 2 * k + 1, y);
    LANE(float, before.even, LANES - 1 - k) = load_one(frame, c, x - 2 * k - 2, y);
    LANE(float, before.odd, LANES - 1 - k) = load_one(frame, c, x - 2 * k - 1, y);
  }
  return (Margins){before, after};
}

INLINE Around surround(Pair block, Margins margins) {
  Around around;
  UNROLLED(k, REACH_PAIRS + 1) {
    around.at[EVEN - 2 * k] = slide(margins.before.even, block.even, LANES - k);
    around.at[ODD - 2 * k] = slide(margins.before.odd, block.odd, LANES - k);
    around.at[EVEN + 2 * k] = slide(block.even, margins.after.even, k);
    around.at[ODD + 2 * k] = slide(block.odd, margins.after.odd, k);
  }
  return around;
}

/// For filters that load many rows. Unaligned vectors of their small samples would gain little over
/// single ones, and take half as long again to compile.
INLINE Pair load_block(Frame frame, int c, int x, int y, Fit fit) {
  return load_pair(frame, c, x, y, fit == ALIGNED ? ALIGNED : AT_EDGE);
}

/// Component c around the block at x, in row y or the one that stands in for it.
INLINE Around load_around(Frame frame, int c, int x, int y, Fit fit) {
  y = within(y, frame.height);
  return surround(load_block(frame, c, x, y, fit), load_margins(frame, c, x, y));
}

typedef struct {
  floatv x, y;
} Gradient;

/// The 3x3 Sobel gradient at column i.
INLINE Gradient sobel_at(Around up, Around middle, Around down, int i) {
#define ACROSS(row) (row.at[i + 1] - row.at[i - 1])
#define SMOOTH(row) (row.at[i - 1] + 2 * row.at[i] + row.at[i + 1])
  return (Gradient){ACROSS(up) + 2 * ACROSS(middle) + ACROSS(down), SMOOTH(down) - SMOOTH(up)};
#undef ACROSS
#undef SMOOTH
}
