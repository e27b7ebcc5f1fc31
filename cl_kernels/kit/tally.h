// Counting values into a histogram in scratch memory.
#include "kit/group.h"
#include "kit/tally_shape.h"

/// A tally has TALLY_COPIES rows of `bins` + 1 counters. The last bin takes what is not to count.
INLINE void clear_tally(SCRATCH int* tally, int bins) {
  SHARE(i, TALLY_COPIES * (bins + 1), 1) tally[i] = 0;
  sync_tile();
}

/// Neighbours are often equal, and an increment must wait for the last one of the same counter. So
/// the lanes take turns at the copies.
INLINE void add_to_tally(SCRATCH int* tally, int bins, intv bin) {
  bin += (LANE_INDEX + (int)get_local_id(0) * LANES) % TALLY_COPIES * (bins + 1);
#if SERIAL
  // A CPU reads the lanes back from memory, in pairs, faster than it takes them out of a register.
  volatile intv stored = bin;
  ulong pairs[LANES / 2];
  UNROLLED(i, LANES / 2) pairs[i] = ((volatile private ulong*)&stored)[i];
  UNROLLED(i, LANES / 2) ++tally[(uint)pairs[i]], ++tally[pairs[i] >> 32];
#else
  UNROLLED(i, LANES) atomic_inc(tally + LANE(int, bin, i));
#endif
}

/// After a sync_tile().
INLINE int tally_count(SCRATCH const int* tally, int bins, int bin) {
  int count = 0;
  UNROLLED(copy, TALLY_COPIES) count += tally[copy * (bins + 1) + bin];
  return count;
}
