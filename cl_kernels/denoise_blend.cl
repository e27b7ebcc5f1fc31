// The temporal filter: each sample joins its history as far as their difference looks like noise.
// The history is never filtered in space, and each sample knows what share of the noise it keeps.
#include "denoise_motion.h"

/// The window reaches this far each way.
#define WINDOW (FAST ? 1 : 2)
#define WINDOW_SIDE (2 * WINDOW + 1)

typedef struct {
  Layer frame, history, shares, new_history, new_shares;
  Layer luma, luma_shares;  // New ones, which guide chroma.
  Curve noise;
  float amount;
} Blend;

/// `energy` and `drift` are the window's sums of the squared and the plain difference.
INLINE void blend_row(const Blend* b, bool chroma, int x, int y, int2 v, floatv history, floatv d,
                      floatv energy, floatv drift) {
  fetch_ahead(b->shares, 1, x, y + v.y);
  if (SERIAL) fetch_ahead(b->new_history, sizeof(Work), x, y);
  if (SERIAL) fetch_ahead(b->new_shares, 1, x, y);
  if (chroma) fetch_ahead(b->luma, sizeof(Work), x << SUB_X, y << SUB_Y);
  if (chroma) fetch_ahead(b->luma_shares, 1, x << SUB_X, y << SUB_Y);
  const floatv share = load_share_at(b->shares, x + v.x, y + v.y) * (1 / 255.0f);
  const floatv brightness = chroma ? load_work_spread(b->luma, x, y << SUB_Y, SUB_X) : history;
  const floatv scale = reciprocal(WINDOW_SIDE * WINDOW_SIDE * look_up(b->noise, brightness));
  // In a still scene both statistics are about `expected`. The drift finds faint objects.
  const floatv expected = 1 + share;
  energy *= scale;
  const floatv motion =
      0.4f * maxv(energy - expected, 0) + maxv(drift * drift * scale - 4 * expected, 0);
  floatv keep = reciprocal(expected + 0.06f + motion * motion);
  if (chroma) {
    const floatv moved = load_share_spread(b->luma_shares, x, y << SUB_Y, SUB_X) * (1 / 255.0f);
    keep = minv(keep, 1 - moved * moved);
  }
  keep *= b->amount;
  const floatv take = 1 - keep;
  // A frame that differs less than noise would, such as a repeat, brings nothing new.
  const floatv common = maxv(expected - 3 * energy, 0);
  store_work(b->new_history, x, y, history + take * d);
  store_share(b->new_shares, x, y,
              255 * minv(keep * (keep * share + take * common) + take * take, 1));
}

/// Walks down a strip of one vector, with the last rows' sums in registers.
INLINE void blend_strip(const Blend* b, bool chroma, int x, int top, int2 v) {
  const int2 from = SUBPIXEL ? 0 : v;
  const int end = MIN(top + STRIP_ROWS, b->frame.height);
  floatv energies[4] = {0}, drifts[4] = {0}, histories[2] = {0}, differences[2] = {0};
  for (int y = top - WINDOW; y < end + WINDOW; ++y) {
    floatv h[3], d[3];
    UNROLLED(i, 3) {
      const int at = x + (i - 1) * LANES;
      h[i] = load_work_at(b->history, at + from.x, clampi(y, 0, b->frame.height - 1) + from.y);
      d[i] = load_work(b->frame, at, y) - h[i];
    }
    fetch_ahead(b->frame, sizeof(Work), x, y);
    fetch_ahead(b->history, sizeof(Work), x, y + from.y);
    const Shifts s = shifts_of(d[0], d[1], d[2]);
    floatv energy = d[1] * d[1], drift = d[1];
    UNROLLED(i, WINDOW) {
      energy += s.at[1 - i] * s.at[1 - i];
      energy += s.at[3 + i] * s.at[3 + i];
      drift += s.at[1 - i] + s.at[3 + i];
    }
    energy = running_sum(energies, WINDOW_SIDE, energy);
    drift = running_sum(drifts, WINDOW_SIDE, drift);
    if (y >= top + WINDOW)
      blend_row(b, chroma, x, y - WINDOW, v, histories[0], differences[0], energy, drift);
    histories[0] = histories[1], histories[WINDOW - 1] = h[1];
    differences[0] = differences[1], differences[WINDOW - 1] = d[1];
  }
}

/// Runs for luma and then for both chroma planes. An `amount` of 0 starts the history anew, and so
/// does a scene cut. With SUBPIXEL, `history` has been moved already.
SHAPED_KERNEL void blend(int2 size, int chroma, float gain, float amount, READS(Noise) noise,
                         READS(float2) vectors, READS(Work) frame, READS(Work) history,
                         READS(uchar) shares, WRITES(Work) new_history, WRITES(uchar) new_shares) {
  int strip = get_global_id(1);
  const int strips = (LAYER(frame, size, 0, chroma).height + STRIP_ROWS - 1) / STRIP_ROWS;
  const int c = chroma + (chroma && strip >= strips);
  const int top = (strip - (c == 2 ? strips : 0)) * STRIP_ROWS;
  const Blend b = {
      LAYER(frame, size, 0, c),       LAYER(history, size, 0, c),    LAYER(shares, size, 0, c),
      LAYER(new_history, size, 0, c), LAYER(new_shares, size, 0, c), LAYER(new_history, size, 0, 0),
      LAYER(new_shares, size, 0, 0),  sample_curve(noise, c, gain),  amount};
  if (top >= b.frame.height) return;
  const int2 blocks = motion_blocks(size);
  const bool cut = noise->lost_blocks > 0.6f * blocks.x * blocks.y;
  FOR_EACH_BLOCK(x, LANES, b.frame.width) {
    if (amount == 0 || cut) {
      for (int y = top; y < MIN(top + STRIP_ROWS, b.frame.height); ++y) {
        store_work(b.new_history, x, y, load_work(b.frame, x, y));
        store_share(b.new_shares, x, y, 255);
      }
      continue;
    }
    const int2 v = FAST ? 0 : floor2(motion_at(vectors, size, chroma, x, top) + 0.5f);
    blend_strip(&b, COMPONENTS > 1 && chroma, x, top, v);
  }
}

#if SUBPIXEL
/// Fetches the history along the motion vectors. Bilinear taps would blur it more with every frame.
SHAPED_KERNEL void move(int2 size, READS(float2) vectors, READS(Work) history, WRITES(Work) moved) {
  int strip = get_global_id(1);
  const int c = component_of_strip(&strip, size.y, 4);
  const Layer from = LAYER(history, size, 0, c), to = LAYER(moved, size, 0, c);
  const int top = 4 * strip;
  if (top >= to.height) return;
  FOR_EACH_BLOCK(x, LANES, to.width) {
    const float2 v = motion_at(vectors, size, c > 0, x, top);
    const int2 whole = floor2(v);
    const float2 t = v - (float2)(whole.x, whole.y);
    const float2 weights[4] = CUBIC_WEIGHTS(t);
    floatv lines[7];
    UNROLLED(r, 7) {
      lines[r] = 0;
      UNROLLED(i, 4)
        lines[r] += weights[i].x * load_work_at(from, x + whole.x + i - 1, top + whole.y + r - 1);
    }
    UNROLLED(r, 4) {
      floatv sum = 0;
      UNROLLED(i, 4) sum += weights[i].y * lines[r + i];
      if (top + r < to.height) store_work(to, x, top + r, sum);
    }
  }
}
#endif
