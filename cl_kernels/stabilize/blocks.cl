// The stabiliser's small picture, and how far each of its motion vectors can be trusted.
#define SCALAR_ITEMS
#include "kit/motion.h"

SHAPED_KERNEL void to_layer(READS(Layout) layouts, READS(uchar) grey, uint2 grey_layout,
                            WRITES(Sample) samples) {
  const Layer layer = open_layer(samples, layouts, 0, 0);
  const int y = get_global_id(1);
  if (y >= layer.height) return;
  // Rows are padded to whole vectors.
  READS(uchar) line = grey + grey_layout.x + y * grey_layout.y;
  FOR_EACH_BLOCK(x, LANES, layer.width)
    store_samples(layer, x, y,
                  (float)UNIT * to_float(CONVERT(int, AT(global const, ucharv, line + x))));
}

/// Squared differences between neighbours that mere rounding would give.
#define FAINT (0.5f * UNIT * UNIT)

INLINE float sum_of_lanes(floatv v) {
  float sum = 0;
  UNROLLED(i, LANES) sum += LANE(float, v, i);
  return sum;
}

/// Gives each block its vector in samples, a weight from 0 to 1 for how firmly its texture pins
/// that vector down, and the same if the reference looks like the block there.
SHAPED_KERNEL void rate(READS(Layout) layouts, MotionLayout layout, READS(Sample) frame_samples,
                        READS(Sample) reference_samples, READS(int2) vectors,
                        WRITES(float4) blocks) {
  const Layer frame = open_layer(frame_samples, layouts, 0, 0),
              reference = open_layer(reference_samples, layouts, 0, 0);
  const int j = get_global_id(1);
  if (j >= layout.down) return;
  FOR_EACH_BLOCK(i, 1, layout.across) {
    const int2 v = block_vector(vectors, layout, i, j), whole = shifted_down(v, MOTION_PHASE_BITS);
    const int2 corner = block_corner(frame, i, j);
    floatv xx = 0, xy = 0, yy = 0, a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    const float level = *sample_at(frame, corner.x, corner.y);
    _Pragma("nounroll") for (int k = 0; k < MOTION_BLOCK * MOTION_BLOCK / 2; k += LANES) {
      const int x = corner.x + k % MOTION_BLOCK, y = corner.y + k / MOTION_BLOCK * 2;
      const floatv own = load_at(frame, x, y) - level;
      const floatv other =
          load_at(reference, loadable(reference, x + whole.x), y + whole.y) - level;
      const floatv gx = load_at(frame, loadable(frame, x + 1), y) - level - own,
                   gy = load_at(frame, x, y + 1) - level - own;
      xx += gx * gx, xy += gx * gy, yy += gy * gy;
      a += own, b += other, aa += own * own, bb += other * other, ab += own * other;
    }
    const float share = 2.0f / (MOTION_BLOCK * MOTION_BLOCK);
    const float gxx = share * sum_of_lanes(xx), gxy = share * sum_of_lanes(xy),
                gyy = share * sum_of_lanes(yy);
    const float mean_a = share * sum_of_lanes(a), mean_b = share * sum_of_lanes(b);
    const float variances = share * sum_of_lanes(aa + bb) - mean_a * mean_a - mean_b * mean_b;
    const float likeness =
        clamp(2 * (share * sum_of_lanes(ab) - mean_a * mean_b) / (variances + FAINT), 0.0f, 1.0f);
    // This is near the lesser eigenvalue of the gradients, which is small along an edge.
    const float texture = MAX(gxx * gyy - gxy * gxy, 0.0f) / (gxx + gyy + FAINT);
    const float weight = texture / (texture + 8 * FAINT);
    const float2 vector = (float2)(v.x, v.y) * (1.0f / MOTION_PHASES);
    blocks[j * layout.across + i] = (float4)(vector, weight, weight * likeness * likeness);
  }
}
