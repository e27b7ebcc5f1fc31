// What method=auto knows about a picture. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum {
  /// The picture is measured in square cells of this side, which no block of pixels exceeds.
  CELL = 32,
  SCENE_ITEMS = 64,
};

/// What is done to the whole picture. It changes smoothly from frame to frame.
typedef struct {
  float stops;    // The steepness of the curve that lifts shadows,
  float share;    // and how much of that curve is used.
  float stretch;  // Against haze: the gain in contrast, less 1,
  float pivot;    // and the luma that it leaves in place.
} Treatment;

END_SHARED
