// A camera HAL's request loop: one denoised input feeds preview, recording and stills, with acquire
// fences, zoom and several requests in flight. Like a HAL, it builds without exceptions and RTTI.
//
// Host memory and eventfds stand in for gralloc buffers and sync fences.
#include <clcam.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int width = 1280;
constexpr int height = 720;
constexpr int requests = 30;
constexpr int in_flight = 3;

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

  explicit Buffer(const clcam_frame_info& info) {
    const size_t stride = info.width;
    bytes.resize(stride * info.height * 3 / 2);
    auto planes = CLCAM_INIT(clcam_planes);
    planes.count = 2;
    planes.plane[0] = {bytes.data(), bytes.size(), -1, nullptr, 0, stride};
    planes.plane[1] = {bytes.data(), bytes.size(), -1, nullptr, stride * info.height, stride};
    check(clcam_buffer_wrap_host(&info, &planes, &handle));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { clcam_buffer_release(handle); }
};

struct Stream {
  const char* name;
  clcam_frame_info info;
  int every;  // It is part of every so many requests.
  int step = 0;
  int delivered = 0;
};

using Streams = std::array<Stream, 3>;

/// The buffers of one request in flight.
struct Slot {
  explicit Slot(const Streams& s)
      : input(nv12(width, height)),
        outputs{Buffer(s[0].info), Buffer(s[1].info), Buffer(s[2].info)} {}
  Buffer input;
  std::array<Buffer, 3> outputs;
  clcam_request* request = nullptr;
};

void submit(clcam_chain* chain, const Streams& streams, Slot& slot, int number) {
  const int sensor_done = eventfd(0, EFD_CLOEXEC);
  const clcam_rect zoom{8 * number, 9 * number / 2, width - 16 * number, height - 9 * number};
  check(clcam_request_create(slot.input.handle, sensor_done, &slot.request));
  for (size_t i = 0; i < streams.size(); ++i) {
    if (number % streams[i].every != 0) continue;
    check(
        clcam_request_add_output(slot.request, streams[i].step, slot.outputs[i].handle, -1, &zoom));
  }
  check(clcam_chain_submit(chain, slot.request));

  // The sensor fills the buffer only now, and then signals its fence.
  std::ranges::fill(slot.input.bytes, 100 + number);
  eventfd_write(sensor_done, 1);
  close(sensor_done);
}

void collect(Streams& streams, Slot& slot, int number) {
  for (size_t i = 0; i < streams.size(); ++i) {
    pollfd done{clcam_request_get_fd(slot.request, streams[i].step), POLLIN, 0};
    if (done.fd < 0) continue;
    poll(&done, 1, -1);
    check(clcam_request_wait(slot.request, streams[i].step, -1));
    const size_t centre =
        static_cast<size_t>(streams[i].info.width) * (streams[i].info.height + 1) / 2;
    if (std::abs(slot.outputs[i].bytes[centre] - (100 + number)) <= 1) ++streams[i].delivered;
  }
  clcam_request_release(slot.request);
}

}  // namespace

int main() {
  Streams streams{{{"preview", nv12(640, 360), 1},
                   {"recording", nv12(960, 540), 2},
                   {"still", nv12(width, height), 10}}};
  const auto sensor = nv12(width, height);
  clcam_device* device = nullptr;
  clcam_chain* chain = nullptr;
  int denoise = 0;
  check(clcam_device_open(nullptr, &device));
  check(clcam_chain_create(device, &sensor, &chain));
  check(clcam_chain_add(chain, CLCAM_INPUT, "denoise", nullptr, &denoise));
  for (Stream& stream : streams)
    check(clcam_chain_add(chain, denoise, "convertscale", &stream.info, &stream.step));
  check(clcam_chain_prepare(chain));

  std::array<Slot, in_flight> slots{Slot(streams), Slot(streams), Slot(streams)};
  for (int number = 0; number < requests + in_flight; ++number) {
    Slot& slot = slots[number % in_flight];
    if (number >= in_flight) collect(streams, slot, number - in_flight);
    if (number >= requests) continue;
    // A HAL knows the sensor's gain for each frame, and so the noise.
    check(clcam_chain_set_number(chain, denoise, "sigma", 0.1 + 0.005 * number));
    submit(chain, streams, slot, number);
  }
  clcam_chain_release(chain);
  clcam_device_release(device);

  for (const Stream& stream : streams)
    std::printf("%s: %d frames\n", stream.name, stream.delivered);
  return std::ranges::all_of(streams,
                             [](const Stream& s) { return s.delivered == requests / s.every; })
             ? 0
             : 1;
}
