// The coefficients of a spline. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum { PIECES = 32 };

typedef struct {
  float4 by_piece[PIECES];
  float by_power[4][PIECES];  // The same, transposed.
} Spline;

END_SHARED
