// Where the layers of a picture lie in their buffers. The host and the kernels both include this.
#ifdef __cplusplus
#pragma once
namespace clcam {
#endif

enum {
  /// Samples count in these fractions of an 8-bit code.
  UNIT = 128,
  /// Each row has this many samples on either side that repeat its ends.
  PADDING_SAMPLES = 16,
  /// The side of the blocks that have one motion vector each.
  MOTION_BLOCK = 16,
  /// Motion is followed to this fraction of a sample, by an interpolation filter of so many taps.
  MOTION_PHASES = 16,
  MOTION_TAPS = 6,
  /// On the coarsest grid, motion is searched this many samples each way.
  SEARCH_RADIUS = 8,
};

/// One component on one grid. Grid n is the picture halved n times. All fields count samples.
typedef struct {
  int start, pitch, width, height;
} Layout;

/// The motion vectors of one grid, within the buffer that holds those of all grids.
typedef struct {
  int start, across, down;
} MotionLayout;

#ifdef __cplusplus
}  // namespace clcam
#endif
