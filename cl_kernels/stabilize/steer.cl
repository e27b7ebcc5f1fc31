// Moves the virtual camera for one frame, and aims the warp.
//
// It plans the path with the least acceleration that stays near the real camera's: as far as that
// is known, and then as if the camera went on drifting. That is a linear-quadratic regulator,
// solved for each of a motion's four numbers. Where the plan would use up the margin, the pull
// towards the real camera is raised, and it is planned again.
#include "kit/lanes.h"
#include "kit/warp_view.h"
#include "stabilize/path.h"

#define PLANS 4
/// The pull grows by this factor as the correction goes from nothing to the margin.
#define WALL 60.0f
/// Turning and scaling may take these shares of the margin.
#define TURN_SHARE 0.6f
#define SCALE_SHARE 0.25f

/// The factor by which a motion scales and turns.
INLINE float2 factor_of(float4 motion) {
  return exp(motion.z) * (float2)(cos(motion.w), sin(motion.w));
}

/// First `inner`, then `outer`.
INLINE float4 composed(float4 outer, float4 inner) {
  return (float4)(times(factor_of(outer), inner.xy) + outer.xy, outer.zw + inner.zw);
}
INLINE float4 undone(float4 motion) {
  return (float4)(-times(factor_of(-motion), motion.xy), -motion.zw);
}

/// The largest correction of each kind, if the others were nothing.
INLINE float4 margins_of(Steering s) {
  const float2 half_size = s.half_sizes.xy;
  const float shape = MIN(half_size.x, half_size.y) / MAX(half_size.x, half_size.y);
  return (float4)((1 - 1 / s.zoom) * half_size, SCALE_SHARE * log(s.zoom),
                  MIN(TURN_SHARE * (s.zoom - 1) * shape, 0.2f));
}

/// The nearest correction with which the view has no border.
INLINE float4 within_frame(Steering s, float4 correction) {
  const float2 most = margins_of(s).zw, half_size = s.half_sizes.xy;
  correction.zw = clamp(correction.zw, -most, most);
  const float2 factor = fabs(factor_of(correction)) / s.zoom;
  const float2 room = fmax(half_size - factor.x * half_size - factor.y * half_size.yx, 0);
  return (float4)(clamp(correction.xy, -room, room), correction.zw);
}

/// Says where the real camera will be, counted from the last place of the virtual one. Returns for
/// how many frames.
INLINE int set_targets(global Path* path, Steering s) {
  float4 target = -path->correction, drift = 0;
  int k = 0;
  for (; k <= s.ahead; ++k) {
    const Step step = path->steps[(s.shown + k) % KEPT_FRAMES];
    if (k > 0 && step.is_cut.x != 0) break;
    path->plan[k].target = target += step.motion;
    drift = step.drift;
  }
  for (int guess = 0; guess < GUESSED_FRAMES; ++guess) path->plan[k++].target = target += drift;
  return k;
}

/// Riccati's recursion, from the last frame back. The cost of all that follows a frame is quadratic
/// in its position and velocity, with the factors pp, pv and vv, and p and v.
INLINE void find_feedback(global Feedback* plan, int frames) {
  float4 pp = 0, pv = 0, vv = 0, p = 0, v = 0;
  for (int k = frames - 1; k >= 0; --k) {
    pp += plan[k].stiffness, p -= plan[k].stiffness * plan[k].target;
    const float4 gp = pp + pv, gv = pv + vv, g = p + v, share = 1 / (1 + gp + gv);
    plan[k].position = share * gp, plan[k].velocity = share * gv, plan[k].constant_part = share * g;
    pp -= share * gp * gp, pv -= share * gp * gv, vv -= share * gv * gv;
    p -= share * gp * g, v -= share * gv * g;
    vv += pp + 2 * pv, pv += pp, v += p;
  }
}

/// Follows the plan, stiffens it where it strays, and returns its first velocity.
INLINE float4 follow_plan(global Feedback* plan, int frames, float4 velocity, Steering s) {
  const float4 per_margin = 1 / (margins_of(s) + 1e-6f);
  float4 position = 0, first = 0;
  for (int k = 0; k < frames; ++k) {
    velocity -= plan[k].position * (position + velocity) + plan[k].velocity * velocity +
                plan[k].constant_part;
    position += velocity;
    if (k == 0) first = velocity;
    const float4 used = (position - plan[k].target) * per_margin,
                 strain = MIN(used * used, (float4)16);
    // Going only half of the way keeps the plans from swinging.
    plan[k].stiffness = sqrt(plan[k].stiffness * s.stiffness * (1 + WALL * strain * strain));
  }
  return first;
}

INLINE float4 best_velocity(global Path* path, Steering s) {
  const int frames = set_targets(path, s);
  for (int k = 0; k < frames; ++k) path->plan[k].stiffness = s.stiffness;
  float4 velocity = 0;
  for (int round = 0; round < PLANS; ++round) {
    find_feedback(path->plan, frames);
    velocity = follow_plan(path->plan, frames, path->velocity, s);
  }
  return velocity;
}

/// From output pixels to those of the frame, whose centres are at integers.
INLINE void aim(global View* view, Steering s, float4 correction) {
  const float2 factor = factor_of(correction) / s.zoom, pixels = s.half_sizes.zw / s.half_sizes.xy,
               middle = s.half_sizes.zw - 0.5f;
  const float2 right = (float2)(factor.x, factor.y * pixels.y / pixels.x),
               down = (float2)(-factor.y * pixels.x / pixels.y, factor.x);
  const float2 origin = middle + correction.xy * pixels - middle.x * right - middle.y * down;
  global float* h = view->homography;
  h[0] = right.x, h[1] = down.x, h[2] = origin.x;
  h[3] = right.y, h[4] = down.y, h[5] = origin.y;
}

/// One work-item.
SHAPED_KERNEL void steer(Steering s, global Path* path, global View* view) {
  const Step step = path->steps[s.shown % KEPT_FRAMES];
  float4 correction = 0, velocity = 0;
  if (s.shown > 0 && step.is_cut.x == 0) {
    if (s.stiffness > 0) velocity = best_velocity(path, s);
    const float4 wanted = composed(undone(step.motion), composed(path->correction, velocity));
    correction = within_frame(s, wanted);
    velocity += correction - wanted;
  }
  path->correction = correction, path->velocity = velocity;
  aim(view, s, correction);
}
