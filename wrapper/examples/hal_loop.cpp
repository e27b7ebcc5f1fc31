// A camera HAL's request loop. One denoised input feeds preview and recording, with acquire fences,
// a smooth zoom, controls and results for each request, and several requests in flight. Stills have
// a chain of their own at a low priority, so they disturb neither the preview's timing nor its
// denoiser's history. Like a HAL, it builds without exceptions and RTTI.
//
// Host memory and eventfds stand in for gralloc buffers and sync fences. On Android, use
// clcam_buffer_wrap_hardware_buffer().
#include <clcam.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <utility>
#include <vector>

namespace {

constexpr int width = 1280;
constexpr int height = 720;
constexpr int frames = 30;
constexpr int frames_per_still = 10;
constexpr int in_flight = 3;
constexpr int64_t frame_ns = 33'333'333;

void check(clcam_status status) {
  if (status == CLCAM_OK) return;
  std::fprintf(stderr, "%s: %s\n", clcam_status_name(status), clcam_last_error());
  std::_Exit(1);
}

clcam_frame_info nv12(int columns, int rows) {
  auto info = CLCAM_INIT(clcam_frame_info);
  info.format = "NV12";
  info.width = columns;
  info.height = rows;
  return info;
}

struct Buffer {
  std::vector<unsigned char> bytes;
  clcam_buffer* handle = nullptr;

  explicit Buffer(const clcam_frame_info& info) : bytes(info.width * info.height * 3 / 2) {
    check(clcam_buffer_wrap_contiguous(&info, bytes.data(), bytes.size(), 0, &handle));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { clcam_buffer_release(handle); }
};

// What the sensor does in each frame. A HAL knows its gain, and so the noise.
int brightness_of(int frame) { return 100 + frame; }
double noise_of(int frame) { return 0.1 + 0.005 * frame; }

/// A chain that denoises the sensor's frames, and scales them for each of its streams.
struct Pipeline {
  clcam_chain* chain = nullptr;
  int denoise = 0;
  std::vector<int> streams;
  std::atomic<int> delivered = 0;

  Pipeline(clcam_device* device, clcam_priority priority,
           const std::vector<clcam_frame_info>& sizes) {
    const auto sensor = nv12(width, height);
    check(clcam_chain_create_with_priority(device, &sensor, priority, &chain));
    check(clcam_chain_add(chain, CLCAM_INPUT, "denoise", nullptr, &denoise));
    for (const clcam_frame_info& size : sizes)
      check(clcam_chain_add(chain, denoise, "convertscale", &size, &streams.emplace_back()));
  }
  Pipeline(const Pipeline&) = delete;
  ~Pipeline() { clcam_chain_release(chain); }
};

/// One request's buffers. They are used again once the request is done.
struct Capture {
  Capture(Pipeline& pipeline, const std::vector<clcam_frame_info>& sizes) : pipeline(pipeline) {
    for (const clcam_frame_info& size : sizes) outputs.emplace_back(size);
  }
  ~Capture() { finish(); }

  void finish() {
    if (request == nullptr) return;
    for (const int stream : pipeline.streams) check(clcam_request_wait(request, stream, -1));
    clcam_request_release(std::exchange(request, nullptr));
  }

  Pipeline& pipeline;
  Buffer input{nv12(width, height)};
  std::deque<Buffer> outputs;
  clcam_request* request = nullptr;
};

/// The capture result. A HAL would return the buffer and its metadata to the framework here.
void on_buffer(const clcam_request* request, int step, clcam_status status) {
  check(status);
  if (step == CLCAM_INPUT) return;
  auto& capture = *static_cast<Capture*>(clcam_request_get_user_data(request));
  Pipeline& pipeline = capture.pipeline;
  const auto frame = static_cast<int>(clcam_request_get_timestamp(request) / frame_ns);
  // Results are this request's own, whatever has been submitted since.
  double noise = 0;
  check(clcam_request_get_number(request, pipeline.denoise, "measured-sigma", &noise));
  const Buffer& output =
      capture.outputs[std::ranges::find(pipeline.streams, step) - pipeline.streams.begin()];
  if (std::abs(noise - noise_of(frame)) < 0.001 &&
      std::abs(output.bytes[0] - brightness_of(frame)) <= 1)
    ++pipeline.delivered;
}

void submit(Capture& capture, int frame) {
  capture.finish();
  const Pipeline& pipeline = capture.pipeline;
  const int sensor_done = eventfd(0, EFD_CLOEXEC);
  check(clcam_request_create(capture.input.handle, sensor_done, &capture.request));
  clcam_request* request = capture.request;
  check(clcam_request_set_timestamp(request, frame * frame_ns));
  check(clcam_request_set_user_data(request, &capture));
  check(clcam_request_set_callback(request, on_buffer));
  check(clcam_request_set_number(request, pipeline.denoise, "sigma", noise_of(frame)));

  const double share = 1 / (1 + 0.007 * frame);
  const clcam_area zoom{width * (1 - share) / 2, height * (1 - share) / 2, width * share,
                        height * share};
  for (size_t i = 0; i < pipeline.streams.size(); ++i) {
    check(clcam_request_add_output(request, pipeline.streams[i], capture.outputs[i].handle, -1,
                                   nullptr));
    check(clcam_request_set_crop(request, pipeline.streams[i], &zoom));
  }
  check(clcam_chain_submit(pipeline.chain, request));

  // The sensor fills the buffer only now, and then signals its fence.
  std::ranges::fill(capture.input.bytes, brightness_of(frame));
  eventfd_write(sensor_done, 1);
  close(sensor_done);
}

}  // namespace

int main() {
  clcam_device* device = nullptr;
  check(clcam_device_open(nullptr, &device));
  const std::vector video_sizes{nv12(640, 360), nv12(960, 540)};
  const std::vector still_sizes{nv12(width, height)};
  Pipeline video(device, CLCAM_PRIORITY_NORMAL, video_sizes);
  Pipeline stills(device, CLCAM_PRIORITY_LOW, still_sizes);
  clcam_device_release(device);
  check(clcam_chain_set_number(stills.chain, stills.denoise, "temporal", 0));
  // Compile and allocate now, so that no request need.
  check(clcam_chain_prepare(video.chain));
  check(clcam_chain_prepare(stills.chain));

  {
    std::deque<Capture> captures;
    for (int i = 0; i < in_flight; ++i) captures.emplace_back(video, video_sizes);
    Capture still(stills, still_sizes);
    for (int frame = 0; frame < frames; ++frame) {
      submit(captures[frame % in_flight], frame);
      if (frame % frames_per_still == 0) submit(still, frame);
    }
  }

  std::printf("%d video buffers and %d stills\n", video.delivered.load(), stills.delivered.load());
  return video.delivered == 2 * frames && stills.delivered == frames / frames_per_still ? 0 : 1;
}
