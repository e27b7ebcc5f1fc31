// Splits a frame into layers of luma and chroma, and begins the pyramid of its luma.
//
// If the host defines FAST as 1, the history needs no moving, and is subtracted on the way.
#include "denoise/codes.h"
#include "kit/layer.h"

/// Loads 2 * LANES samples of a row, for the components that have halved rows or for the others.
INLINE Pixels load_row(Frame in, float16 matrix, bool halved, int x, int y, Fit fit) {
  Pixels pixels = {no_colour(), no_colour()};
  UNROLLED(c, COMPONENTS) {
    if (is_halved(in.format, c) != halved) continue;
    const Pair pair = load_pair(in, c, x, nearest_row(in, c, y), fit);
    pixels.even.c[c] = pair.even, pixels.odd.c[c] = pair.odd;
  }
  return (Pixels){to_layers(pixels.even, matrix), to_layers(pixels.odd, matrix)};
}

typedef struct {
  Layer frame, history, difference, halved_difference;
} Component;

/// Stores a row's samples, and adds their differences from the history to `sum`.
INLINE void store_row(const Component* to, bool subtracts, int x, int y, Twins samples,
                      floatv* sum) {
  const bool exists = y < to->frame.height;
  if (exists) store_twins(to->frame, x, y, samples);
  if (!FAST || !subtracts) return;
  const Twins past = load_twins(sample_at(to->history, x, y));
  UNROLLED(i, 2) samples.at[i] -= past.at[i];
  if (exists) store_twins(to->difference, x, y, samples);
  *sum += samples.at[0] + samples.at[1];
}

/// Two rows of the components that have halved columns, or of the others.
INLINE void split_rows(Frame in, float16 matrix, bool halved, int pair_of_rows, bool subtracts,
                       const Component* to, Layer halved_luma) {
  const bool aligned = is_aligned(in);
  FOR_EACH_BLOCK(x, BLOCK, columns(in, halved)) {
    const Fit fit = fit_of(x, columns(in, halved), aligned);
    floatv luma = 0, differences[COMPONENTS] = {0};
    _Pragma("nounroll") for (int y = 2 * pair_of_rows; y < 2 * pair_of_rows + 2; ++y) {
      const Pixels pixels = load_row(in, matrix, halved, x, y, fit);
      luma += pixels.even.c[0] + pixels.odd.c[0];
      UNROLLED(c, COMPONENTS) {
        if (is_halved(in.format, c) != halved) continue;
        const Twins samples = {{pixels.even.c[c], pixels.odd.c[c]}};
        store_row(to + c, subtracts, x, y, samples, differences + c);
      }
    }
    if (!halved) store_samples(halved_luma, x / 2, pair_of_rows, 0.25f * luma);
    UNROLLED(c, COMPONENTS) {
      if (FAST && subtracts && is_halved(in.format, c) == halved)
        store_samples(to[c].halved_difference, x / 2, pair_of_rows, 0.25f * differences[c]);
    }
  }
}

/// The grid has the pairs of luma's rows, and below them those of halved chroma.
SHAPED_KERNEL void denoise_input(READS(Layout) layouts, float16 matrix, int subtracts, INPUT(in),
                                 WRITES(Sample) frames, WRITES(Sample) luma_pyramid,
                                 READS(Sample) histories, WRITES(Sample) differences,
                                 WRITES(Sample) difference_pyramid) {
  const Frame in = FRAME(in, IN_FORMAT);
  Component to[COMPONENTS];
  UNROLLED(c, COMPONENTS) {
    to[c] = (Component){open_layer(frames, layouts, 0, c), open_layer(histories, layouts, 0, c),
                        open_layer(differences, layouts, 0, c),
                        open_layer(difference_pyramid, layouts, 1, c)};
  }
  const Layer halved_luma = open_layer(luma_pyramid, layouts, 1, 0);
  const int pair_of_rows = get_global_id(1), below = pair_of_rows - halved_luma.height;
  if (below < 0) {
    split_rows(in, matrix, false, pair_of_rows, subtracts, to, halved_luma);
  } else if (SUB_X && below < to[COMPONENTS - 1].halved_difference.height) {
    split_rows(in, matrix, true, below, subtracts, to, halved_luma);
  }
}
