// Many live cameras through the main job: dropped frames, latency, and the processor time that it
// takes to wait for the device.
//
//   streams [CAMERAS [SECONDS [recorder]]]
//
// With `recorder`, the cameras are denoised, and go into one mosaic and one tensor instead.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <future>
#include <iostream>
#include <map>
#include <thread>

#include "clcam/pool.hpp"
#include "contenders.hpp"

namespace {

using namespace clcam;
using namespace clcam::bench;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int frame_rate = 30;
constexpr auto period = std::chrono::nanoseconds(1'000'000'000 / frame_rate);

Row row_named(std::string_view name, Size size) {
  const auto all = rows(size, true);
  return *std::ranges::find(all, name, &Row::name);
}

/// From each frame's capture to its mapped result. A frame is dropped if the next one is due first.
std::vector<double> run_camera(const Work& work, Clock::time_point start, int frames) {
  std::vector<double> latencies;
  for (int n = 0; n < frames; ++n) {
    const auto captured = start + n * period;
    if (Clock::now() > captured + period) continue;
    std::this_thread::sleep_until(captured);
    work();
    latencies.push_back(Milliseconds(Clock::now() - captured).count());
  }
  return latencies;
}

/// The cameras are not in step: their frames are spread evenly over the period.
void run_cameras(int cameras, int seconds) {
  const Row row = row_named("main job", {1920, 1080});
  const Material material(row, {});
  std::vector<Work> works;
  for (int i = 0; i < cameras; ++i) {
    works.push_back(through_elements(row, material));
    for (int warm_up = 0; warm_up < 3; ++warm_up) works.back()();
  }
  std::vector<std::future<std::vector<double>>> running;
  running.reserve(cameras);
  const auto start = Clock::now() + std::chrono::milliseconds(100);
  for (int i = 0; i < cameras; ++i) {
    running.push_back(std::async(std::launch::async, run_camera, works[i],
                                 start + period * i / cameras, seconds * frame_rate));
  }
  std::vector<double> all;
  for (auto& camera : running) std::ranges::copy(camera.get(), std::back_inserter(all));
  std::ranges::sort(all);
  std::cout << cameras << " cameras of 1080p30: " << all.size() << " frames, "
            << cameras * seconds * frame_rate - std::ssize(all) << " dropped; latency "
            << all[all.size() / 2] << " ms at the median, " << all[all.size() * 99 / 100]
            << " at the 99th percentile and " << all.back() << " at most\n";
}

/// Frames are in ordinary memory, and a camera drops one if two are waiting. The mosaic and the
/// tensor are mapped.
void run_recorder(int cameras, int seconds) {
  std::string line =
      "clcompositor name=mosaic layout=grid ! queue ! fakesink name=screen sync=false "
      "cltensor name=batch width=640 height=640 type=uint8 ! queue ! fakesink name=detector "
      "sync=false";
  for (int i = 0; i < cameras; ++i) {
    line += text(" videotestsrc num-buffers=1 pattern=snow ! ",
                 test::caps_of(test::info_of("NV12", 1920, 1080)),
                 " ! imagefreeze is-live=true ! video/x-raw,framerate=30/1 ! queue "
                 "leaky=downstream max-size-buffers=2 name=in",
                 i, " ! cldenoise ! tee name=out", i, " out", i, ". ! queue ! mosaic. out", i,
                 ". ! queue ! batch.");
  }
  std::map<std::string, std::atomic<int>> counts;
  const test::Pipeline pipeline(line);
  for (const char* name : {"screen", "detector"}) {
    pipeline.watch(name, [&count = counts[name]](GstBuffer* buffer) {
      guint8 byte = 0;
      count += static_cast<int>(gst_buffer_extract(buffer, 0, &byte, 1));
    });
  }
  for (int i = 0; i < 2 * cameras; ++i) {
    const char* side = i % 2 == 0 ? "in" : "out";
    pipeline.watch(text(side, i / 2).c_str(), [&count = counts[side]](GstBuffer*) { ++count; });
  }
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  while (counts["screen"] < 3 * frame_rate || counts["detector"] < 3 * frame_rate) {
    if (const std::string error = pipeline.error(); !error.empty()) throw std::runtime_error(error);
    std::this_thread::sleep_for(period);
  }
  for (auto& [name, count] : counts) count = 0;
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  std::cout << cameras << " cameras of 1080p30: " << counts["out"] << " of " << counts["in"]
            << " frames denoised, " << counts["screen"] << " mosaics and " << counts["detector"]
            << " tensors in " << seconds << " seconds\n";
}

double processor_ms() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// All threads count, the driver's too.
void measure_waiting(const char* name) {
  const Row row = row_named(name, {3840, 2160});
  const Material material(row, {});
  const auto handler = test::make(row.steps[0].handler, row.steps[0].settings);
  const Frame in = test::to_device(material.in->host);
  const Frame out = Pool(test::device()).acquire(row.steps[0].out);
  double waited = 0;
  double used = 0;
  for (int n = -3; n < 300; ++n) {
    handler->process(in, out);
    const auto [start, before] = std::pair(Clock::now(), processor_ms());
    handler->finish();
    if (n < 0) continue;
    used += processor_ms() - before;
    waited += Milliseconds(Clock::now() - start).count();
  }
  std::cout << "Waiting for " << name << " takes " << 100 * used / waited << "% of a core\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const bool records = argc > 3 && argv[3] == std::string_view("recorder");
  (records ? run_recorder : run_cameras)(argc > 1 ? std::stoi(argv[1]) : 64,
                                         argc > 2 ? std::stoi(argv[2]) : 10);
  // On a CPU, the kernels themselves would be counted.
  if (on_gpu() && !records)
    std::ranges::for_each(std::array{"denoise NV12", "denoise best NV12"}, measure_waiting);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
