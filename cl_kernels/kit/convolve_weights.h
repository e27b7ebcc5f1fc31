// The weights of a convolution. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

/// It fits the 1 KB of the smallest constant memory.
typedef struct {
  int separable;
  int reach;           // The weights further out than this are zero.
  float centre;        // A separable kernel adds this much of the sample itself.
  float bias[2];       // For luma or RGB, and for chroma.
  float weights[225];  // Rows of WIDTH, or if separable a row, and from 15 on a column.
  int is_blur;         // Whether blur_fixed.h can do it, with these halves of a row and a column.
  int reach_y;
  short halves[2][8];
} Weights;

END_SHARED
