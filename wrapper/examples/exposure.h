/* An exposure loop on the results of the statistics handler, for a camera that gives finished
 * pictures. The tests run it against a simulated sensor. */
#ifndef EXPOSURE_H
#define EXPOSURE_H

#include <clcam.h>

enum {
  ZONES = 16 * 12,
  /* A sensor takes a new exposure this many frames late. */
  SENSOR_DELAY = 2
};

struct exposure {
  double value, least, most; /* In the camera's units, which are proportional to time. */
  int frames_to_skip;
};

/* By how much the exposure should grow, for the frame of this request. */
static inline clcam_status exposure_error(const clcam_request* request, int step, double* factor) {
  double green[ZONES];
  double clipped[ZONES];
  size_t count = 0;
  clcam_status status = clcam_request_get_numbers(request, step, "green", green, ZONES, &count);
  if (status == CLCAM_OK)
    status = clcam_request_get_numbers(request, step, "clipped", clipped, ZONES, &count);
  if (status != CLCAM_OK) return status;
  /* Light is about the square of a picture's value. What has clipped is brighter than it shows. */
  double light = 1e-4;
  for (int i = 0; i < ZONES; ++i)
    light += (green[i] * green[i] + 2 * clipped[i] * clipped[i]) / (double)ZONES;
  *factor = 0.2 / light;
  return CLCAM_OK;
}

/* Call it for each frame. Returns 1 if the camera is to be given the new value. */
static inline int follow_exposure(struct exposure* exposure, double factor) {
  if (exposure->frames_to_skip > 0) {
    --exposure->frames_to_skip;
    return 0;
  }
  /* Small errors are left alone, so that the picture does not breathe. */
  if (factor > 0.95 && factor < 1.05) return 0;
  const double wanted = exposure->value * (factor < 16 ? factor : 16);
  exposure->value = wanted < exposure->least  ? exposure->least
                    : wanted > exposure->most ? exposure->most
                                              : wanted;
  exposure->frames_to_skip = SENSOR_DELAY;
  return 1;
}

#endif
