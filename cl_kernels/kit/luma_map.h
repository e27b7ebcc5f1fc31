// How a frame's codes relate to brightness. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

typedef struct {
  float4 weights;  // Of three components, and an offset. They give luma from 0 (black) to 1.
  float4 black;    // The codes of black,
  float4 step;     // and the way from there to white.
} LumaMap;

END_SHARED
