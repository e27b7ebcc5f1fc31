// Median filters, as networks of minima and maxima that share their work between rows.
#include "kit/plane_filter.h"

DEFINE_NEIGHBOURS(neighbours, Run, SAMPLE)

INLINE Run lesser(Run a, Run b) { return MIN(a, b); }
INLINE Run greater(Run a, Run b) { return MAX(a, b); }
INLINE Run middle(Run a, Run b, Run c) { return greater(lesser(a, b), lesser(greater(a, b), c)); }

INLINE void order(Run* v, int low, int high) {
  const Run least = lesser(v[low], v[high]);
  v[high] = greater(v[low], v[high]);
  v[low] = least;
}

/// Maps the bits of floats to integers in the same order, and back.
INLINE Run flip_floats(Run v, bool back) {
  if (!is_float(FORMAT)) return v;
  const SAMPLE sign = (SAMPLE)1 << (SAMPLE_BITS - 1);
  const Run negative = (back ? ~v : v) >> (SAMPLE)(SAMPLE_BITS - 1);
  return v ^ (-negative | sign);
}

/// Each sample with its neighbours in row y, from left to right.
INLINE void load_row(PlanePair plane, int x, int y, Run* v) {
  Run span[MOST_SPAN_RUNS];
  load_span(plane, x, y, span);
  UNROLLED(i, 2 * REACH + 1) v[i] = flip_floats(neighbours(plane, span, i - REACH), false);
}

INLINE void store_median(PlanePair plane, int x, int y, Run v) {
  store_run(plane, x, y, flip_floats(v, true));
}

#if defined(CROSS)

INLINE void filter_block(Arguments* args, PlanePair plane, int x, int y) {
  Run v[BLOCK_ROWS + 2][3];
  UNROLLED(r, BLOCK_ROWS + 2) load_row(plane, x, y + r - 1, v[r]);
  UNROLLED(r, BLOCK_ROWS) {
    // Of the four arms, neither the least nor the greatest can be the median.
    const Run up = v[r][1], down = v[r + 2][1], left = v[r + 1][0], right = v[r + 1][2];
    const Run a = greater(lesser(up, down), lesser(left, right));
    const Run b = lesser(greater(up, down), greater(left, right));
    store_median(plane, x, y + r, middle(a, b, v[r + 1][1]));
  }
}

#elif REACH == 1

INLINE void filter_block(Arguments* args, PlanePair plane, int x, int y) {
  Run v[BLOCK_ROWS + 2][3];
  UNROLLED(r, BLOCK_ROWS + 2) {
    load_row(plane, x, y + r - 1, v[r]);
    order(v[r], 0, 1), order(v[r], 1, 2), order(v[r], 0, 1);
  }
  UNROLLED(r, BLOCK_ROWS) {
    // Two output rows have two input rows in common, which go first so that they are shared.
    const Run *a = v[r | 1], *b = v[(r | 1) + 1], *c = v[r % 2 ? r + 2 : r];
    const Run low = greater(greater(a[0], b[0]), c[0]);
    const Run high = lesser(lesser(a[2], b[2]), c[2]);
    store_median(plane, x, y + r, middle(low, middle(a[1], b[1], c[1]), high));
  }
}

#else

INLINE void load_sorted(PlanePair plane, int x, int y, Run* v) {
  load_row(plane, x, y, v);
  order(v, 0, 1), order(v, 3, 4), order(v, 2, 4), order(v, 2, 3), order(v, 1, 4);
  order(v, 0, 3), order(v, 0, 2), order(v, 1, 3), order(v, 1, 2);
}

/// Batcher's merge of two sorted fives, whose elements lie `step` apart.
INLINE void merge_fives(const Run* a, const Run* b, int step, Run* v) {
  UNROLLED(i, 5) v[i] = a[i * step], v[i + 5] = b[i * step];
  order(v, 0, 5), order(v, 4, 9), order(v, 4, 5), order(v, 2, 7), order(v, 2, 4), order(v, 5, 7);
  order(v, 1, 6), order(v, 3, 8), order(v, 3, 6);
  order(v, 1, 2), order(v, 3, 4), order(v, 5, 6), order(v, 7, 8);
}

/// Ranks 7 to 12 of two sorted tens. Whatever five more samples are, the median is no other.
INLINE void middle_six(const Run* a, const Run* b, Run* six) {
  Run evens[10], odds[10];
  merge_fives(a, b, 2, evens);
  merge_fives(a + 1, b + 1, 2, odds);
  UNROLLED(i, 3) {
    six[2 * i] = lesser(odds[i + 3], evens[i + 4]);
    six[2 * i + 1] = greater(odds[i + 3], evens[i + 4]);
  }
}

INLINE Run median_of_eleven(const Run* six, const Run* five) {
  Run median = six[5];
  UNROLLED(i, 5) median = lesser(median, greater(six[4 - i], five[i]));
  return median;
}

INLINE void filter_block(Arguments* args, PlanePair plane, int x, int y) {
  Run v[BLOCK_ROWS + 4][5];
  Run tens[BLOCK_ROWS / 2 + 1][10];
  REPEATED(r, 4, load_sorted(plane, x, y + r - 2, v[r]));
  merge_fives(v[1], v[2], 1, tens[0]);
  REPEATED(pair, BLOCK_ROWS / 2, {
    const int r = 2 * pair;
    load_sorted(plane, x, y + r + 2, v[r + 4]);
    merge_fives(v[r + 3], v[r + 4], 1, tens[pair + 1]);
    Run six[6];
    middle_six(tens[pair], tens[pair + 1], six);
    store_median(plane, x, y + r, median_of_eleven(six, v[r]));
    load_sorted(plane, x, y + r + 3, v[r + 5]);
    store_median(plane, x, y + r + 1, median_of_eleven(six, v[r + 5]));
  });
}

#endif

SHAPED_KERNEL void median(INPUT(in), OUTPUT(out)) {
  filter_planes(0, FRAME(in, FORMAT), FRAME(out, FORMAT), REACH);
}
