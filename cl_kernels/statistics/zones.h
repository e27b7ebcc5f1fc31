// How a frame is divided for its statistics. The host includes this too.
//
// A cell is two by two pixels. A zone is a rectangle of cells, and a part is some of its rows.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

/// The results have a list of each of these with a number for each zone, and then the histogram.
enum { RED, GREEN, BLUE, CLIPPED, FOCUS, MOTION, ZONE_LISTS };

enum { ZONE_ITEMS = 128 };

typedef struct {
  int width, height;  // Of the frame.
  int across, down;   // Zones.
  int parts;          // Of each zone.
  int bins;
  int pitch;  // Of the planes that have a level for each cell.
} Zoning;

/// How much cells change from frame to frame without any motion, as a deviation of their levels.
typedef struct {
  float typical;  // Followed slowly, so that motion all over the picture is not taken for noise.
  float present;  // The same, or less if that is much and this frame has less.
  int is_known;
} ChangeNoise;

END_SHARED

#ifndef __cplusplus

/// A cell's level is its luma or green, from 0 to this.
#define TOP_LEVEL 65535.0f

typedef struct {
  int left, right, top, bottom;
} Cells;

INLINE Cells cells_of_zone(Zoning z, int zone) {
  const int x = zone % z.across, y = zone / z.across;
  const int columns = (z.width + 1) / 2, rows = (z.height + 1) / 2;
  return (Cells){x * columns / z.across, (x + 1) * columns / z.across, y * rows / z.down,
                 (y + 1) * rows / z.down};
}

#endif
