// Darkens the corners. The image form: pixels are RGBA from 0 to 1, whatever the video's format.
kernel void vignette(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
  const int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  // The sampler is linear, so it gives a pixel unmixed only at its centre.
  const float2 centre = convert_float2(pixel) + 0.5f;
  const float2 offset = centre / convert_float2(get_image_dim(out)) - 0.5f;

  float4 colour = read_imagef(in, sampler, centre);
  colour.xyz *= 1 - 1.5f * dot(offset, offset);
  write_imagef(out, pixel, colour);
}
