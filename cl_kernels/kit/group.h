// What the work-items of a group find together: sums, extremes and counts.
#include "kit/shuffles.h"
#include "kit/tile.h"

/// The sums over the lanes of four vectors.
INLINE float4 lane_sums(floatv a, floatv b, floatv c, floatv d) {
  return (float4)(FOLD(PLUS, a), FOLD(PLUS, b), FOLD(PLUS, c), FOLD(PLUS, d));
}

/// All work-items call this together, and each gets the whole result. `room` has a float4 for each.
INLINE float4 fold_group(SCRATCH void* room, float4 own, bool takes_greatest) {
  if (SERIAL) return own;
  SCRATCH float4* all = room;
  all[get_local_id(0)] = own;
  sync_tile();
  float4 folded = all[0];
  TAP_LOOP for (int i = 1; i < get_local_size(0); ++i) {
    folded = takes_greatest ? fmax(folded, all[i]) : folded + all[i];
  }
  sync_tile();
  return folded;
}
INLINE float4 group_sum(SCRATCH void* room, float4 own) { return fold_group(room, own, false); }
INLINE float4 group_max(SCRATCH void* room, float4 own) { return fold_group(room, own, true); }

/// Before one work-item overwrites global memory that the others have read.
INLINE void sync_group(void) {
#if !SERIAL
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif
}

/// For the items 0 to `count` - 1, shared out over the work-group.
#define SHARE(i, count, step) \
  for (int i = get_local_id(0) * (step); i < (count); i += get_local_size(0) * (step))
