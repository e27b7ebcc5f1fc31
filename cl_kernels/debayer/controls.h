// What one frame is developed with, and what decides that. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum {
  /// The meter takes this many samples of a frame each way,
  METER_SIDE = 64,
  METER_SAMPLES = METER_SIDE * METER_SIDE,
  /// and one work-group of up to so many items weighs them.
  CONTROL_ITEMS = 64,
  MOST_TEMPERATURES = 32,
};

/// The planes of the meter's buffer. Each colour has three: red, green and blue.
enum { METER_LEVEL = 0, METER_SHADING = 3, METER_PEAK = 6, METER_PLANES };

/// Lists of four go by site: red, the green in red's rows, the other green, and blue.
typedef struct {
  float16 correction;  // From the balanced colours of the sensor to linear RGB.
  float4 black;        // In codes.
  float4 scale;        // From codes above black to values where the sensor clips at 1.
  float4 balance;      // The gains of red, green and blue, and the level that all are held to.
  float exposure;      // A gain after `correction`.
  float shading_set;   // A fraction mixes two of the shading tables.
  // What can be read back.
  float red_gain, blue_gain, temperature;
  float stops;  // The exposure.
} Controls;

/// The colours that light is likely to have. With r and b the natural logarithms of red and blue
/// over green, its coolness is (b - r) / 2 and its greenness is -(r + b) / 2.
typedef struct {
  float coolness, coolness_spread;
  float greenness, greenness_spread;
  float greenness_slope;  // Against coolness.
  float balanced;         // How likely the camera is to have balanced the mosaic already.
} Lights;

/// Rising numbers, each of which has an entry in some table.
typedef struct {
  int count;
  float at[MOST_TEMPERATURES];
} Steps;

typedef struct {
  float16 matrices[MOST_TEMPERATURES];
  Steps matrix_temperatures;  // With none, the given matrix stays.
  Steps shading_temperatures;
  Steps coolnesses;  // Of light at these temperatures:
  float temperatures[MOST_TEMPERATURES];
  Lights lights;
  int finds_black, finds_balance, finds_exposure;
} Automation;

/// What the automatic controls have come to.
typedef struct {
  float4 balance;
  float black;  // As a share of the range.
  float stops;
  int has_seen_light;
} ControlHistory;

END_SHARED
