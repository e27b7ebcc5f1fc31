// Work-groups that share a tile of the picture and scratch memory for it.
//
// The host defines LOCAL_SCRATCH. Where a tile does not fit in local memory, each work-group has a
// slice of a global buffer instead, and works through several tiles.
#include "lanes.h"

#if LOCAL_SCRATCH
#define SCRATCH local
#define SCRATCH_FENCE CLK_LOCAL_MEM_FENCE
#else
#define SCRATCH global
#define SCRATCH_FENCE CLK_GLOBAL_MEM_FENCE
#endif

/// This work-group's `size` floats.
INLINE SCRATCH float* own_scratch(SCRATCH floatv* all, int size) {
  return (SCRATCH float*)all + (LOCAL_SCRATCH ? 0 : get_group_id(0) * size);
}

INLINE void sync_tile(void) {
#if !SERIAL
  barrier(SCRATCH_FENCE);
#endif
}

#define FOR_EACH_TILE(i, count) for (int i = get_group_id(0); i < (count); i += get_num_groups(0))

/// The blocks of a rectangle, `step_x` by `step_y` each, shared out over the work-group.
#if SERIAL
#define SHARE_BLOCKS(x, width, step_x, y, height, step_y) \
  for (int y = 0; y < (height); y += (step_y))            \
    for (int x = 0; x < (width); x += (step_x))
#else
#define SHARE_BLOCKS(x, width, step_x, y, height, step_y)                                          \
  for (int across_ = ((width) + (step_x)-1) / (step_x), block_ = get_local_id(0), x, y;            \
       x = (uint)block_ % across_ * (step_x), y = (uint)block_ / across_ * (step_y), y < (height); \
       block_ += get_local_size(0))
#endif

/// Mirrors a square of LANES vectors about its diagonal, by as many perfect shuffles as it has
/// bits.
INLINE void transpose(SCRATCH float* p, int pitch) {
  uintv v[LANES], next[LANES];
  UNROLLED(i, LANES) v[i] = AT(SCRATCH, uintv, p + i * pitch);
  UNROLLED(round, LANES == 16 ? 4 : 2) {
    UNROLLED(i, LANES / 2) {
      next[2 * i] = zip_low(v[i], v[i + LANES / 2]);
      next[2 * i + 1] = zip_high(v[i], v[i + LANES / 2]);
    }
    UNROLLED(i, LANES) v[i] = next[i];
  }
  UNROLLED(i, LANES) AT(SCRATCH, uintv, p + i * pitch) = v[i];
}

// A window on scratch memory, from which each lane picks its own element. With AVX-512 that is one
// permutation of two registers, many times faster than a gather. Elsewhere WINDOW_SIZE is 0, and a
// window has no limit.
#if AVX512
#define WINDOW_SIZE 32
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
