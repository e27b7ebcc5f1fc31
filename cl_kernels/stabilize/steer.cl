// Moves the virtual camera for one frame, and aims the warp.
//
// It plans the path with the least acceleration that stays near the real camera's: as far as that
// is known, and then as if the camera went on drifting. Each of a motion's four numbers is planned
// by itself. The pull towards the real camera grows steeply with the distance, and known frames
// must stay within the margin. That is solved by an interior-point method, each of whose Newton
// steps is a linear-quadratic regulator.
#include "kit/lanes.h"
#include "kit/warp_view.h"
#include "stabilize/path.h"

/// The pull grows by this factor as the correction goes from nothing to the margin.
#define WALL 60.0f
/// A plan may use this share of the margin, since the four numbers all take from it.
#define SAFE_SHARE 0.85f
#define LIVE_STEPS 5
#define STEPS_WITH_LOOK_AHEAD 12
/// The barrier at the margin begins this strong, and weakens by this factor with each step.
#define FIRST_BARRIER 1e-2f
#define BARRIER_DECAY 0.22f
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

/// What one Newton step needs to know.
typedef struct {
  int frames;
  int bounded;  // How many of them the barrier keeps within the margin.
  float4 margin, barrier;
} Problem;

/// The distance from an offset to the upper side of the margin.
INLINE float4 slack(Problem p, float4 offset) { return MAX(p.margin - offset, 1e-4f * p.margin); }

/// Sets each frame's stiffness and aim, which stand in for its true cost near its present offset.
INLINE void linearise(global Waypoint* plan, Problem p, float stiffness) {
  for (int k = 0; k < p.frames; ++k) {
    const float4 offset = clamp(plan[k].offset, -1.5f * p.margin, 1.5f * p.margin);
    const float4 used = offset / p.margin, wall = WALL * (used * used) * (used * used);
    float4 slope = stiffness * offset * (1 + wall), curvature = stiffness * (1 + 5 * wall);
    if (k < p.bounded) {
      const float4 per_above = 1 / slack(p, offset), per_below = 1 / slack(p, -offset);
      slope += p.barrier * (per_above - per_below);
      curvature += plan[k].push_down * per_above + plan[k].push_up * per_below;
    }
    plan[k].stiffness = curvature, plan[k].aim = offset - slope / curvature;
  }
}

/// Riccati's recursion, from the last frame back. The cost of all that follows a frame is quadratic
/// in its position and velocity, with the factors pp, pv and vv, and p and v.
INLINE void find_feedback(global Waypoint* plan, int frames) {
  float4 pp = 0, pv = 0, vv = 0, p = 0, v = 0;
  for (int k = frames - 1; k >= 0; --k) {
    pp += plan[k].stiffness, p -= plan[k].stiffness * (plan[k].target + plan[k].aim);
    const float4 gp = pp + pv, gv = pv + vv, g = p + v, share = 1 / (1 + gp + gv);
    plan[k].by_position = share * gp, plan[k].by_velocity = share * gv,
    plan[k].by_itself = share * g;
    pp -= share * gp * gp, pv -= share * gp * gv, vv -= share * gv * gv;
    p -= share * gp * g, v -= share * gv * g;
    vv += pp + 2 * pv, pv += pp, v += p;
  }
}

/// Follows the feedback to the next offsets. Returns how much of the way there stays within the
/// margin.
INLINE float4 follow_feedback(global Waypoint* plan, Problem p, float4 velocity) {
  float4 position = 0, overshoot = 1;
  for (int k = 0; k < p.frames; ++k) {
    velocity -= plan[k].by_position * (position + velocity) + plan[k].by_velocity * velocity +
                plan[k].by_itself;
    position += velocity;
    const float4 offset = plan[k].offset,
                 change = (plan[k].next_offset = position - plan[k].target) - offset;
    if (k < p.bounded)
      overshoot =
          MAX(overshoot, 1.1f * MAX(change / slack(p, offset), -change / slack(p, -offset)));
  }
  return 1 / overshoot;
}

INLINE void take_step(global Waypoint* plan, Problem p, float4 share) {
  for (int k = 0; k < p.frames; ++k) {
    const float4 offset = plan[k].offset, change = plan[k].next_offset - offset;
    plan[k].offset = offset + share * change;
    if (k >= p.bounded) continue;
    const float4 down = plan[k].push_down, up = plan[k].push_up;
    plan[k].push_down = MAX((p.barrier + down * change) / slack(p, offset), 0.1f * down);
    plan[k].push_up = MAX((p.barrier - up * change) / slack(p, -offset), 0.1f * up);
  }
}

INLINE float4 best_velocity(global Path* path, Steering s) {
  global Waypoint* plan = path->plan;
  Problem p = {set_targets(path, s), 0, SAFE_SHARE * margins_of(s) + 1e-4f};
  // Without a look-ahead, nothing could be done about the margin in good time.
  if (s.ahead > 0) p.bounded = p.frames - GUESSED_FRAMES;
  p.barrier = FIRST_BARRIER * p.margin * p.margin;
  for (int k = 0; k < p.frames; ++k)
    plan[k].offset = 0, plan[k].push_down = plan[k].push_up = FIRST_BARRIER * p.margin;
  for (int step = 0; step < (s.ahead > 0 ? STEPS_WITH_LOOK_AHEAD : LIVE_STEPS); ++step) {
    p.barrier *= BARRIER_DECAY;
    linearise(plan, p, s.stiffness);
    find_feedback(plan, p.frames);
    take_step(plan, p, follow_feedback(plan, p, path->velocity));
  }
  return plan[0].target + plan[0].offset;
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
