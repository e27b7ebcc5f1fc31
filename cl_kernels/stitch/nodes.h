// The coarse grid on which the stitcher weighs and compares its cameras. The host includes this
// too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum {
  MOST_CAMERAS = 16,
  /// A strip is this many pixels of one row of cells. It holds whole blocks on any device.
  STRIP_WIDTH = 32,
  /// Multi-band blending has this many bands below the finest.
  BANDS = 4,
};

/// What a camera does in a strip.
enum { ABSENT, ALONE, MIXES };

/// Node (i, j) lies on the output's pixel (i << bits, j << bits). Buffers with a value for each
/// node and camera hold one camera after another.
typedef struct {
  int bits, across, down;
  int cameras;
} Grid;

/// Where a camera is compared with the others at a node.
typedef struct {
  float4 place;  // Its x and y in the input, and then whether it is compared there at all.
  float4 steps;  // How far those move for a cell to the right, and for one down.
} Probe;

typedef struct {
  float4 gains[MOST_CAMERAS];   // For R', G' and B'.
  float4 stops[MOST_CAMERAS];   // Their logarithms, smoothed over time,
  float4 wanted[MOST_CAMERAS];  // and those that this frame alone asks for.
  // For each pair: by how many stops the second is brighter, and the nodes that say so.
  float4 ratios[MOST_CAMERAS * (MOST_CAMERAS - 1) / 2];
} Exposure;

/// One camera at one node, blurred for one band.
typedef struct {
  float4
      difference;  // In R'G'B', times the share of the surroundings that has one, and that share.
  float4 weight;   // The camera's, in its first element.
} Band;

END_SHARED
