// What the stabiliser remembers. The host includes this too.
//
// A motion is a similarity, as four numbers that add up while they are small: a shift in x and y,
// the logarithm of a scale, and an angle. Places count samples of the small picture on which motion
// is measured, from its middle.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum {
  MOST_LOOK_AHEAD = 120,
  KEPT_FRAMES = 128,
  /// The camera's path is guessed this many frames beyond what is known.
  GUESSED_FRAMES = 48,
  /// How many guesses at a frame's motion compete, and the work-items that fit it.
  HYPOTHESES = 64,
};

typedef struct {
  float4 motion;  // From this frame's places to those of the frame before.
  float4 drift;   // The smoothed motion, which a deliberate pan makes.
  float4 is_cut;  // Not zero if the frame has nothing to do with the one before.
} Step;

/// One frame of the virtual camera's plan.
typedef struct {
  float4 target;  // Where the real camera is,
  float4 offset;  // and how far from there the virtual one is so far planned to be.
  // How hard the margin's two sides push back on it.
  float4 push_down, push_up;
  // The next plan pulls it with this stiffness towards this offset, and gives it that one.
  float4 stiffness, aim, next_offset;
  // The best change of velocity is minus the sum of these, times the position and the velocity
  // that it would otherwise have, and 1.
  float4 by_position, by_velocity, by_itself;
} Waypoint;

typedef struct {
  Step steps[KEPT_FRAMES];  // A ring, by the frame's number.
  float4 correction;        // From the virtual camera's places to those of the frame last shown.
  float4 velocity;          // The virtual camera's last motion.
  Waypoint plan[MOST_LOOK_AHEAD + 1 + GUESSED_FRAMES];
} Path;

typedef struct {
  float4 half_sizes;  // Half the width and height of the small picture, and then of the frame.
  float zoom;
  float stiffness;  // Towards the real camera, while the margin is unused. 0 locks the view.
  int shown;        // The number of the frame to be shown,
  int ahead;        // and how many later ones are known.
} Steering;

#ifndef __cplusplus
/// The product of two complex numbers, which turns and scales the one by the other.
INLINE float2 times(float2 a, float2 b) {
  return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
#endif

END_SHARED
