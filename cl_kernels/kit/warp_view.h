// What a warp shows. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum {
  /// The output is cut into this many zones each way, which are anti-aliased as each needs.
  VIEW_ZONES = 16,
  MOST_SAMPLES = 16,  ///< Along each side of a pixel.
};

typedef struct {
  float16 matrix;        // From the input's codes to the output's.
  float4 source_border;  // In the input's codes.
  float4 border;         // In the output's, for what lies outside `picture`.
  float4 picture;        // With LETTERBOX: its left, top, right and bottom in the output,
  float4 source;         // and the same of the input's pixel centres that it may show.
  float4 intrinsics;     // fx, fy, cx, cy
  float4 angles;         // These two are those of the host's Sight.
  float homography[9];
  float tilt[9];        // With TILTED: from the distorted ray to the sensor.
  float k[14];          // Distortion, in OpenCV's order.
  float field_of_view;  // The radius or angle past which the model folds back on itself.
  int zone_width, zone_height;
  // With SUPERSAMPLES, for each zone: one less than its samples across, and in the high bits down.
  unsigned char samples[VIEW_ZONES * VIEW_ZONES];
} View;

END_SHARED
