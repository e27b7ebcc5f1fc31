// Takes the noise that was found away from the frame.
//
// The host defines FACTORS (see colour.h), UNDOES_CLIPPING and FIELD.
#include "denoise/codes.h"
#include "denoise/noise.h"
#include "kit/paint.h"

enum { BOTH_FIELDS, TOP_FIELD, BOTTOM_FIELD };

/// `to_codes` takes a difference between layers to one in codes, and holds the share of it that is
/// wanted. Where that is 0, no bit changes.
typedef struct {
  float16 to_layers, to_codes;
} Matrices;

/// A level at which luma's noise may have been clipped. `reach` is negative for an upper one.
typedef struct {
  float level, reach, per_reach;
} Clip;

struct Arguments {
  Frame in;
  Layer clean[COMPONENTS];
  Layer other_field[COMPONENTS];
  float per_line_energy[COMPONENTS];
  Clip clips[2];
  constant Matrices* matrices;
};

// Clipped Gaussian noise lifts the mean of what lies near the clip. The lift is 0.4 sigma at the
// clip itself, and a cubic that ends at a mean of 2.1 sigma follows the rest to within 0.03 sigma.
#define MOST_LIFT 0.4f
#define LIFT_ENDS 2.1f
/// Noise at the clip itself has lost two thirds of its variance.
#define MOST_UNCLIPPED 3

INLINE Clip clip_at(float level, int inwards, float variance) {
  const float reach = inwards * UNIT * sqrt(MAX(variance, 1e-6f));
  return (Clip){level * UNIT, reach, 1 / reach};
}

INLINE floatv without_lift(floatv luma, const Clip* clips) {
  const floatv above = (luma - clips[0].level) * clips[0].per_reach;
  const floatv below = (luma - clips[1].level) * clips[1].per_reach;
  const floatv sigmas = maxv(minv(above, below), 0);
  const floatv left = maxv(LIFT_ENDS - sigmas, 0);
  const float span = LIFT_ENDS - MOST_LIFT;
  const floatv lift = minv(MOST_LIFT / (span * span * span) * left * (left * left), sigmas);
  return luma - lift * (above < below ? (floatv)clips[0].reach : clips[1].reach);
}

INLINE Colour corrected(const Arguments* args, Colour codes, Colour clean) {
  if (UNDOES_CLIPPING) clean.c[0] = without_lift(clean.c[0], args->clips);
  Colour change = to_layers(codes, args->matrices->to_layers);
  UNROLLED(c, 3) change.c[c] = clean.c[c] - change.c[c];
  change = transform(change, args->matrices->to_codes, FACTORS);
  UNROLLED(c, COMPONENTS) codes.c[c] += change.c[c];
  return codes;
}

/// Each field keeps a little coarse noise of its own, which would show as faint lines. Where a
/// sample is that close to the rows above and below it, both fields meet halfway.
INLINE floatv without_lines(const Arguments* args, int c, floatv own, floatv above, floatv below) {
  if (FIELD == BOTH_FIELDS) return own;
  const floatv line = own - 0.5f * (above + below);
  const floatv energy = minv(line * line * args->per_line_energy[c], 1e4f);
  return own - 0.5f * line * reciprocal(1 + energy * energy);
}

/// Halved chroma goes into the even pixels.
INLINE void load_component(const Arguments* args, int c, int x, int y, Fit fit, Pixels* codes,
                           Pixels* clean) {
  const Frame in = args->in;
  const Layer other = args->other_field[c];
  const int row = y >> subsampling(c).y, above = row - (FIELD == TOP_FIELD);
  if (is_halved(in.format, c)) {
    codes->even.c[c] = load(in, c, x / 2, nearest_row(in, c, row), fit);
    clean->even.c[c] =
        without_lines(args, c, load_at(args->clean[c], x / 2, row), load_at(other, x / 2, above),
                      load_at(other, x / 2, above + 1));
    return;
  }
  const Pair given = load_pair(in, c, x, nearest_row(in, c, y), fit);
  Twins found = load_twins(sample_at(args->clean[c], x, y));
  UNROLLED(i, 2) {
    found.at[i] = without_lines(args, c, found.at[i], load_twins(sample_at(other, x, above)).at[i],
                                load_twins(sample_at(other, x, above + 1)).at[i]);
  }
  codes->even.c[c] = given.even, codes->odd.c[c] = given.odd;
  clean->even.c[c] = found.at[0], clean->odd.c[c] = found.at[1];
}

INLINE Pixels shade(const Arguments* args, int x, int y, Fit fit) {
  Pixels codes = {no_colour(), no_colour()}, clean = codes;
  REPEATED(c, COMPONENTS, load_component(args, c, x, y, fit, &codes, &clean));
  const Pixels pixels = {corrected(args, codes.even, clean.even),
                         corrected(args, codes.odd, clean.odd)};
  return with_alpha_of(pixels, args->in, x, y, fit);
}

/// `gains` are the squares of the strengths of luma and chroma.
SHAPED_KERNEL void denoise_output(constant Matrices* matrices, READS(Tuning) tuning,
                                  READS(Noise) noise, float2 gains, READS(Layout) layouts,
                                  READS(Sample) luma, READS(Sample) chroma,
                                  READS(Layout) other_layouts, READS(Sample) other_luma,
                                  READS(Sample) other_chroma, INPUT(in), OUTPUT(out)) {
  Arguments args = {FRAME(in, IN_FORMAT)};
  UNROLLED(c, COMPONENTS) {
    args.clean[c] = open_layer(c > 0 ? chroma : luma, layouts, 0, c);
    args.other_field[c] = open_layer(c > 0 ? other_chroma : other_luma, other_layouts, 0, c);
    const float line = tuning->line_height * UNIT * noise[c].sigma;
    args.per_line_energy[c] = 1 / (line * line * (c > 0 ? gains.y : gains.x));
  }
  // A low strength or max-sigma also holds this back.
  const float most = MIN(gains.x, 1.0f) * MOST_UNCLIPPED * noise->sigma * noise->sigma;
  args.clips[0] = clip_at(noise->floor, 1, MIN(noise->clipped[0], most));
  args.clips[1] = clip_at(noise->ceiling, -1, MIN(noise->clipped[1], most));
  args.matrices = matrices;
  paint(&args, FRAME(out, OUT_FORMAT), is_aligned(args.in), true);
}
