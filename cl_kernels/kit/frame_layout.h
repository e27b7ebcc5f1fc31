// Where a frame's planes lie in their buffers. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

typedef struct {
  unsigned int offsets[4], strides[4];  // In bytes.
  unsigned short width, height, chroma_width, chroma_height;
} FrameLayout;

END_SHARED
