// What the denoiser knows about the noise. The host and the kernels both include this.
#include "denoise/tuning.h"
#ifdef __cplusplus
#pragma once
namespace clcam::denoise {
#endif

enum {
  /// Noise is kept for this many ranges of brightness.
  BINS = 8,
  /// The survey looks at this many levels, in blocks of this side.
  SURVEYED_LEVELS = 3,
  SURVEY_BLOCK = 16,
  /// The samples to the right of a block that the survey reads as well.
  SURVEY_REACH = 7,
  /// Histograms of energy have this many buckets.
  BUCKETS = 108,
};

/// Energies and variances are in 8-bit codes. Those of a level are scaled so that white noise has
/// its own variance on every level.
typedef struct {
  /// The result, which the filters use.
  float variance[MOST_LEVELS][BINS];
  /// The deviation of one sample's noise, over the whole picture.
  float sigma;
  /// The least and the greatest sample, at which noise may have been clipped.
  float floor, ceiling;
  /// The variance that white noise had at each of those before it was, or 0.
  float clipped[2];
  /// Not 0 if the frame has nothing in common with the last one.
  int cut;

  // What the meter carries from frame to frame.
  float white[BINS];
  float changing[SURVEYED_LEVELS];  ///< The noise that change has shown, over the whole picture,
  float shape[BINS];                ///< and its factor for each brightness.
  /// Of the last frame's change: how far it could be relied on, and whether its noise was all new.
  float reliance;
  int was_fresh;
  int repeats;        ///< How many frames in a row have been the same as the one before.
  float quietest;     ///< One more than the energy of the quietest blocks, in which a step in gain
                      ///< shows.
  float comparisons;  ///< How many frames the averages span.
} Noise;

/// What the survey found in one block.
typedef struct {
  float highest;                  ///< The energy near the highest frequency in both directions.
  float own[SURVEYED_LEVELS];     ///< The energy of each level.
  float change[SURVEYED_LEVELS];  ///< The frame's part of that of its difference from the history.
  float offset;                   ///< The mean of that difference.
  float brightness;
  float equal_neighbours;  ///< The share of its samples that equal the one to their left.
  float moves;             ///< 1 if it has moved, and otherwise 0.
  float least, most;
} Reading;

/// The blocks that the survey reads, which are spread evenly over a layer.
typedef struct {
  int across, down;
} Lattice;

/// What table.cl is told about a frame.
typedef struct {
  float sigma;  ///< Not negative if luma's noise is given.
  float max_sigma;
  int coloured;
  int fast;      ///< Whether motion has not been followed.
  int compares;  ///< Whether the readings have a change.
} Settings;

#ifdef __cplusplus
}  // namespace clcam::denoise
#endif
