/* A V4L2 camera daemon: denoises the camera's dma-bufs, and writes half-size RGBA frames to a file.
 * It sets the camera's exposure from each frame's statistics.
 *
 *   camera-daemon /dev/video0 FRAMES OUTPUT
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <clcam.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "exposure.h"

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

struct camera {
  int fd;
  unsigned type; /* Single- or multi-planar. A camera's driver has one or the other. */
  size_t stride;
  clcam_frame_info info;
};

/* A driver may leave the encoding and the range at "default", which depends on the colour space. */
static void set_colorimetry(clcam_frame_info* info, unsigned space, unsigned encoding,
                            unsigned range) {
  if (encoding == V4L2_YCBCR_ENC_DEFAULT) encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(space);
  if (range == V4L2_QUANTIZATION_DEFAULT) range = V4L2_MAP_QUANTIZATION_DEFAULT(0, space, encoding);
  char matrix = '4'; /* The numbers are those of docs/formats.md. */
  if (encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709) matrix = '3';
  if (encoding == V4L2_YCBCR_ENC_SMPTE240M) matrix = '5';
  if (encoding == V4L2_YCBCR_ENC_BT2020 || encoding == V4L2_YCBCR_ENC_BT2020_CONST_LUM)
    matrix = '6';
  /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.*): glibc has no snprintf_s. */
  snprintf(info->colorimetry, sizeof info->colorimetry, "%c:%c:0:0",
           range == V4L2_QUANTIZATION_FULL_RANGE ? '1' : '2', matrix);
}

static struct camera open_camera(const char* path) {
  struct camera camera = {.fd = open(path, O_RDWR | O_CLOEXEC),
                          .info = CLCAM_INIT(clcam_frame_info)};
  if (camera.fd < 0) die(path);
  struct v4l2_capability can = {0};
  CONTROL(camera.fd, VIDIOC_QUERYCAP, &can);
  const bool multi = (can.device_caps & V4L2_CAP_VIDEO_CAPTURE_MPLANE) != 0;
  camera.type = multi ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE : V4L2_BUF_TYPE_VIDEO_CAPTURE;

  /* Both kinds of format begin with the size, the pixel format and the field. */
  struct v4l2_format format = {.type = camera.type};
  struct v4l2_pix_format* pixels = &format.fmt.pix;
  const struct v4l2_pix_format_mplane* planes = &format.fmt.pix_mp;
  CONTROL(camera.fd, VIDIOC_G_FMT, &format);
  pixels->pixelformat = V4L2_PIX_FMT_YUYV;
  pixels->field = V4L2_FIELD_NONE;
  CONTROL(camera.fd, VIDIOC_S_FMT, &format);
  errno = ENOTSUP;
  if (pixels->pixelformat != V4L2_PIX_FMT_YUYV) die("YUYV");
  camera.info.format = "YUYV";
  camera.info.width = (int)pixels->width;
  camera.info.height = (int)pixels->height;
  if (multi) {
    camera.stride = planes->plane_fmt[0].bytesperline;
    set_colorimetry(&camera.info, planes->colorspace, planes->ycbcr_enc, planes->quantization);
  } else {
    camera.stride = pixels->bytesperline;
    set_colorimetry(&camera.info, pixels->colorspace, pixels->ycbcr_enc, pixels->quantization);
  }
  return camera;
}

/* The control that the exposure loop turns, and the camera's own loop, which is off meanwhile. */
struct knob {
  unsigned id; /* 0 if the camera has none. */
  struct exposure exposure;
  struct v4l2_control automatic; /* As it was. */
};

static struct knob take_knob(const struct camera* camera) {
  /* Webcams have the first, and bare sensors the second. */
  const struct {
    unsigned id;
    struct v4l2_control manual;
  } choices[] = {{V4L2_CID_EXPOSURE_ABSOLUTE, {V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL}},
                 {V4L2_CID_EXPOSURE, {V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL}},
                 {V4L2_CID_GAIN, {V4L2_CID_AUTOGAIN, 0}}};
  struct knob knob = {0};
  for (size_t i = 0; i < sizeof choices / sizeof *choices && knob.id == 0; ++i) {
    struct v4l2_queryctrl range = {.id = choices[i].id};
    if (ioctl(camera->fd, VIDIOC_QUERYCTRL, &range) != 0) continue;
    struct v4l2_control manual = choices[i].manual;
    knob.automatic.id = manual.id;
    if (ioctl(camera->fd, VIDIOC_G_CTRL, &knob.automatic) == 0) {
      CONTROL(camera->fd, VIDIOC_S_CTRL, &manual);
    } else {
      knob.automatic.id = 0;
    }
    struct v4l2_control now = {.id = range.id};
    CONTROL(camera->fd, VIDIOC_G_CTRL, &now);
    knob.id = range.id;
    knob.exposure =
        (struct exposure){now.value, range.minimum > 1 ? range.minimum : 1, range.maximum, 0};
  }
  return knob;
}

static void turn_knob(const struct camera* camera, struct knob* knob, const clcam_request* request,
                      int measured) {
  double factor = 1;
  check(exposure_error(request, measured, &factor));
  if (knob->id == 0 || !follow_exposure(&knob->exposure, factor)) return;
  struct v4l2_control wanted = {knob->id, (int)knob->exposure.value};
  CONTROL(camera->fd, VIDIOC_S_CTRL, &wanted);
}

/* Queues the buffer of this index, or dequeues the next. */
static struct v4l2_buffer exchange(const struct camera* camera, unsigned long request,
                                   unsigned index) {
  struct v4l2_plane plane = {0};
  struct v4l2_buffer slot = {.type = camera->type, .memory = V4L2_MEMORY_MMAP, .index = index};
  if (V4L2_TYPE_IS_MULTIPLANAR(camera->type)) {
    slot.m.planes = &plane;
    slot.length = 1;
  }
  control(camera->fd, request, &slot, request == VIDIOC_QBUF ? "VIDIOC_QBUF" : "VIDIOC_DQBUF");
  errno = ENOTSUP;
  if (plane.data_offset != 0) die("a picture that begins inside its buffer");
  slot.m.planes = NULL;
  return slot;
}

/* Exports one of the camera's buffers, wraps it and queues it. */
static clcam_buffer* wrap_buffer(const struct camera* camera, unsigned index) {
  struct v4l2_exportbuffer exported = {.type = camera->type, .index = index, .flags = O_CLOEXEC};
  CONTROL(camera->fd, VIDIOC_EXPBUF, &exported);
  clcam_buffer* buffer = NULL;
  check(clcam_buffer_wrap_contiguous_dma_buf(&camera->info, exported.fd, camera->stride, &buffer));
  close(exported.fd);
  exchange(camera, VIDIOC_QBUF, index);
  return buffer;
}

/* The index of the next frame that the driver has not flagged as damaged. */
static unsigned next_frame(const struct camera* camera, int* damaged) {
  for (;; ++*damaged) {
    const struct v4l2_buffer slot = exchange(camera, VIDIOC_DQBUF, 0);
    if ((slot.flags & V4L2_BUF_FLAG_ERROR) == 0) return slot.index;
    exchange(camera, VIDIOC_QBUF, slot.index);
  }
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
  const struct camera camera = open_camera(argv[1]);
  FILE* file = fopen(argv[3], "wb");
  if (file == NULL) die(argv[3]);

  clcam_frame_info out = CLCAM_INIT(clcam_frame_info);
  out.format = "RGBA";
  out.width = camera.info.width / 2;
  out.height = camera.info.height / 2;

  clcam_device* device = NULL;
  clcam_chain* chain = NULL;
  clcam_pool* pool = NULL;
  int measured = 0;
  int denoised = 0;
  int scaled = 0;
  check(clcam_device_open(NULL, &device));
  check(clcam_chain_create(device, &camera.info, &chain));
  check(clcam_chain_add(chain, CLCAM_INPUT, "statistics", NULL, &measured));
  check(clcam_chain_add(chain, measured, "denoise", NULL, &denoised));
  check(clcam_chain_add(chain, denoised, "convertscale", &out, &scaled));
  check(clcam_chain_prepare(chain));
  check(clcam_pool_create(device, &out, &pool));

  struct v4l2_requestbuffers wanted = {
      .count = BUFFERS, .type = camera.type, .memory = V4L2_MEMORY_MMAP};
  CONTROL(camera.fd, VIDIOC_REQBUFS, &wanted);
  clcam_buffer* captured[VIDEO_MAX_FRAME] = {NULL};
  for (unsigned i = 0; i < wanted.count; ++i) captured[i] = wrap_buffer(&camera, i);
  CONTROL(camera.fd, VIDIOC_STREAMON, &wanted.type);

  struct knob knob = take_knob(&camera);
  int damaged = 0;
  for (long left = strtol(argv[2], NULL, 10); left > 0; --left) {
    const unsigned index = next_frame(&camera, &damaged);
    clcam_buffer* result = NULL;
    clcam_request* request = NULL;
    check(clcam_pool_acquire(pool, &result));
    check(clcam_request_create(captured[index], -1, &request));
    check(clcam_request_add_output(request, scaled, result, -1, NULL));
    check(clcam_chain_submit(chain, request));

    turn_knob(&camera, &knob, request, measured);
    check(clcam_request_wait(request, CLCAM_INPUT, -1));
    exchange(&camera, VIDIOC_QBUF, index);
    check(clcam_request_wait(request, scaled, -1));
    write_frame(result, &out, file);
    clcam_request_release(request);
    clcam_buffer_release(result);
  }

  clcam_statistics statistics = CLCAM_INIT(clcam_statistics);
  check(clcam_chain_get_statistics(chain, CLCAM_INPUT, &statistics));
  printf("%llu frames of %dx%d, %d damaged ones skipped: %llu imported, %llu mapped\n",
         (unsigned long long)statistics.frames, out.width, out.height, damaged,
         (unsigned long long)statistics.imports, (unsigned long long)statistics.mappings);

  if (knob.id != 0) printf("exposure %.0f of %.0f\n", knob.exposure.value, knob.exposure.most);

  if (knob.automatic.id != 0) CONTROL(camera.fd, VIDIOC_S_CTRL, &knob.automatic);
  CONTROL(camera.fd, VIDIOC_STREAMOFF, &wanted.type);
  for (unsigned i = 0; i < wanted.count; ++i) clcam_buffer_release(captured[i]);
  clcam_pool_release(pool);
  clcam_chain_release(chain);
  clcam_device_release(device);
  close(camera.fd);
  if (fclose(file) != 0) die(argv[3]);
  return 0;
}
