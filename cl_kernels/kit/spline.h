// Any smooth function from 0 to 1, as 32 cubic pieces that the host fits (spline.hpp). One costs a
// third of a power, however long its formula is.
#include "kit/shuffles.h"
#include "kit/spline_pieces.h"

INLINE floatv evaluate(global const Spline* spline, floatv t) {
  const floatv position = clampv(t * PIECES, 0, PIECES - 1e-5f);
  const intv piece = CONVERT(int, position);
  const floatv fraction = position - to_float(piece);
  floatv k[4];
  if (PERMUTES && PIECES == 2 * LANES) {
    UNROLLED(n, 4) {
      global const float* row = spline->by_power[n];
      k[n] = permute(AT(global const, floatv, row), AT(global const, floatv, row + LANES), piece);
    }
  } else {
    gather_quads(spline->by_piece, piece, k);
  }
  return k[0] + fraction * (k[1] + fraction * (k[2] + fraction * k[3]));
}
