// What the kernels of gaussian.cl need to know. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

typedef struct {
  int step;          // Input rows from one coarse row to the next.
  int rows_above;    // Coarse rows that lie above the frame.
  int reach_along;   // Pixels to either side of the filter along rows.
  int reach_down;    // Rows to either side of each of the two filters down columns.
  int margin;        // Floats before a coarse row's first sample, and after its last vector.
  int pitch;         // Floats from one coarse row to the next.
  int first_row[4];  // Of each plane of colour among the coarse rows, and then their number.
  float gain;        // Of the blurred picture,
  float centre;      // and of the input, which is added to it.
  float bias[2];     // For luma or RGB, and for chroma.
} GaussianPlan;

END_SHARED
