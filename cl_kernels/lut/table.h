// The head of a look-up table. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

/// The entries follow it: the curves' and then the cube's, with red varying fastest. A size of 0
/// leaves that step out.
typedef struct {
  float16 to_curves, to_cube, to_codes;  // The first two give positions in their tables.
  int curve_size, cube_size;
  int padding[14];  // PoCL on Arm aligns a float16 to only 16 bytes, and would leave this out.
} LutHeader;

END_SHARED
