// Resampling through a projection, a homography and a lens model. The host's Warper sets it up.
//
// Coordinates have pixel centres at integers. Each sample of the output is traced to its place in
// the input, so halved chroma is resampled once, on its own grid.
#include "kit/colour.h"
#include "kit/maths.h"
#include "kit/warp_view.h"

enum { RECTILINEAR, CYLINDRICAL, EQUIRECTANGULAR };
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
  floatv ahead = 1;
  if (PROJECTION != RECTILINEAR) {
    const floatv longitude = view->angles.x * u + view->angles.z;
    v = view->angles.y * v + view->angles.w;
    const float radius = PROJECTION == CYLINDRICAL ? 1 : sine(v + M_PI_2_F).s0;
    if (PROJECTION == EQUIRECTANGULAR) v = sine(v).s0;
    u = radius * sine(longitude);
    ahead = radius * sine(longitude + M_PI_2_F);
  }
  const floatv x = h[0] * u + (h[1] * v + h[2] * ahead);
  const floatv y = h[3] * u + (h[4] * v + h[5] * ahead);
  const floatv z = h[6] * u + (h[7] * v + h[8] * ahead);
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
  const float4 limits = LETTERBOX || SHARP_EDGES ? view->source : (float4)(-far, -far, far, far);
  if (SHARP_EDGES) {
    // The last chroma of an odd size lies right on the frame's side.
    const float4 sides = limits + (float4)(-0.51f, -0.51f, 0.51f, 0.51f);
    spot.seen &= spot.x >= sides.x & spot.x <= sides.z & spot.y >= sides.y & spot.y <= sides.w;
  }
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

/// How many samples across and down make each pixel of the block at (x, y).
INLINE int2 samples_at(constant View* view, int x, int y) {
  const int both = view->samples[y / view->zone_height * VIEW_ZONES + x / view->zone_width];
  return (int2)(both % MOST_SAMPLES, both / MOST_SAMPLES) + 1;
}

/// Tracing through a lens is slow on a CPU. So there a work-item has a band of TRACED_ROWS rows,
/// traces four of them, and follows a cubic through those where the way is smooth.
typedef struct {
  floatv x[3][4], y[3][4];  // For each part of a block, the factors of Newton's form.
  Spot spots[3];            // In a band of one row, its places themselves.
  int top;
  bool is_smooth;
} Course;

/// Tracing is also one long chain of operations, so a CPU plots several blocks before it samples
/// any.
#define BATCH (SERIAL ? 4 : 1)

/// The largest third difference, in pixels, at which the cubic is trusted.
#define ROUGHEST 0.05f
#define KNOT_ROWS ((TRACED_ROWS - 1) / 3.0f)

INLINE bool has_chroma_row(int y) { return OUT_FORMAT.sub_x && (y % 2 == 0 || !OUT_FORMAT.sub_y); }
INLINE float row_of(int y, int part) { return y + (part == 2 ? OUT_SITE_Y : 0); }

INLINE void to_differences(floatv* v) {
  UNROLLED(order, 3)
    UNROLLED(k, 3)
      if (3 - k > order) v[3 - k] -= v[2 - k];
}

INLINE void plot_course(constant View* view, int x, int top, Course* course) {
  course->top = top, course->is_smooth = false;
  if (TRACED_ROWS == 1) {
    UNROLLED(part, 3)
      if (part < 2 || has_chroma_row(top))
        course->spots[part] = trace(view, columns_of(x, part), row_of(top, part));
    return;
  }
  intv is_rough = 0;
  _Pragma("nounroll") for (int part = 0; part < 2 + OUT_FORMAT.sub_x; ++part) {
    UNROLLED(k, 4) {
      const Spot spot = trace(view, columns_of(x, part), row_of(top, part) + k * KNOT_ROWS);
      course->x[part][k] = spot.x, course->y[part][k] = spot.y;
      is_rough |= ~spot.seen;
    }
    to_differences(course->x[part]), to_differences(course->y[part]);
    is_rough |= maxv(absv(course->x[part][3]), absv(course->y[part][3])) > ROUGHEST;
  }
  course->is_smooth = !any_lane(is_rough);
}

INLINE Spot on_course(const Course* course, int y, int part) {
  const float t = (y - course->top) * (1 / KNOT_ROWS), second = t * (t - 1) * 0.5f,
              third = second * (t - 2) * (1 / 3.0f);
  const floatv *across = course->x[part], *down = course->y[part];
  return (Spot){across[0] + t * across[1] + second * across[2] + third * across[3],
                down[0] + t * down[1] + second * down[2] + third * down[3], -1};
}

/// The mean colour over the area of each sample of a part of a block: see columns_of().
INLINE Colour mean_colour(constant View* view, SOURCE_PARAMETER, const Course* course, int x, int y,
                          int part, int2 count) {
  const bool chroma = part == 2, is_single = count.x * count.y == 1;
  const float2 area = chroma ? (float2)(2, 1 + OUT_FORMAT.sub_y) : (float2)(1, 1);
  const float2 step = area / (float2)(count.x, count.y), first = 0.5f * (step - area);
  Colour sums = no_colour();
  floatv weights = 0;
  _Pragma("nounroll") for (int k = 0; k < count.x * count.y; ++k) {
    const floatv u = columns_of(x, part) + (first.x + k % count.x * step.x);
    const float v = row_of(y, part) + (first.y + k / count.x * step.y);
    Spot spot;
    if (TRACED_ROWS == 1 && !SUPERSAMPLES) {
      spot = course->spots[part];
    } else if (TRACED_ROWS > 1 && is_single && course->is_smooth) {
      spot = on_course(course, y, part);
    } else {
      spot = trace(view, u, v);
    }
    const Colour colour = colour_at(view, source, spot, u, v, chroma);
    if (is_single) return colour;
    const floatv weight = WEIGHS_ALPHA && !chroma ? alpha_weight(IN_FORMAT, colour.c[ALPHA]) : 1;
    UNROLLED(c, 4) sums.c[c] += c == ALPHA ? colour.c[c] : weight * colour.c[c];
    weights += weight;
  }
  const float share = 1.0f / (count.x * count.y);
  const floatv gain = WEIGHS_ALPHA && !chroma ? quotient(1, maxv(weights, 1e-9f)) : share;
  UNROLLED(c, 4) sums.c[c] *= c == ALPHA ? share : gain;
  return sums;
}

/// A block of row y. Halved chroma, if the row has any, is in the even pixels.
INLINE Pixels traced_block(constant View* view, SOURCE_PARAMETER, const Course* course, int x,
                           int y) {
  const int2 count = SUPERSAMPLES ? samples_at(view, x, y) : 1;
  Colour halves[2];
  REPEATED(part, 2, halves[part] = mean_colour(view, source, course, x, y, part, count));
  Pixels pixels = join_halves(halves[0], halves[1]);
  if (!has_chroma_row(y)) return pixels;
  const Colour chroma = mean_colour(view, source, course, x, y, 2, count);
  pixels.even.c[1] = chroma.c[1];
  pixels.even.c[2] = chroma.c[2];
  return pixels;
}
