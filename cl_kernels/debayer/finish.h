// What follows demosaicing. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

typedef struct {
  float16 correction;  // From the balanced colours of the sensor to linear RGB.
  float16 to_codes;    // From RGB to the output's codes.
  int corrects;        // Whether `correction` is to be applied.
} Finish;

END_SHARED
