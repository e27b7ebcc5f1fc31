// Histograms of energy in scratch memory, on a logarithmic scale.
#include "denoise/state.h"
#include "kit/tile.h"

/// The first bucket begins at this energy, in 8-bit codes.
#define LEAST_ENERGY 0.03125f
#define BUCKETS_PER_OCTAVE 6
/// A float's bits are its logarithm, with straight lines between the powers of two.
#define BUCKET_BITS ((1 << 23) / BUCKETS_PER_OCTAVE)

/// The odd length keeps work-items that walk different histograms on different banks of memory.
typedef struct {
  int counts[BUCKETS + 1];
} Histogram;

#if SERIAL
INLINE void count(SCRATCH int* p) { ++*p; }
INLINE void lower(SCRATCH int* p, int v) { *p = MIN(*p, v); }
INLINE void raise(SCRATCH int* p, int v) { *p = MAX(*p, v); }
#else
INLINE void count(SCRATCH int* p) { atomic_inc(p); }
INLINE void lower(SCRATCH int* p, int v) { atomic_min(p, v); }
INLINE void raise(SCRATCH int* p, int v) { atomic_max(p, v); }
#endif

INLINE void enter(SCRATCH Histogram* histogram, float energy) {
  const int bucket = (as_int(MAX(energy, LEAST_ENERGY)) - as_int(LEAST_ENERGY)) / BUCKET_BITS;
  count(&histogram->counts[MIN(bucket, BUCKETS - 1)]);
}

INLINE float count_in(SCRATCH const Histogram* histogram, int bucket) {
  return histogram->counts[bucket];
}

/// The energy that this share of the entries lies below, or 0 if there are none.
INLINE float percentile(SCRATCH const Histogram* histogram, float share) {
  float total = 0;
  for (int i = 0; i < BUCKETS; ++i) total += count_in(histogram, i);
  if (total == 0) return 0;
  float wanted = total * MIN(share, 0.99f);
  int i = 0;
  for (; i < BUCKETS - 1 && count_in(histogram, i) < wanted; ++i) wanted -= count_in(histogram, i);
  const float bucket = i + wanted / MAX(count_in(histogram, i), wanted);
  return as_float(as_int(LEAST_ENERGY) + (int)(bucket * BUCKET_BITS));
}

/// Each bin of brightness borrows this share of its neighbours' entries, and this of all.
#define FROM_NEIGHBOURS 0.12f
#define FROM_ALL 0.01f
/// What one entry counts after that, so that those shares stay whole numbers.
#define POOLED_ENTRY 1024

/// Shares one bucket between the histograms of the bins, which fills the thin ones. The histogram
/// after them gets the sum of all.
INLINE void pool(SCRATCH Histogram* bins, int bucket) {
  float own[BINS], from_darker[BINS], all = 0, carried = 0;
  UNROLLED(bin, BINS) {
    own[bin] = POOLED_ENTRY * count_in(bins + bin, bucket);
    all += own[bin];
    from_darker[bin] = carried;
    carried = FROM_NEIGHBOURS * (carried + own[bin]);
  }
  carried = 0;
  UNROLLED(i, BINS) {
    const int bin = BINS - 1 - i;
    bins[bin].counts[bucket] = own[bin] + from_darker[bin] + carried + FROM_ALL * all;
    carried = FROM_NEIGHBOURS * (carried + own[bin]);
  }
  bins[BINS].counts[bucket] = all;
}
