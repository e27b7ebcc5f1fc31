// The 3x3 Sobel gradient of luma, as a grey picture.
#include "around.h"
#include "grey.h"
#include "paint.h"

enum { MAGNITUDE, X, Y };

struct Job {
  Image in;
  float4 luma;  // The weights of R, G and B, and a gain that makes the result 1 for white.
  float4 levels;
};

INLINE Around load_luma(const Job* job, int x, int y, Fit fit) {
  Around sum = load_around(job->in, 0, x, y, fit);
  if (HAS_CHROMA || job->in.format.colours == 1) return sum;
  const Around green = load_around(job->in, 1, x, y, fit);
  const Around blue = load_around(job->in, 2, x, y, fit);
  UNROLLED(i, 6) {
    sum.at[i] = job->luma.x * sum.at[i] + job->luma.y * green.at[i] + job->luma.z * blue.at[i];
  }
  return sum;
}

INLINE floatv brightness(Gradient g, float gain) {
  const floatv size =
      RESULT == MAGNITUDE ? root(g.x * g.x + g.y * g.y) : absv(RESULT == X ? g.x : g.y);
  return minv(gain * size, 1);
}

INLINE Pixels shade(const Job* job, int x, int y, Fit fit) {
  const Around up = load_luma(job, x, y - 1, fit);
  const Around middle = load_luma(job, x, y, fit);
  const Around down = load_luma(job, x, y + 1, fit);
  const Pair result = {brightness(sobel_at(up, middle, down, EVEN), job->luma.w),
                       brightness(sobel_at(up, middle, down, ODD), job->luma.w)};
  return grey_pixels(result, job->levels, job->in, x, y, fit);
}

SHAPED_KERNEL void sobel(float4 luma, float4 levels, INPUT(in), OUTPUT(out)) {
  const Job job = {IMAGE(in, IN_FORMAT), luma, levels};
  paint(&job, IMAGE(out, OUT_FORMAT), is_aligned(job.in), true);
}
