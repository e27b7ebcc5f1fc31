// From a picture's cells to its treatment, and to the planes that give each pixel's surroundings.
#include "enhance/lift.h"
#include "enhance/scene.h"
#include "kit/group.h"
#include "kit/maths.h"

/// A gain of 40. More would show nothing but noise.
#define MOST_STOPS 5.3f
#define MOST_STRETCH 1.2f

typedef struct {
  floatv mean, deviation;
  floatv counts;  // 0 past the last cell, and for the black bars of a letterbox.
} Cells;

/// The buffer has room for a last whole vector.
INLINE Cells load_cells(global const float2* cells, int i, int count) {
  global const float* p = (global const float*)(cells + i);
  const floatv low = AT(global const, floatv, p), high = AT(global const, floatv, p + LANES);
  const intv exists = i + LANE_INDEX < count;
  const floatv mean = exists ? EVENS(floatv, low, high) : cells[0].x;
  const floatv square = exists ? ODDS(floatv, low, high) : cells[0].y;
  return (Cells){mean, root(maxv(square - mean * mean, 0)), exists && mean > 3e-4f ? (floatv)1 : 0};
}

/// The stops, up to `most`, with which the sum of the cells' means becomes `wanted`.
INLINE float stops_for(global const float2* cells, int count, float wanted, float most, float share,
                       SCRATCH void* room) {
  float stops = 0;
  for (int halvings = 1; halvings <= 10; ++halvings) {
    const float trial = stops + most / (1 << halvings), gain = exp2(trial);
    floatv sum = 0;
    SHARE(i, count, LANES) {
      const Cells some = load_cells(cells, i, count);
      sum += some.counts * some.mean * lift_gain(gain, share, some.mean);
    }
    if (group_sum(room, FOLD(PLUS, sum)).x < wanted) stops = trial;
  }
  return stops;
}

typedef struct {
  float cells;      // Those that count.
  float mean, key;  // Of luma: the plain mean, and the geometric one.
  float lit;        // A level among the brighter cells.
  float in_shadow;  // The share that lies in deep shadow.
  float variety;    // How far cells lie from the key on average, in stops.
  float darkest, brightest;
} Scene;

INLINE floatv stops_of(Cells some) { return log2v(some.mean + 0.005f); }

INLINE Scene survey(global const float2* cells, int count, SCRATCH void* room) {
  floatv sum = 0, logs = 0, in_shadow = 0, counted = 0, darkest = 1, brightest = 0;
  SHARE(i, count, LANES) {
    const Cells some = load_cells(cells, i, count);
    sum += some.counts * some.mean;
    logs += some.counts * stops_of(some);
    in_shadow += some.counts * saturated(2 - 10 * some.mean);
    counted += some.counts;
    darkest = minv(darkest, some.counts > 0 ? some.mean - some.deviation : 1);
    brightest = maxv(brightest, some.mean + 2 * some.deviation);
  }
  const float4 sums = group_sum(room, lane_sums(sum, logs, in_shadow, counted));
  const float4 means = sums / MAX(sums.w, 1.0f);
  const float4 ends = group_max(room, (float4)(-FOLD(MIN, darkest), FOLD(MAX, brightest), 0, 0));
  floatv squares = 0, distances = 0;
  SHARE(i, count, LANES) {
    const Cells some = load_cells(cells, i, count);
    squares += some.counts * some.mean * some.mean;
    distances += some.counts * absv(stops_of(some) - means.y);
  }
  const float4 more = group_sum(room, lane_sums(squares, distances, 0, 0)) / MAX(sums.w, 1.0f);
  return (Scene){sums.w,  means.x, exp2(means.y),     sqrt(more.x),
                 means.z, more.y,  means.w * -ends.x, ends.y};
}

/// One work-group runs it.
SHAPED_KERNEL void judge_scene(global const float2* cells, int count, int is_first,
                               global Treatment* treatment, SCRATCH float4* room) {
  const Scene scene = survey(cells, count, room);
  // A dark scene has a low key, and a backlit one has much of its area in deep shadow.
  const float darkness =
      MAX(1 - smoothstep(0.12f, 0.24f, scene.key), smoothstep(0.22f, 0.5f, scene.in_shadow));
  // What is lit already is to stay much as it is, and an empty night sky has nothing to show.
  const float is_lit = smoothstep(0.14f, 0.28f, scene.lit), share = mix(1.0f, 0.22f, is_lit);
  const float goal = mix(0.22f, 0.5f, smoothstep(0.05f, 0.25f, scene.variety));
  const float wanted = scene.mean + darkness * MAX(goal - scene.mean, 0.12f);
  const float stops =
      stops_for(cells, count, wanted * scene.cells, MOST_STOPS - is_lit, share, room);
  if (get_local_id(0) != 0) return;

  // Haze leaves no shadows. Its veil is taken down to where those of a clear scene lie.
  const float pivot = clamp(scene.brightest, 0.01f, 1.0f);
  const float veil = smoothstep(0.15f, 0.28f, scene.darkest) * (scene.darkest - 0.08f);
  const Treatment now = {darkness > 0 ? stops : 0, share, MIN(veil / (pivot - veil), MOST_STRETCH),
                         pivot};
  const Treatment last = is_first ? now : *treatment;
  // When a light comes on, the old gain would burn the picture out. So a large step is taken at
  // once.
  const float rate = mix(0.06f, 1.0f, smoothstep(0.5f, 1.5f, fabs(now.stops - last.stops)));
  *treatment = (Treatment){mix(last.stops, now.stops, rate), mix(last.share, now.share, rate),
                           mix(last.stretch, now.stretch, rate), mix(last.pivot, now.pivot, rate)};
}

/// He's guided filter. Around each cell, a factor and an offset take a pixel's luma to that of its
/// surroundings: to their mean where they have only detail, and to itself at an edge. A gain that
/// follows this keeps the detail's contrast, and draws no halo around the edge.
SHAPED_KERNEL void fit_bases(global const float2* restrict cells, int2 count, int radius,
                             global const Treatment* treatment, global float2* restrict bases) {
  const int y = get_global_id(1);
  if (y >= count.y) return;
  // The variance that parts detail from edges. It is less in a dark picture.
  const float detail = 0.003f * exp2(-treatment->stops * treatment->share);
  FOR_EACH_BLOCK(x, 1, count.x) {
    float2 sum = 0;
    for (int v = y - radius; v <= y + radius; ++v) {
      global const float2* line = cells + clampi(v, 0, count.y - 1) * count.x;
      TAP_LOOP for (int u = x - radius; u <= x + radius; ++u) sum +=
          line[clampi(u, 0, count.x - 1)];
    }
    const float2 mean = sum / ((2 * radius + 1) * (2 * radius + 1));
    const float variance = MAX(mean.y - mean.x * mean.x, 0.0f);
    const float factor = variance / (variance + detail);
    bases[y * count.x + x] = (float2)(factor, (1 - factor) * mean.x);
  }
}
