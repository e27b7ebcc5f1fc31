// Reading a region of a frame whose sides lie anywhere, block by block.
#include "kit/pixel.h"

typedef struct {
  int x;
  Fit fit;
  intv even, odd;  // Masks of the pixels that count.
} RegionBlock;

/// The block for the columns from x up to `end`. At the frame's side it moves left if it can, since
/// one that sticks out is loaded sample by sample.
INLINE RegionBlock region_block(int x, int end, int width) {
  const bool moves = x + BLOCK > width && end <= width && width >= BLOCK && (width - x) % 2 == 0;
  const int first = moves ? width - BLOCK : x;
  const intv column = first + 2 * LANE_INDEX;
  return (RegionBlock){first, first + BLOCK > width ? AT_EDGE : UNALIGNED,
                       column >= x && column < end, column >= x && column + 1 < end};
}

/// Asks for the same row of the region to the right, which a CPU does not foresee.
INLINE void fetch_beside(Frame frame, int c, int x, int y) {
  if (!SERIAL || !has(frame.format, c)) return;
  const int halved = is_halved(frame.format, c);
  fetch_soon(row(frame, c, y >> (halved & frame.format.sub_y)) +
             (x >> halved) * unit_bytes(frame.format, c));
}
