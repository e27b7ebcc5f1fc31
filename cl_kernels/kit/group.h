// What the work-items of a group find together: sums, extremes and counts.
#include "kit/shuffles.h"
#include "kit/tile.h"

/// The sums over the lanes of four vectors.
INLINE float4 lane_sums(floatv a, floatv b, floatv c, floatv d) {
  return (float4)(FOLD(PLUS, a), FOLD(PLUS, b), FOLD(PLUS, c), FOLD(PLUS, d));
}

/// Every `step`th of the values from `first` to `end`.
INLINE float4 fold_some(SCRATCH const float4* all, int first, int end, int step,
                        bool takes_greatest) {
  float4 folded = all[first];
  TAP_LOOP for (int i = first + step; i < end; i += step) {
    folded = takes_greatest ? fmax(folded, all[i]) : folded + all[i];
  }
  return folded;
}

/// All work-items call this together, and each gets the whole result. `room` has a float4 for each.
INLINE float4 fold_group(SCRATCH void* room, float4 own, bool takes_greatest) {
  if (SERIAL) return own;
  SCRATCH float4* all = room;
  const int item = get_local_id(0), items = get_local_size(0), leaders = MIN(items, 8);
  all[item] = own;
  sync_tile();
  if (item < leaders) all[item] = fold_some(all, item, items, leaders, takes_greatest);
  sync_tile();
  const float4 folded = fold_some(all, 0, leaders, 1, takes_greatest);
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
