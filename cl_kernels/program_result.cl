// Brings what a user's kernel made, planes or an image, back into the frame's format.
#include "colour.h"
#include "paint.h"
#include "upsample.h"

struct Job {
  Image in;
  Image made;
};

/// The user's kernel has no say in alpha if `made` has none, or with LUMA_ONLY in chroma.
INLINE Pixels shade(const Job* job, int x, int y, Fit fit) {
  const Pixels original = load_pixels(job->in, x, y, fit);
  Pixels pixels = transform_pixels(load_pixels(job->made, x, y, fit), MATRIX, FACTORS);
  UNROLLED(c, 4) {
    if (c == ALPHA ? has(job->made.format, ALPHA) : !(LUMA_ONLY && is_chroma(c))) continue;
    pixels.even.c[c] = original.even.c[c];
    pixels.odd.c[c] = original.odd.c[c];
  }
  return pixels;
}

SHAPED_KERNEL void program_result(INPUT(in), INPUT(made), OUTPUT(out)) {
  const Job job = {IMAGE(in, IN_FORMAT), IMAGE(made, MADE_FORMAT)};
  paint(&job, IMAGE(out, OUT_FORMAT), is_aligned(job.in) && is_aligned(job.made), false);
}
