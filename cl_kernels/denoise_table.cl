// From the histograms of block energy to the table of noise variances. One work-group runs it.
#include "denoise_state.h"
#include "tile.h"

#define ALL_BINS BINS
#define PITCH (BUCKETS + 1)

/// denoise_noise.cpp allots room for this.
typedef struct {
  float pooled[3][2][BINS + 1][PITCH];
  float floors[3][2][BINS + 1];  // The energy of the flattest blocks.
  float busy;                    // Luma's coarse energy, a quarter of the way up.
  float changes[BUCKETS];
  float change;
} Workspace;

INLINE float quantile(SCRATCH const float* counts, float share) {
  float wanted = 0;
  for (int i = 0; i < BUCKETS; ++i) wanted += counts[i];
  if (wanted == 0) return 0;
  wanted *= share;
  int i = 0;
  for (; i < BUCKETS - 1 && counts[i] < wanted; ++i) wanted -= counts[i];
  return exp2((i + wanted / counts[i] - 32) / 8);
}

/// Texture has more energy at the coarse level, as white noise has not, and that share is taken
/// out. The factor undoes the bias of a low quantile.
INLINE float white_variance(SCRATCH const Workspace* w, int c, int bin) {
  const float fine = w->floors[c][0][bin], coarse = w->floors[c][1][bin];
  return 1.25f * fmax(fine - 0.11f * fmax(coarse - fine, 0.0f), 0.0f);
}

/// Demosaicing and compression leave noise that even the flattest blocks show mostly at the coarse
/// level. So does texture: the estimate fades out in a busy picture, and has a limit, which is
/// lower in a video that hardly changes from frame to frame.
INLINE float coloured_sigma(SCRATCH const Workspace* w) {
  const float excess = sqrt(fmax(w->floors[0][1][ALL_BINS] - 3 * w->floors[0][0][ALL_BINS], 0.0f));
  const float limit = w->change > 0 ? fmin(1.4f * sqrt(w->change), 5.5f) : 5.5f;
  return clamp(fmin(2.7f * excess, 0.7f * (22 - sqrt(w->busy))), 0.0f, limit);
}

/// How such noise spreads over the levels of luma, and of chroma at full resolution.
constant float luma_profile[LEVELS] = {1.3f, 0.9f, 1.05f, 1.5f, 1.5f, 1.5f};
constant float chroma_profile[LEVELS + 1] = {1.6f, 1.6f, 1.8f, 2.6f, 2.6f, 2.6f, 2.6f};

INLINE float variance(SCRATCH const Workspace* w, float sigma, float colour, int c, int level,
                      int bin) {
  const float white = c == 0 && sigma >= 0 ? sigma * sigma : white_variance(w, c, bin);
  const float coloured =
      colour * (c == 0 ? luma_profile[level] : chroma_profile[level + SUB_X] / (1 + SUB_X));
  return fmax(fmax(white, coloured * coloured), 0.01f);
}

INLINE void update_table(global Noise* noise, SCRATCH const Workspace* w, float sigma, bool fresh,
                         int c) {
  const float colour = sigma >= 0 ? 0 : coloured_sigma(w);
  float rate = 1;
  if (!fresh && (c > 0 || sigma < 0)) {
    float before = 0, now = 0;
    UNROLLED(bin, BINS) {
      before += noise->variance[c][1][bin];
      now += variance(w, sigma, colour, c, 1, bin);
    }
    // Jitter is averaged over eight frames, and a change of sigma by a third is followed at once.
    const float jump = (now - before) / (0.3f * (now + before));
    rate = fmin(0.125f + jump * jump, 1.0f);
  }
  UNROLLED(level, LEVELS)
    UNROLLED(bin, BINS) {
      global float* entry = &noise->variance[c][level][bin];
      *entry = (1 - rate) * *entry + rate * variance(w, sigma, colour, c, level, bin);
    }
}

/// Repeated frames say nothing about the noise, so the lowest bucket is ignored, and a peak is held
/// while the history settles on such a frame.
INLINE float recent_change(float before, SCRATCH const float* changes) {
  const float now = quantile(changes, 0.5f);
  return now > 0.07f ? clamp(now, 0.95f * before, 30.0f) : before;
}

/// A `sigma` that is not negative stands for luma's noise. Also clears the counts for the next use.
SHAPED_KERNEL void tabulate(float sigma, int fresh, global Noise* noise, SCRATCH floatv* scratch) {
  SCRATCH Workspace* w = (SCRATCH Workspace*)scratch;
  SHARE_BLOCKS(bucket, BUCKETS, 1, i, 2 * COMPONENTS, 1) {
    float counts[BINS];
    UNROLLED(b, BINS) {
      counts[b] = noise->histogram[i / 2][i % 2][b][bucket];
      noise->histogram[i / 2][i % 2][b][bucket] = 0;
    }
    // Each bin borrows from its neighbours, which fills the thin and the empty ones.
    UNROLLED(bin, BINS + 1) {
      float sum = 0;
      UNROLLED(b, BINS) {
        float weight = 1;
        UNROLLED(k, BINS)
          if (bin != ALL_BINS && k < MAX(b - bin, bin - b)) weight *= 0.12f;
        sum += weight * counts[b];
      }
      w->pooled[i / 2][i % 2][bin][bucket] = sum;
    }
  }
  SHARE_BLOCKS(bucket, BUCKETS, 1, unused, 1, 1) {
    w->changes[bucket] = noise->changes[bucket];
    noise->changes[bucket] = 0;
  }
  sync_tile();
  if (get_local_id(0) == get_local_size(0) - 1)
    w->change = noise->change = recent_change(noise->change, w->changes);
  SHARE_BLOCKS(bin, BINS + 2, 1, i, 2 * COMPONENTS, 1) {
    const float energy =
        quantile(w->pooled[i / 2][i % 2][MIN(bin, BINS)], bin > BINS ? 0.25f : 0.05f);
    if (bin <= BINS) w->floors[i / 2][i % 2][bin] = energy;
    if (bin > BINS && i == 1) w->busy = energy;
  }
  sync_tile();
  SHARE_BLOCKS(c, COMPONENTS, 1, unused, 1, 1) update_table(noise, w, sigma, fresh, c);
  if (get_local_id(0) == 0) noise->lost_blocks = 0;
}
