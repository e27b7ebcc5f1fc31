// Resampling through a homography and a lens model.
//
// Coordinates have pixel centres at integers. Each sample of the output is traced to its place in
// the input, so halved chroma is resampled once, on its own grid.
#include "kit/colour.h"
#include "kit/maths.h"
#include "kit/warp_view.h"

enum { NO_LENS, PINHOLE, FISHEYE };
enum { NEAREST, LINEAR, CUBIC, SAMPLER };
enum { CLAMP, CLAMP_TO_EDGE, REPEAT, MIRRORED_REPEAT };

typedef struct {
  floatv x, y;
  intv seen;
} Spot;

INLINE Spot through_pinhole(constant View* view, floatv x, floatv y, floatv z) {
  constant float* k = view->k;
  const floatv scale = quotient(1, z);
  x *= scale;
  y *= scale;
  const floatv r2 = x * x + y * y;
  const floatv radial = quotient(1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4])),
                                 1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
  return (Spot){x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + r2 * k[9]),
                y * radial + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y) + r2 * (k[10] + r2 * k[11]),
                z > 0 & r2 <= view->field_of_view * view->field_of_view};
}

INLINE Spot through_fisheye(constant View* view, floatv x, floatv y, floatv z) {
  constant float* k = view->k;
  const floatv r = maxv(root(x * x + y * y), 1e-20f);
  const floatv theta = angle(r, z);
  const floatv t2 = theta * theta;
  const floatv scale =
      quotient(theta * (1 + t2 * (k[0] + t2 * (k[1] + t2 * (k[2] + t2 * k[3])))), r);
  return (Spot){x * scale, y * scale, theta <= view->field_of_view};
}

INLINE Spot on_tilted_sensor(constant float* t, Spot spot) {
  const floatv z = t[6] * spot.x + t[7] * spot.y + t[8];
  return (Spot){quotient(t[0] * spot.x + t[1] * spot.y + t[2], z),
                quotient(t[3] * spot.x + t[4] * spot.y + t[5], z), spot.seen & z > 0};
}

INLINE Spot trace(constant View* view, floatv u, float v) {
  constant float* h = view->homography;
  const floatv x = h[0] * u + (h[1] * v + h[2]);
  const floatv y = h[3] * u + (h[4] * v + h[5]);
  const floatv z = h[6] * u + (h[7] * v + h[8]);
  Spot spot = {quotient(x, z), quotient(y, z), z != 0};
  // An affine map must hit whole pixels exactly.
  if (h[6] == 0 && h[7] == 0) spot = (Spot){x * (1 / h[8]), y * (1 / h[8]), -1};
  if (LENS != NO_LENS) {
    spot = LENS == PINHOLE ? through_pinhole(view, x, y, z) : through_fisheye(view, x, y, z);
    if (TILTED) spot = on_tilted_sensor(view->tilt, spot);
    spot.x = spot.x * view->intrinsics.x + view->intrinsics.z;
    spot.y = spot.y * view->intrinsics.y + view->intrinsics.w;
  }
  const float far = 0x1p22f;
  const float4 limits = LETTERBOX ? view->source : (float4)(-far, -far, far, far);
  return (Spot){clampv(spot.x, limits.x, limits.z), clampv(spot.y, limits.y, limits.w), spot.seen};
}

#ifdef USES_IMAGE
#include "kit/warp_image.h"
#else
#include "kit/warp_buffer.h"
#endif

/// The output's colour at columns u of row v, which were traced to `spot`.
INLINE Colour colour_at(constant View* view, SOURCE_PARAMETER, Spot spot, floatv u, float v,
                        bool chroma) {
  const float4 unseen = view->source_border;
  Colour colour = sample_source(source, spot, unseen, LETTERBOX ? 3 : chroma ? 2 : 1);
  UNROLLED(c, 4) colour.c[c] = spot.seen != 0 ? colour.c[c] : LANE(float, unseen, c);
  if (!LETTERBOX) return colour;
  colour = transform(colour, view->matrix, FACTORS);
  const float right = v >= view->picture.y && v < view->picture.w ? view->picture.z : -1;
  const intv in_picture = u >= view->picture.x & u < right;
  const float4 border = view->border;
  UNROLLED(c, 4) colour.c[c] = in_picture ? colour.c[c] : LANE(float, border, c);
  return colour;
}

/// The columns of a block's left half, its right half and its chroma.
INLINE floatv columns_of(int x, int part) {
  return part < 2 ? to_float(x + part * LANES + LANE_INDEX)
                  : to_float(x + 2 * LANE_INDEX) + OUT_SITE_X;
}

/// Tracing is one long chain of operations, so a CPU traces several blocks before it samples any.
#define BATCH (SERIAL ? 4 : 1)

SHAPED_KERNEL void warp(constant View* view, SOURCE_ARGUMENTS, OUTPUT(out)) {
  const Frame out = FRAME(out, OUT_FORMAT);
  const int y = get_global_id(1);
  if (y >= out.height) return;
  const bool aligned = is_aligned(out);
  const bool even_row = y % 2 == 0;
  const bool with_chroma = out.format.sub_x && (even_row || !out.format.sub_y);
  FOR_EACH_BLOCK(start, BATCH * BLOCK, out.width) {
    Spot spots[3][BATCH];
    UNROLLED(part, 3)
      UNROLLED(b, BATCH) {
        if (part == 2 && !with_chroma) continue;
        spots[part][b] =
            trace(view, columns_of(start + b * BLOCK, part), part < 2 ? y : y + OUT_SITE_Y);
      }
    _Pragma("nounroll") for (int b = 0; b < BATCH && start + b * BLOCK < out.width; ++b) {
      const int x = start + b * BLOCK;
      Colour halves[2];
      REPEATED(
          part, 2,
          halves[part] = colour_at(view, SOURCE, spots[part][b], columns_of(x, part), y, false));
      Pixels pixels = join_halves(halves[0], halves[1]);
      if (with_chroma) {
        const Colour chroma =
            colour_at(view, SOURCE, spots[2][b], columns_of(x, 2), y + OUT_SITE_Y, true);
        pixels.even.c[1] = chroma.c[1];
        pixels.even.c[2] = chroma.c[2];
      }
      store_pixels(out, x, y, even_row, pixels, fit_of(x, out.width, aligned));
    }
  }
}
