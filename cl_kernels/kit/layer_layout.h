// Where the layers of a picture lie in their buffers. The host and the kernels both include this.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum {
  /// Samples count in these fractions of an 8-bit code.
  UNIT = 128,
  /// Each row has this many samples on either side that repeat its ends.
  PADDING_SAMPLES = 16,
  /// The side of the blocks that have one motion vector each.
  MOTION_BLOCK_BITS = 4,
  MOTION_BLOCK = 1 << MOTION_BLOCK_BITS,
  /// Motion is followed to this fraction of a sample, by an interpolation filter of so many taps.
  MOTION_PHASE_BITS = 4,
  MOTION_PHASES = 1 << MOTION_PHASE_BITS,
  MOTION_TAPS = 6,
  /// On the coarsest grid, motion is searched this many samples each way.
  SEARCH_RADIUS = 7,
};

/// One component on one grid. Grid n is the picture halved n times. All fields count samples.
typedef struct {
  int start, pitch, width, height;
} Layout;

/// Tiles that cover luma on some grid, and then each component of chroma.
typedef struct {
  int width, height;
  int luma_across, luma_tiles;
  int chroma_across, chroma_tiles;  ///< Of one component.
  int count;
} Tiling;

/// The motion vectors of one grid, within the buffer that holds those of all grids.
typedef struct {
  int start, across, down;
} MotionLayout;

END_SHARED
