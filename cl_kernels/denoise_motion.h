// One motion vector for each block of luma: the frame at p looks like the history at p + vector.
#include "denoise_state.h"

#define MOTION_WIDTH 64
#define MOTION_HEIGHT 32

INLINE int2 motion_blocks(int2 size) {
  return (size + (int2)(MOTION_WIDTH, MOTION_HEIGHT) - 1) / (int2)(MOTION_WIDTH, MOTION_HEIGHT);
}

/// The vector at a sample of luma or chroma, in that plane's samples.
INLINE float2 motion_at(global const float2* vectors, int2 size, bool chroma, int x, int y) {
  const int2 spacing = chroma ? (int2)(1 << SUB_X, 1 << SUB_Y) : 1;
  const int block =
      y * spacing.y / MOTION_HEIGHT * motion_blocks(size).x + x * spacing.x / MOTION_WIDTH;
  return vectors[block] / (float2)(spacing.x, spacing.y);
}

INLINE int2 floor2(float2 v) { return (int2)((int)(v.x + 1024), (int)(v.y + 1024)) - 1024; }
