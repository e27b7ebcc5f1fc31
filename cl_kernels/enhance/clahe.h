// What the two kernels of CLAHE share. The host includes this too.
//
// Between the centres of four tiles lies a patch. The table has LEVELS words for each patch, whose
// bytes are what those four tiles make of that level. One fetch thus serves a pixel.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum { LEVELS = 256 };

typedef struct {
  int tiles;  // Each way.
  int tile_width, tile_height;
  int most_in_a_bin;
  float per_count;    // What one pixel adds to a curve. A GPU would not divide exactly.
  float black, span;  // The level of black, and the way from there to white.
} Equalisation;

END_SHARED
