/* A V4L2 camera daemon: denoises the camera's dma-bufs, and writes half-size RGBA frames to a file.
 *
 *   camera-daemon /dev/video0 FRAMES OUTPUT
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <clcam.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BUFFERS = 4 };

static void die(const char* what) {
  perror(what);
  _Exit(1);
}

static void check(clcam_status status) {
  if (status == CLCAM_OK) return;
  fprintf(stderr, "%s: %s\n", clcam_status_name(status), clcam_last_error());
  _Exit(1);
}

static void control(int camera, unsigned long request, void* argument, const char* name) {
  while (ioctl(camera, request, argument) != 0) {
    if (errno != EINTR) die(name);
  }
}
#define CONTROL(camera, request, argument) control(camera, request, argument, #request)

static struct v4l2_pix_format choose_format(int camera) {
  struct v4l2_format format = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
  CONTROL(camera, VIDIOC_G_FMT, &format);
  format.fmt.pix.pixelformat = V4L2_PIX_FMT_YUYV;
  format.fmt.pix.field = V4L2_FIELD_NONE;
  CONTROL(camera, VIDIOC_S_FMT, &format);
  errno = ENOTSUP;
  if (format.fmt.pix.pixelformat != V4L2_PIX_FMT_YUYV) die("YUYV");
  return format.fmt.pix;
}

/* Exports one of the camera's buffers, wraps it and queues it. */
static clcam_buffer* wrap_buffer(int camera, unsigned index, const clcam_frame_info* info,
                                 size_t stride) {
  struct v4l2_exportbuffer exported = {
      .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .index = index, .flags = O_CLOEXEC};
  CONTROL(camera, VIDIOC_EXPBUF, &exported);
  clcam_planes planes = CLCAM_INIT(clcam_planes);
  planes.count = 1;
  planes.plane[0] = (clcam_plane){.fd = exported.fd, .stride = stride};
  clcam_buffer* buffer = NULL;
  check(clcam_buffer_wrap_dma_buf(info, &planes, &buffer));
  close(exported.fd);

  struct v4l2_buffer slot = {
      .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP, .index = index};
  CONTROL(camera, VIDIOC_QBUF, &slot);
  return buffer;
}

static void write_frame(clcam_buffer* frame, const clcam_frame_info* info, FILE* file) {
  clcam_planes planes = CLCAM_INIT(clcam_planes);
  check(clcam_buffer_map(frame, 0, &planes));
  for (int y = 0; y < info->height; ++y) {
    const char* row = (const char*)planes.plane[0].data + y * planes.plane[0].stride;
    if (fwrite(row, 4, info->width, file) != (size_t)info->width) die("write");
  }
  clcam_buffer_unmap(frame);
}

int main(int argc, char** argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s /dev/videoN FRAMES OUTPUT\n", argv[0]);
    return 2;
  }
  const int camera = open(argv[1], O_RDWR | O_CLOEXEC);
  if (camera < 0) die(argv[1]);
  const struct v4l2_pix_format pixels = choose_format(camera);
  FILE* file = fopen(argv[3], "wb");
  if (file == NULL) die(argv[3]);

  clcam_frame_info in = CLCAM_INIT(clcam_frame_info);
  in.format = "YUY2";
  in.width = (int)pixels.width;
  in.height = (int)pixels.height;
  clcam_frame_info out = CLCAM_INIT(clcam_frame_info);
  out.format = "RGBA";
  out.width = in.width / 2;
  out.height = in.height / 2;

  clcam_device* device = NULL;
  clcam_chain* chain = NULL;
  clcam_pool* pool = NULL;
  int denoised = 0;
  int scaled = 0;
  check(clcam_device_open(NULL, &device));
  check(clcam_chain_create(device, &in, &chain));
  check(clcam_chain_add(chain, CLCAM_INPUT, "denoise", NULL, &denoised));
  check(clcam_chain_add(chain, denoised, "convertscale", &out, &scaled));
  check(clcam_chain_prepare(chain));
  check(clcam_pool_create(device, &out, &pool));

  struct v4l2_requestbuffers wanted = {
      .count = BUFFERS, .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
  CONTROL(camera, VIDIOC_REQBUFS, &wanted);
  clcam_buffer* captured[VIDEO_MAX_FRAME] = {NULL};
  for (unsigned i = 0; i < wanted.count; ++i)
    captured[i] = wrap_buffer(camera, i, &in, pixels.bytesperline);
  CONTROL(camera, VIDIOC_STREAMON, &wanted.type);

  for (long left = strtol(argv[2], NULL, 10); left > 0; --left) {
    struct v4l2_buffer slot = {.type = wanted.type, .memory = V4L2_MEMORY_MMAP};
    CONTROL(camera, VIDIOC_DQBUF, &slot);
    clcam_buffer* result = NULL;
    clcam_request* request = NULL;
    check(clcam_pool_acquire(pool, &result));
    check(clcam_request_create(captured[slot.index], -1, &request));
    check(clcam_request_add_output(request, scaled, result, -1, NULL));
    check(clcam_chain_submit(chain, request));

    check(clcam_request_wait(request, CLCAM_INPUT, -1));
    CONTROL(camera, VIDIOC_QBUF, &slot);
    check(clcam_request_wait(request, scaled, -1));
    write_frame(result, &out, file);
    clcam_request_release(request);
    clcam_buffer_release(result);
  }

  clcam_statistics statistics = CLCAM_INIT(clcam_statistics);
  check(clcam_chain_get_statistics(chain, CLCAM_INPUT, &statistics));
  printf("%llu frames of %dx%d: %llu imported, %llu mapped\n",
         (unsigned long long)statistics.frames, out.width, out.height,
         (unsigned long long)statistics.imports, (unsigned long long)statistics.mappings);

  CONTROL(camera, VIDIOC_STREAMOFF, &wanted.type);
  for (unsigned i = 0; i < wanted.count; ++i) clcam_buffer_release(captured[i]);
  clcam_pool_release(pool);
  clcam_chain_release(chain);
  clcam_device_release(device);
  close(camera);
  if (fclose(file) != 0) die(argv[3]);
  return 0;
}
