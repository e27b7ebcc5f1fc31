// Histogram equalisation. The per-plane form for launch=task, where one work-item has the whole
// plane. Set luma-only=true as well, or chroma is stretched too.
kernel void equalize(global const uchar* in, global uchar* out, int width, int height,
                     int out_stride, int in_stride) {
  uint counts[256] = {0};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) ++counts[in[y * in_stride + x]];
  }

  // Each code moves to the middle of its share of the samples.
  uchar curve[256];
  uint below = 0;
  for (int code = 0; code < 256; ++code) {
    curve[code] = convert_uchar_sat_rte(255 * (below + 0.5f * counts[code]) / (width * height));
    below += counts[code];
  }

  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) out[y * out_stride + x] = curve[in[y * in_stride + x]];
  }
}
