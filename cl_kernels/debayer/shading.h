// The gains that undo a lens's shading. The host defines SHADES.
//
// The table has a line of gains for each set, row of the grid and site, with one for each pair of
// pixels. The host has interpolated along the lines, which leaves two rows and two sets to mix.
#include "debayer/mosaic.h"

/// A kernel's arguments. `shape` is the pitch of lines, the rows of the grid and the sets.
/// `places` says where each row of the frame lies on the grid.
#define SHADING_ARGUMENTS \
  global const float* restrict shading_table, global const float* restrict places, int4 shape
#define SHADING_OF_ROW(y, set) shading_of_row(shading_table, places[y], shape, set)

typedef struct {
  global const float* lines;
  int pitch, to_next_row, to_next_set;
  float down, cooler;
} Shading;

INLINE Shading shading_of_row(global const float* table, float place, int4 shape, float set) {
  // The set may be that of a frame with another table.
  set = MIN(set, shape.z - 1.0f);
  const int row = place, first = set, row_floats = 4 * shape.x, set_floats = row_floats * shape.y;
  return (Shading){table + first * set_floats + row * row_floats,
                   shape.x,
                   row + 1 < shape.y ? row_floats : 0,
                   first + 1 < shape.z ? set_floats : 0,
                   place - row,
                   set - first};
}

/// The gains of LANES pairs from this one on. It is a multiple of LANES unless CLANG_VECTORS holds.
INLINE floatv shading_gains(Shading s, int site, int pair) {
  if (!SHADES) return 1;
  floatv by_set[2];
  UNROLLED(i, 2) {
    global const float* p = s.lines + site * s.pitch + pair + i * s.to_next_set;
    const floatv upper = AT(global const, floatv, p);
    by_set[i] = upper + s.down * (AT(global const, floatv, p + s.to_next_row) - upper);
  }
  return by_set[0] + s.cooler * (by_set[1] - by_set[0]);
}
