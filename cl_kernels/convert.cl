// Format and colour conversion at one size.
#include "colour.h"
#include "paint.h"
#include "upsample.h"

struct Job {
  Image in;
  float16 matrix;
};

INLINE Pixels shade(const Job* job, int x, int y, Fit fit) {
  Pixels pixels = load_pixels(job->in, x, y, fit);
  if (!VERBATIM) return transform_pixels(pixels, job->matrix, FACTORS);
  if (!has(IN_FORMAT, ALPHA)) pixels.even.c[ALPHA] = pixels.odd.c[ALPHA] = decode(IN_FORMAT, ~0u);
  return pixels;
}

SHAPED_KERNEL void convert(float16 matrix, INPUT(in), OUTPUT(out)) {
  const Job job = {IMAGE(in, IN_FORMAT), matrix};
  paint(&job, IMAGE(out, OUT_FORMAT), is_aligned(job.in), true);
}
