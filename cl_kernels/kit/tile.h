// Work-groups that share a tile of the picture and scratch memory for it.
//
// The host defines LOCAL_SCRATCH. Where a tile does not fit in local memory, each work-group has a
// slice of a global buffer instead, and works through several tiles. A kernel without scratch
// memory needs no such definition.
#include "kit/lanes.h"

#ifndef LOCAL_SCRATCH
#define LOCAL_SCRATCH 1
#endif

#if LOCAL_SCRATCH
#define SCRATCH local
#define SCRATCH_FENCE CLK_LOCAL_MEM_FENCE
#else
#define SCRATCH global
#define SCRATCH_FENCE CLK_GLOBAL_MEM_FENCE
#endif

/// This work-group's `size` floats. Drivers align local memory only as far as the type of the
/// kernel's argument asks, so that must be the widest vector that the kernel keeps there.
INLINE SCRATCH float* own_scratch(SCRATCH void* all, int size) {
  return (SCRATCH float*)all + (LOCAL_SCRATCH ? 0 : get_group_id(0) * size);
}

/// Put one after every SHARE_BLOCKS of a kernel that has any, also where each work-item goes on
/// with its own results alone. PoCL 3.1 miscompiles some kernels that leave those out.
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

/// LANES floats of scratch memory, at any alignment.
INLINE floatv load_scratch(SCRATCH const float* p) {
#if LANES == 1 || CLANG_VECTORS
  return AT(SCRATCH const, floatv, p);
#else
  return WIDE(vload)(0, p);
#endif
}

/// The sum of 16 floats that are aligned like four.
INLINE float sum_of_16(SCRATCH const float* p) {
  SCRATCH const float4* quads = (SCRATCH const float4*)p;
  const float4 sum = (quads[0] + quads[2]) + (quads[1] + quads[3]);
  return (sum.x + sum.z) + (sum.y + sum.w);
}
