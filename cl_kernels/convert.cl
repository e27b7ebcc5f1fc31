// Format and colour conversion at one size.
#include "colour.h"
#include "paint.h"
#include "upsample.h"

struct Job {
  Image in;
  float16 matrix;
};

INLINE Pixels shade(const Job* job, int x, int y, bool inside) {
  return transform_pixels(load_pixels(job->in, x, y, inside), job->matrix, FACTORS);
}

SHAPED_KERNEL void convert(float16 matrix, INPUT(in), OUTPUT(out)) {
  const Job job = {IMAGE(in, IN_FORMAT), matrix};
  paint(&job, IMAGE(out, OUT_FORMAT), takes_vectors(job.in), true);
}
