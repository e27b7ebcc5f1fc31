// Takes the noise that was found away from the frame.
#include "colour.h"
#include "denoise_layers.h"
#include "paint.h"

/// Shared with denoise.cpp. `to_codes` takes a difference in working units to one in codes, and
/// holds the share of it that is wanted. Where that is 0, no bit changes.
typedef struct {
  float16 to_work, to_codes;
} Mix;

struct Job {
  Image in;
  global const Work* clean;
  constant Mix* mix;
};

INLINE Colour corrected(constant Mix* mix, Colour codes, Colour clean) {
  Colour change = transform(codes, mix->to_work, FACTORS);
  UNROLLED(c, 3) change.c[c] = clean.c[c] - change.c[c];
  change = transform(change, mix->to_codes, FACTORS);
  UNROLLED(c, COMPONENTS) codes.c[c] += change.c[c];
  return codes;
}

INLINE Pixels shade(const Job* job, int x, int y, bool inside) {
  const Image in = job->in;
  Pixels codes = {{{0}}, {{0}}}, clean = codes;
  UNROLLED(c, COMPONENTS) {
    const Layer layer = LAYER(job->clean, (int2)(in.width, in.height), 0, c);
    if (is_halved(in.format, c)) {
      codes.even.c[c] = load(in, c, x / 2, nearest_row(in, c, y >> SUB_Y), inside);
      clean.even.c[c] = load_work(layer, x / 2, y >> SUB_Y);
      continue;
    }
    const Pair given = load_pair(in, c, x, nearest_row(in, c, y), inside);
    const Pair found = split_pair(load_work(layer, x, y), load_work(layer, x + LANES, y));
    codes.even.c[c] = given.even, codes.odd.c[c] = given.odd;
    clean.even.c[c] = found.even, clean.odd.c[c] = found.odd;
  }
  const Pixels pixels = {corrected(job->mix, codes.even, clean.even),
                         corrected(job->mix, codes.odd, clean.odd)};
  return with_alpha_of(pixels, in, x, y, inside);
}

SHAPED_KERNEL void denoise_output(constant Mix* mix, READS(Work) clean, INPUT(in), OUTPUT(out)) {
  const Job job = {IMAGE(in, IN_FORMAT), clean, mix};
  paint(&job, IMAGE(out, OUT_FORMAT), takes_vectors(job.in), true);
}
