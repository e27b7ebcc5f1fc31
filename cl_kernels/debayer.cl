// From a Bayer mosaic to a finished picture. With GUIDED, debayer_green.cl has run before.
#include "colour.h"
#include "maths.h"
#include "mosaic.h"
#include "paint.h"

enum { NO_TRANSFER, SRGB, BT709 };

/// Shared with debayer.cpp.
typedef struct {
  float16 correction, to_codes;
  int corrects;
} Finish;

struct Job {
  Mosaic mosaic;
  Image green;
  constant Finish* finish;
};

/// What a sample's neighbours say about the colours that it lacks.
typedef struct {
  floatv green;     // At a red or blue sample,
  floatv diagonal;  // and the colour of its diagonal neighbours.
  floatv sideways;  // At a green sample, the colour of its row,
  floatv upright;   // and that of its column.
} Estimates;

INLINE floatv sideways(const Around* r, int i, int by) { return r[2].at[i - by] + r[2].at[i + by]; }
INLINE floatv upright(const Around* r, int i, int by) { return r[2 - by].at[i] + r[2 + by].at[i]; }
INLINE floatv diagonal(const Around* r, int i) {
  return upright(r, i - 1, 1) + upright(r, i + 1, 1);
}

/// Malvar, He and Cutler's gradient-corrected filters.
INLINE Estimates gradient_corrected(const Around* m, int i) {
  const floatv own = m[2].at[i];
  const floatv far_x = sideways(m, i, 2), far_y = upright(m, i, 2);
  const floatv shared = 0.625f * own - 0.125f * diagonal(m, i);
  return (Estimates){
      0.5f * own + 0.25f * (sideways(m, i, 1) + upright(m, i, 1)) - 0.125f * (far_x + far_y),
      0.75f * own + 0.25f * diagonal(m, i) - 0.1875f * (far_x + far_y),
      shared + 0.5f * sideways(m, i, 1) - 0.125f * far_x + 0.0625f * far_y,
      shared + 0.5f * upright(m, i, 1) - 0.125f * far_y + 0.0625f * far_x};
}

/// The neighbours' mean colour, with green's detail as far as that is to be trusted.
INLINE floatv with_detail(floatv colour, floatv green_there, floatv green_here) {
  const floatv doubt = colour < green_there ? (floatv)0.7f : 0.3f;
  return colour + (1 - doubt * saturation(colour, green_there)) * (green_here - green_there);
}

INLINE Estimates guided(const Around* m, const Around* g, int i) {
  const floatv green = g[2].at[i];
  return (Estimates){green, with_detail(0.25f * diagonal(m, i), 0.25f * diagonal(g, i), green),
                     with_detail(0.5f * sideways(m, i, 1), 0.5f * sideways(g, i, 1), green),
                     with_detail(0.5f * upright(m, i, 1), 0.5f * upright(g, i, 1), green)};
}

INLINE floatv encode_transfer(floatv v) {
  if (TRANSFER == SRGB) return v <= 0.0031308f ? 12.92f * v : 1.055f * power(v, 1 / 2.4f) - 0.055f;
  if (TRANSFER == BT709) return v < 0.018f ? 4.5f * v : 1.099f * power(v, 0.45f) - 0.099f;
  return v;
}

INLINE Colour finished(const Job* job, const Around* m, const Around* g, int i, int y) {
  const Estimates e = GUIDED ? guided(m, g, i) : gradient_corrected(m, i);
  const bool green = begins_green(y) == (i == EVEN);
  const floatv own = m[2].at[i];
  const floatv row_colour = green ? e.sideways : own;
  const floatv other = green ? e.upright : e.diagonal;
  Colour colour = {{is_red_row(y) ? row_colour : other, green ? own : e.green,
                    is_red_row(y) ? other : row_colour, 1}};
  if (job->finish->corrects) colour = transform(colour, job->finish->correction, ALL_FACTORS);
  UNROLLED(c, 3) colour.c[c] = encode_transfer(clampv(colour.c[c], 0, 1));
  return transform(colour, job->finish->to_codes, FACTORS);
}

INLINE Pixels shade(const Job* job, int x, int y, bool inside) {
  Around m[5], g[5];
  UNROLLED(r, 5) {
    m[r] = load_mosaic(job->mosaic, x, y + r - 2, inside);
    if (!GUIDED) continue;
    g[r] = load_around(job->green, 0, x, y + r - 2, inside);
    UNROLLED(i, 6) g[r].at[i] = g[r].at[i] * (1 / GREEN_SCALE) - GREEN_ZERO / GREEN_SCALE;
  }
  return (Pixels){finished(job, m, g, EVEN, y), finished(job, m, g, ODD, y)};
}

SHAPED_KERNEL void debayer(float2 levels, constant float4* balance, constant Finish* finish,
                           INPUT(in), INPUT(green), OUTPUT(out)) {
  const Job job = {open_mosaic(IMAGE(in, IN_FORMAT), levels, *balance), IMAGE(green, GREEN_FORMAT),
                   finish};
  paint(&job, IMAGE(out, OUT_FORMAT), takes_vectors(job.mosaic.raw), true);
}
