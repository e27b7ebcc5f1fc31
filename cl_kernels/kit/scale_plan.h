// The tables of the scaler. The host and the kernel both include this.
//
// Positions count the words from the start of the plan, which the tables follow.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

/// Output sample i is made from `taps` input samples, beginning with first[i]. `first` and
/// `weights` are positions. Weights are stored by vector, then tap, then lane.
typedef struct {
  int first, weights, taps;
  int count;      ///< Of output samples. The tables reach further, to the end of a block.
  int by_output;  ///< For long filters: weights are by output, then tap, padded to whole vectors.
} Axis;

typedef struct {
  Axis down, along;
  int scratch;     ///< Where its lines begin.
  int pitch;       ///< Floats in a line.
  int line_count;  ///< Lines for each component.
} Pass;

enum {
  /// Each tap is rounded, and many would add up.
  MOST_FIXED_TAPS = 16,
  FIXED_BAND_ROWS = 8,
};

/// The filter along the rows of a plane, for scale_fixed.h. It counts interleaved samples.
typedef struct {
  int first_sample, samples;  ///< The part of an input row that a line holds.
  int outputs;
  int pairs;    ///< Of taps.
  int windows;  ///< That a quad needs for its pairs of taps: 1 or 2.
  int starts;   ///< The position of each quad's first window in the line.
  int vectors;  ///< The position of each vector's order of bytes, followed by its pairs of weights.
} FixedRow;

typedef struct {
  float16 matrix;
  float4 border;
  int left, top, right, bottom;  ///< The picture within the output.
  int tile_width, tile_height, tiles_across, tile_count, scratch_size;
  Pass passes[4];          ///< Index: 2 * output grid + input grid.
  int fixed_pitch;         ///< The shorts in a line, or 0 if fixed point will not do.
  int weight_point;        ///< Its weights' bits after the point: 15, or 14 if one is above 1.
  FixedRow fixed_rows[2];  ///< For each grid.
} ScalePlan;

END_SHARED
