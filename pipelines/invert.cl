// A negative. The per-plane form: it runs for each component, with a work-item for each sample.
kernel void invert(global const uchar* in, global uchar* out, int width, int height, int out_stride,
                   int in_stride) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  out[y * out_stride + x] = 255 - in[y * in_stride + x];
}
