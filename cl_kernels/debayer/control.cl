// The automatic controls: black level, white balance and exposure, and what follows from the
// light's temperature. One work-group runs it, on the samples of meter.cl.
#include "debayer/controls.h"
#include "kit/group.h"
#include "kit/maths.h"

/// Each frame moves a control by this share of the way.
#define RATE 0.1f
/// A sample with less than this in any channel has the colour of noise, and one with a peak above
/// this has lost its colour.
#define DARKEST_COLOUR 0.002f
#define CLIPPING 0.93f

typedef struct {
  global const float* samples;
  SCRATCH void* room;
  float black;
} Scene;

#define FOR_EACH_SAMPLE(i) SHARE(i, METER_SAMPLES, LANES)

INLINE floatv plane_at(Scene scene, int plane, int i) {
  return AT(global const, floatv, scene.samples + plane * METER_SAMPLES + i);
}
/// A channel above black, with the lens's shading undone.
INLINE floatv light_at(Scene scene, int c, int i) {
  return (plane_at(scene, METER_LEVEL + c, i) - scene.black) *
         plane_at(scene, METER_SHADING + c, i);
}
INLINE floatv squared(floatv v) { return v * v; }
INLINE float3 weighted_mean(Scene scene, const floatv* sums) {
  const float4 all = group_sum(scene.room, lane_sums(sums[0], sums[1], sums[2], sums[3]));
  return all.xyz / MAX(all.w, 1e-20f);
}
INLINE float least_of(float3 v) { return MIN(MIN(v.x, v.y), v.z); }
INLINE float most_of(float3 v) { return MAX(MAX(v.x, v.y), v.z); }

// Black level

INLINE floatv total_at(Scene scene, int i) {
  return plane_at(scene, METER_LEVEL, i) + plane_at(scene, METER_LEVEL + 1, i) +
         plane_at(scene, METER_LEVEL + 2, i);
}

/// The darkest samples are the black level, which is the same in every channel, and some stray
/// light, which has the scene's colour. So the channels' differences tell how much is stray.
INLINE float estimate_black(Scene scene) {
  floatv lowest = FLT_MAX, all[4] = {0}, dark[4] = {0};
  FOR_EACH_SAMPLE(i) {
    lowest = minv(lowest, total_at(scene, i));
    UNROLLED(c, 3) all[c] += plane_at(scene, METER_LEVEL + c, i);
    all[3] += 1;
  }
  const float least = -group_max(scene.room, -FOLD(MIN, lowest)).x;
  const float3 mean = weighted_mean(scene, all);
  const float per_reach = 1 / (0.08f * MAX(mean.x + mean.y + mean.z - least, 0.0f) + 1e-5f);
  FOR_EACH_SAMPLE(i) {
    const floatv weight = squared(maxv(1 - (total_at(scene, i) - least) * per_reach, 0));
    UNROLLED(c, 3) dark[c] += weight * plane_at(scene, METER_LEVEL + c, i);
    dark[3] += weight;
  }
  const float3 darkest = weighted_mean(scene, dark), colour = fmax(mean - darkest, 0.0f);
  const float low = least_of(darkest), spread = most_of(darkest) - low;
  // The weakest channel over the strongest. A flat scene does not show it, and gets a usual one.
  const float ratio =
      MIN((least_of(colour) + 0.55f * spread) / (most_of(colour) + spread + 1e-9f), 0.75f);
  return MAX(low - spread * ratio / (1 - ratio), 0.0f);
}

INLINE float next_black(Scene scene, float last, bool is_first) {
  // No sensor's black is higher than this, so such a scene has nothing black in it.
  const float highest = 0.075f, black = estimate_black(scene);
  if (black > highest) return last;
  // A scene without shadows makes it seem too high, and nothing makes it seem too low.
  return last + (is_first ? 1 : black < last ? RATE : RATE / 50) * (black - last);
}

// White balance

/// From 0 to 1.
INLINE floatv likelihood(Lights lights, floatv coolness, floatv greenness) {
  const floatv along = coolness - lights.coolness;
  const floatv across = greenness - lights.greenness - lights.greenness_slope * along;
  const floatv distance = squared(across * (1 / lights.greenness_spread)) +
                          squared(squared(along * (1 / lights.coolness_spread)));
  // Without an infrared filter, light is about grey too, or a little pink.
  const floatv from_grey = 45 * (squared(coolness) + squared(greenness + 0.08f));
  return reciprocal(squared(1 + distance)) + lights.balanced * reciprocal(squared(1 + from_grey));
}

INLINE floatv has_colour(Scene scene, int i) {
  const floatv least =
      minv(minv(light_at(scene, 0, i), light_at(scene, 1, i)), light_at(scene, 2, i));
  return least > DARKEST_COLOUR && plane_at(scene, METER_PEAK, i) < CLIPPING ? (floatv)1 : 0;
}

/// For each channel, a level among the scene's brighter ones.
INLINE float3 bright_levels(Scene scene) {
  floatv sums[4] = {0};
  FOR_EACH_SAMPLE(i) {
    const floatv counts = has_colour(scene, i);
    UNROLLED(c, 3) sums[c] += counts * squared(squared(light_at(scene, c, i)));
    sums[3] += counts;
  }
  return sqrt(sqrt(weighted_mean(scene, sums)));
}

/// How the samples stand to a guess at the light.
typedef struct {
  float2 centre;    // Their coolness and greenness, where those near the guess count most.
  float near;       // The share of the scene that has about its colour.
  float agreement;  // The share of the weight that has just its colour.
} Vote;

/// White and grey show the light's colour. They are bright in every channel, which no strong colour
/// is, however much of the scene it covers. Samples count by that, and by whether light could have
/// their colour. With a `focus` of 0, the guess is ignored.
INLINE Vote vote(Scene scene, Lights lights, float3 per_bright, float2 guess, float focus) {
  floatv sums[4] = {0}, near = 0, coloured = 0, agreeing = 0, all = 0;
  FOR_EACH_SAMPLE(i) {
    floatv logs[3], whiteness = 3;
    UNROLLED(c, 3) {
      const floatv level = maxv(light_at(scene, c, i), DARKEST_COLOUR);
      logs[c] = M_LN2_F * log2v(level);
      whiteness = minv(whiteness, level * LANE(float, per_bright, c));
    }
    const floatv coolness = 0.5f * (logs[2] - logs[0]);
    const floatv greenness = logs[1] - 0.5f * (logs[0] + logs[2]);
    const floatv distance = focus * (squared(coolness - guess.x) + squared(greenness - guess.y));
    const floatv counts = has_colour(scene, i), nearness = squared(reciprocal(1 + distance));
    const floatv weight = counts * likelihood(lights, coolness, greenness) * squared(whiteness);
    sums[0] += nearness * weight * coolness, sums[1] += nearness * weight * greenness;
    sums[3] += nearness * weight;
    near += counts * nearness, coloured += counts;
    agreeing += weight * squared(reciprocal(1 + 16 * distance)), all += weight;
  }
  const float4 shares = group_sum(scene.room, lane_sums(near, coloured, agreeing, all));
  return (Vote){weighted_mean(scene, sums).xy, shares.x / MAX(shares.y, 1.0f),
                shares.z / MAX(shares.w, 1e-20f)};
}

/// The light's coolness and greenness, and from 0 to 1 whether light can have that colour at all.
INLINE float3 estimate_light(Scene scene, Lights lights, float2 daylight) {
  const float3 bright = bright_levels(scene), per_bright = 1 / fmax(bright, DARKEST_COLOUR);
  // Each pass closes in on the commonest colour among the samples that count.
  Vote last = {daylight};
  for (int pass = 0; pass < 4; ++pass)
    last = vote(scene, lights, per_bright, last.centre, pass == 0 ? 0 : 25);
  const float possible =
      smoothstep(0.004f, 0.012f, likelihood(lights, last.centre.x, last.centre.y).s0);
  // Without any grey, as in a close view of flowers, the result is only a mean of other colours.
  const float has_grey =
      MAX(smoothstep(0.07f, 0.16f, last.near), smoothstep(0.08f, 0.2f, last.agreement));
  return (float3)(mix(daylight, last.centre, 0.3f + 0.7f * has_grey), bright.y > 0 ? possible : 0);
}

/// The gains that make such light white. The least is 1, so that what has clipped stays white.
INLINE float4 balance_for(float coolness, float greenness) {
  const float3 gains = exp((float3)(greenness + coolness, 0, greenness - coolness));
  return (float4)(fmin(gains / least_of(gains), 8.0f), 1);
}

INLINE float4 next_balance(Scene scene, Lights lights, float4 last, bool is_first) {
  const float cooler = 0.5f * lights.coolness_spread;
  const float2 daylight = {lights.coolness + cooler,
                           lights.greenness + lights.greenness_slope * cooler};
  if (is_first) last = balance_for(daylight.x, daylight.y);
  const float3 light = estimate_light(scene, lights, daylight);
  return last + (is_first ? 1 : RATE) * light.z * (balance_for(light.x, light.y) - last);
}

// Exposure

/// The mean luminance, and a level among the brighter ones of each sample's strongest channel.
INLINE float2 measure_brightness(Scene scene, float4 balance) {
  floatv sums[4] = {0};
  FOR_EACH_SAMPLE(i) {
    floatv rgb[3];
    UNROLLED(c, 3) rgb[c] = clampv(light_at(scene, c, i) * LANE(float, balance, c), 0, 1);
    sums[0] += 0.25f * (rgb[0] + rgb[2]) + 0.5f * rgb[1];
    sums[1] += squared(squared(maxv(maxv(rgb[0], rgb[1]), rgb[2])));
    sums[3] += 1;
  }
  const float3 means = weighted_mean(scene, sums);
  return (float2)(means.x, sqrt(sqrt(means.y)));
}

/// The stops that bring the mean to mid grey, as far as the bright parts allow. Fewer than none
/// would turn what has clipped grey, and more than three would mostly show noise.
INLINE float stops_for(float2 brightness) {
  const float2 gains = (float2)(0.18f, 0.6f) / fmax(brightness, 1e-6f);
  const float has_light = smoothstep(DARKEST_COLOUR, 3 * DARKEST_COLOUR, brightness.x);
  return has_light * log2(clamp(MIN(gains.x, gains.y), 1.0f, 8.0f));
}

// Temperature

/// An index, whose fraction says how far `value` lies towards the next step.
INLINE float place_among(global const Steps* steps, float value) {
  float place = 0;
  for (int i = 1; i < steps->count; ++i) {
    const float width = MAX(steps->at[i] - steps->at[i - 1], 1e-6f);
    place += clamp((value - steps->at[i - 1]) / width, 0.0f, 1.0f);
  }
  return place;
}
#define INTERPOLATE(table, place) \
  mix(table[(int)(place)], table[(int)ceil(place)], (place)-floor(place))

INLINE void follow_temperature(global const Automation* automation, global Controls* controls) {
  const float4 balance = controls->balance;
  controls->red_gain = balance.x / balance.y, controls->blue_gain = balance.z / balance.y;
  float place = place_among(&automation->coolnesses, 0.5f * log(balance.x / balance.z));
  const float temperature = controls->temperature = INTERPOLATE(automation->temperatures, place);
  controls->shading_set = place_among(&automation->shading_temperatures, temperature);
  if (automation->matrix_temperatures.count == 0) return;
  place = place_among(&automation->matrix_temperatures, temperature);
  controls->correction = INTERPOLATE(automation->matrices, place);
}

/// `controls` become those that are `given`, but for what is automatic.
SHAPED_KERNEL void control(global const Automation* automation, global const Controls* given,
                           global const float* samples, global ControlHistory* history,
                           global Controls* controls, SCRATCH float4* room) {
  ControlHistory now = *history;
  const bool is_first = !now.has_seen_light;
  Scene scene = {samples, room, 0};
  if (automation->finds_black) scene.black = now.black = next_black(scene, now.black, is_first);
  float4 balance = given->balance;
  if (automation->finds_balance) {
    // Earlier frames may all have had gains of their own.
    balance = now.balance =
        next_balance(scene, automation->lights, now.balance, is_first || now.balance.w == 0);
  }
  const float2 brightness = measure_brightness(scene, balance);
  if (automation->finds_exposure)
    now.stops += (is_first ? 1 : RATE) * (stops_for(brightness) - now.stops);
  // Many cameras begin with black frames.
  now.has_seen_light |= brightness.x > 2 * DARKEST_COLOUR;
  sync_group();
  if (get_local_id(0) != 0) return;

  *history = now;
  *controls = *given;
  controls->black += scene.black / given->scale;
  controls->scale /= 1 - scene.black;
  controls->balance = balance;
  if (automation->finds_exposure) controls->stops += now.stops;
  controls->exposure = exp2(controls->stops);
  follow_temperature(automation, controls);
}
