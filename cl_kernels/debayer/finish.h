// What follows the colour matrix. The host includes this too.
#pragma once
#include "kit/shared.h"
#include "kit/spline_pieces.h"

BEGIN_SHARED

typedef struct {
  float16 to_codes;  // From RGB to the output's codes.
  Spline tone;       // Of the square root of linear light.
  int corrects;      // Whether the matrix and the exposure are to be applied.
  int rolls_off;     // Whether what the exposure lifts past white is to be kept.
} Finish;

END_SHARED
