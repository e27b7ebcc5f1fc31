// Shuffles on the scratch memory of a tile.
#include "kit/shuffles.h"
#include "kit/tile.h"

/// Mirrors a square of LANES vectors about its diagonal, by as many perfect shuffles as it has
/// bits.
INLINE void transpose(SCRATCH float* p, int pitch) {
  uintv v[LANES], next[LANES];
  UNROLLED(i, LANES) v[i] = AT(SCRATCH, uintv, p + i * pitch);
  UNROLLED(round, (LANES >= 2) + (LANES >= 4) + (LANES >= 8) + (LANES >= 16)) {
    UNROLLED(i, LANES / 2) {
      next[2 * i] = zip_low(v[i], v[i + LANES / 2]);
      next[2 * i + 1] = zip_high(v[i], v[i + LANES / 2]);
    }
    UNROLLED(i, LANES) v[i] = next[i];
  }
  UNROLLED(i, LANES) AT(SCRATCH, uintv, p + i * pitch) = v[i];
}

// A window on scratch memory, from which each lane picks its own element. Where permute() is fast,
// that is two registers. Elsewhere WINDOW_SIZE is 0, and a
// window has no limit.
#if PERMUTES
#define WINDOW_SIZE (2 * LANES)
typedef struct {
  floatv low, high;
} Window;

INLINE Window open_window(SCRATCH const float* p) {
  return (Window){AT(SCRATCH const, floatv, p), AT(SCRATCH const, floatv, p + LANES)};
}
INLINE intv in_window(intv index) { return as_uintv(index) < (uint)WINDOW_SIZE; }
INLINE floatv pick(Window window, intv index) { return permute(window.low, window.high, index); }
#else
#define WINDOW_SIZE 0
typedef SCRATCH const float* Window;

INLINE Window open_window(SCRATCH const float* p) { return p; }
INLINE intv in_window(intv index) { return -1; }
INLINE floatv pick(Window window, intv index) {
  floatv v;
  UNROLLED(i, LANES) LANE(float, v, i) = window[LANE(int, index, i)];
  return v;
}
#endif
