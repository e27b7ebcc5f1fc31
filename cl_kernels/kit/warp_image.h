// trace.h's source as an image object, read through the device's sampler.

#define SOURCE_ARGUMENTS read_only image2d_t image
#define SOURCE_PARAMETER read_only image2d_t source
#define SOURCE image

// The sampler's own border is zero, which is green in YUV. So it repeats the edge instead, and the
// border colour is mixed in by how much of the filter lies outside.
#if ADDRESS == 2
constant sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
#elif ADDRESS == 3
constant sampler_t sampler =
    CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
#else
constant sampler_t sampler =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
#endif

INLINE floatv share_inside(floatv position, float count) {
  return clampv(minv(position + 1, count - position), 0, 1);
}

INLINE Colour sample_source(read_only image2d_t image, Spot spot, float4 border, int wanted) {
  const float2 size = convert_float2(get_image_dim(image));
  const float2 scale = ADDRESS >= REPEAT ? 1 / size : 1;
  Colour colour = {{0, 0, 0, 0}};
  EACH_LANE(i) {
    const float2 at = (float2)(LANE(float, spot.x, i), LANE(float, spot.y, i)) + 0.5f;
    const float4 texel = read_imagef(image, sampler, at * scale) * IN_FORMAT.top;
    UNROLLED(c, 4) LANE(float, colour.c[c], i) = LANE(float, texel, c);
  }
  if (ADDRESS != CLAMP) return colour;
  const floatv share = share_inside(spot.x, size.x) * share_inside(spot.y, size.y);
  UNROLLED(c, 4) colour.c[c] = share * colour.c[c] + (1 - share) * LANE(float, border, c);
  return colour;
}
