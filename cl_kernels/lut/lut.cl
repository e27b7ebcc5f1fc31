// Colour look-up tables: a curve for each channel, a cube, or one after the other.
#include "kit/colour.h"
#include "kit/paint.h"
#include "kit/upsample.h"
#include "lut/table.h"

struct Arguments {
  Frame in;
  global const LutHeader* lut;
};

/// The cell that a position falls in, and how far along.
INLINE intv locate(floatv* position, int size) {
  const floatv clamped = clampv(*position, 0, size - 1);
  const intv cell = MIN(CONVERT(int, clamped), (intv)(size - 2));
  *position = clamped - to_float(cell);
  return cell;
}

INLINE Colour apply_curves(global const float4* entries, int size, Colour at) {
  UNROLLED(c, 3) {
    const intv offset = locate(&at.c[c], size) * 16 + 4 * c;
    const floatv low = as_floatv(gather_words((global const uchar*)entries, offset));
    const floatv high = as_floatv(gather_words((global const uchar*)(entries + 1), offset));
    at.c[c] = low + at.c[c] * (high - low);
  }
  return at;
}

INLINE Colour apply_cube(global const float4* entries, int size, Colour at) {
  const int3 step = {1, size, size * size};
  const intv corner =
      locate(&at.c[0], size) + locate(&at.c[1], size) * step.y + locate(&at.c[2], size) * step.z;
  const floatv r = at.c[0], g = at.c[1], b = at.c[2];
  Colour sum = {{0, 0, 0, at.c[ALPHA]}};
  if (TRILINEAR) {
    UNROLLED(i, 8) {
      const floatv weight = (i & 1 ? r : 1 - r) * (i & 2 ? g : 1 - g) * (i & 4 ? b : 1 - b);
      add_entries(sum.c, entries, corner + (i & 1) + (i >> 1 & 1) * step.y + (i >> 2) * step.z,
                  weight);
    }
    return sum;
  }
  // The tetrahedron's edges lead to the far corner along the axes, largest fraction first.
  const floatv most = maxv(maxv(r, g), b), least = minv(minv(r, g), b);
  const floatv middle = r + g + b - most - least;
  const intv far = corner + step.x + step.y + step.z;
  // The steps are chosen as floats because Oclgrind evaluates a choice of the integer 1 as 255.
  const floatv along_r = step.x, along_g = step.y, along_b = step.z;
  const intv first_step = CONVERT(int, r == most ? along_r : g == most ? along_g : along_b);
  const intv last_step = CONVERT(int, b == least ? along_b : r < g ? along_r : along_g);
  add_entries(sum.c, entries, corner, 1 - most);
  add_entries(sum.c, entries, corner + first_step, most - middle);
  add_entries(sum.c, entries, far - last_step, middle - least);
  add_entries(sum.c, entries, far, least);
  return sum;
}

INLINE Colour look_up(global const LutHeader* lut, Colour colour) {
  global const float4* entries = (global const float4*)(lut + 1);
  colour = transform(colour, lut->to_curves, FACTORS);
  if (lut->curve_size > 0) colour = apply_curves(entries, lut->curve_size, colour);
  if (lut->cube_size > 0) {
    colour = transform(colour, lut->to_cube, DIAGONAL_FACTORS);
    colour = apply_cube(entries + lut->curve_size, lut->cube_size, colour);
  }
  // A table may overshoot. In YUV, nothing later would clip that as a display does.
  if (!is_float(OUT_FORMAT) && (lut->curve_size | lut->cube_size) != 0) {
    UNROLLED(c, 3) colour.c[c] = clampv(colour.c[c], 0, 1);
  }
  return transform(colour, lut->to_codes, ALL_FACTORS);
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  const Pixels pixels = load_pixels(args->in, x, y, fit);
  return (Pixels){look_up(args->lut, pixels.even), look_up(args->lut, pixels.odd)};
}

SHAPED_KERNEL void lut(global const LutHeader* restrict table, INPUT(in), OUTPUT(out)) {
  const Arguments args = {FRAME(in, IN_FORMAT), table};
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), !SERIAL);
}
