// Times each row through each of our interfaces and through its peers, and prints the ratios.
//
//   bench [--size=WxH] [--peers=FILE] [--benchmark_filter=REGEX] [other Google Benchmark flags]
//
// FILE has further peers' times, as lines of "row<TAB>peer<TAB>milliseconds".
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>

#include "c_chain.hpp"
#include "clcam/pool.hpp"
#include "element.hpp"
#include "rows.hpp"

namespace clcam::bench {
namespace {

using namespace test;

bool on_gpu() { return device()->info().kind == DeviceKind::gpu; }

/// Frames stay on the device. On a CPU each result is mapped; a GPU is waited for after a batch.
constexpr int gpu_batch = 100;

Work through_cpp(const Row& row, const HostFrame& in) {
  std::vector<std::shared_ptr<Handler>> handlers;
  std::vector<Frame> frames{Pool(device()).acquire(row.in)};
  {
    const MappedFrame mapped(frames[0], Access::write);
    for (int p = 0; p < row.in.format->planes(); ++p) {
      const ExternalPlane& from = in.external.planes.at(p);
      for (int y = 0; y < row.in.rows(p); ++y)
        std::memcpy(mapped.row(p, y), &in.bytes[from.offset + y * from.stride],
                    row.in.row_bytes(p));
    }
  }
  for (const Step& step : row.steps) {
    handlers.push_back(make(step.handler, step.settings));
    frames.push_back(Pool(device()).acquire(step.out));
  }
  return [=, gpu = on_gpu()] {
    for (int n = 0; n < (gpu ? gpu_batch : 1); ++n) {
      for (std::size_t i = 0; i < handlers.size(); ++i)
        handlers[i]->process(frames[i], frames[i + 1]);
    }
    gpu ? handlers.back()->finish() : void(MappedFrame(frames.back(), Access::read));
  };
}

Work through_c(const Row& row, const HostFrame& in, const HostFrame& out) {
  static const auto shared = created(clcam_device_release, clcam_device_open, nullptr);
  const CChain chain(row.in, shared);
  int last = CLCAM_INPUT;
  for (const Step& step : row.steps)
    last = chain.add(last, step.handler.c_str(), step.out, step.settings);
  return [=, source = c_buffer(in), target = c_buffer(out)] {
    chain.process(source, {{last, target}});
  };
}

/// From host memory, in the pool that the element proposes, to a mapped output.
Work through_elements(const std::string& line, const Row& row, const Picture& picture) {
  const auto harness =
      std::make_shared<Harness>(line, caps_of(row.in), caps_of(row.steps.back().out));
  const Buffer filled = to_buffer(picture);
  const Buffer in =
      own(gst_harness_create_buffer(harness->get(), gst_buffer_get_size(filled.get())));
  GstMapInfo map;
  gst_buffer_map(in.get(), &map, GST_MAP_WRITE);
  gst_buffer_extract(filled.get(), 0, map.data, map.size);
  gst_buffer_unmap(in.get(), &map);
  return [harness, in] {
    const auto touch = [](GstBuffer* buffer, GstMapFlags flags) {
      GstMapInfo mapped;
      for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
        GstMemory* memory = gst_buffer_peek_memory(buffer, i);
        if (gst_memory_map(memory, &mapped, flags) != FALSE) gst_memory_unmap(memory, &mapped);
      }
    };
    touch(in.get(), GST_MAP_WRITE);
    const Buffer out = harness->process(in);
    if (!out) throw std::runtime_error("no output: " + harness->message());
    touch(out.get(), GST_MAP_READ);
  };
}

/// FFmpeg is timed as a whole, less the time of a run that only loops the frame.
double ffmpeg_seconds(const Peer& peer, const Row& row, const HostFrame& in) {
  const std::map<std::string, std::string> formats{{"NV12", "nv12,format=yuv420p"},
                                                   {"RGBA", "rgba"},
                                                   {"P010_10LE", "p010le,format=yuv420p10le"}};
  const std::string& format = formats.at(row.in.format->name);
  const std::string file = temporary_file({in.bytes.begin(), in.bytes.end()});
  const int frames = std::max(8, 60'000'000 / (row.in.width * row.in.height));
  const auto time = [&](int count) {
    const auto start = std::chrono::steady_clock::now();
    const std::string command =
        text("ffmpeg -v error -nostdin -f rawvideo -s ", row.in.width, 'x', row.in.height,
             " -pix_fmt ", format.substr(0, format.find(',')), " -i ", file, " -vf format=", format,
             ",loop=", count, ":1,", peer.line, " -f null -");
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    if (std::system(command.c_str()) != 0) throw std::runtime_error("FFmpeg failed");
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time(1);
  return (time(frames + 1) - time(1)) / frames;
}

Work prepare(const Row& row, const std::string& who, const Peer* peer, const Picture& picture,
             HostFrame& in, HostFrame& out) {
  if (peer != nullptr)
    return peer->prepare ? peer->prepare(in, out) : through_elements(peer->line, row, picture);
  if (who == "C++") return through_cpp(row, in);
  if (who == "C") return through_c(row, in, out);
  std::string line;
  for (const Step& step : row.steps) {
    line += launch_line(step.handler, step.settings) +
            (&step == &row.steps.back() ? "" : " ! " + caps_of(step.out) + " ! ");
  }
  return through_elements(line, row, picture);
}

/// The best milliseconds per frame, by row and then by who did the work.
using Times = std::map<std::string, std::map<std::string, double>>;

/// Setting up is slow, so each benchmark runs once, and times several rounds by itself.
void measure(benchmark::State& state, const Row& row, const std::string& who, const Peer* peer,
             Times& times) try {
  static Picture picture;
  if (picture.info != row.in) picture = scene(row.in);
  HostFrame in(picture);
  HostFrame out(row.steps.back().out);
  double best = INFINITY;
  if (peer != nullptr && peer->kind == Peer::Kind::ffmpeg) {
    best = ffmpeg_seconds(*peer, row, in);
  } else {
    const Work work = prepare(row, who, peer, picture, in, out);
    for (int i = 0; i < 3; ++i) work();
    for (int round = 0; round < 5; ++round) {
      const auto start = std::chrono::steady_clock::now();
      std::chrono::duration<double> elapsed{};
      int frames = 0;
      for (; elapsed.count() < (on_gpu() ? 0.015 : 0.05);
           elapsed = std::chrono::steady_clock::now() - start) {
        work();
        frames += who == "C++" && on_gpu() ? gpu_batch : 1;
      }
      best = std::min(best, elapsed.count() / frames);
    }
  }
  for ([[maybe_unused]] const auto once : state) state.SetIterationTime(best);
  times[row.name][who] = 1e3 * best;
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
}

std::string describe(const Row& row, std::map<std::string, double> times, double& worst) {
  std::ostringstream line;
  line << std::fixed << std::setprecision(3) << "| " << row.name;
  const std::map<std::string, double> all = times;
  for (const char* who : {"C++", "C", "element"}) {
    all.contains(who) ? line << " | " << all.at(who) : line << " | ";
    times.erase(who);
  }
  line << " |";
  const char* separator = " ";
  for (const auto& [name, time] : times) {
    const auto peer = std::ranges::find(row.peers, name, &Peer::name);
    const char* ours =
        peer == row.peers.end() || peer->kind == Peer::Kind::library ? "C++" : "element";
    const double ratio = all.contains(ours) ? time / all.at(ours) : INFINITY;
    worst = std::min(worst, ratio);
    line << std::exchange(separator, "; ") << name << ' ' << std::setprecision(3) << time << " ("
         << std::setprecision(1) << ratio << "x)";
  }
  return line.str() + " |";
}

void print_table(const std::vector<Row>& all, Times& times, Size size) {
  std::multimap<double, std::string> lines;
  for (const Row& row : all) {
    double worst = INFINITY;
    if (!times.contains(row.name)) continue;
    const std::string line = describe(row, times[row.name], worst);
    lines.emplace(worst, line);
  }
  std::cout << '\n'
            << device()->info().name << ", " << size.width << 'x' << size.height
            << ", ms per frame, worst ratio first\n\n"
            << "| Work | C++ | C | Element | Peers, and how many times as fast we are "
               "|\n|---|---|---|---|---|\n";
  for (const auto& [ratio, line] : lines) std::cout << line << '\n';
}

int run_all(const std::vector<std::string>& flags) {
  Size size = on_gpu() ? Size{3840, 2160} : Size{1920, 1080};
  Times times;
  for (const auto& flag : flags) {
    char by = 0;
    if (flag.starts_with("--size=") &&
        std::istringstream(flag.substr(7)) >> size.width >> by >> size.height)
      continue;
    if (!flag.starts_with("--peers=")) throw std::runtime_error("unknown flag " + flag);
    std::ifstream file(flag.substr(8));
    for (std::string row, peer;
         std::getline(file >> std::ws, row, '\t') && std::getline(file, peer, '\t');)
      file >> times[row][peer];
  }
  const std::vector<Row> all = rows(size, on_gpu());
  for (const Row& row : all) {
    const auto add = [&](const std::string& who, const Peer* peer) {
      benchmark::RegisterBenchmark((row.name + '/' + who).c_str(), measure, std::cref(row), who,
                                   peer, std::ref(times))
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    };
    add("C++", nullptr);
    add("C", nullptr);
    if (!row.steps.back().out.format->is_float()) add("element", nullptr);
    for (const Peer& peer : row.peers) add(peer.name, &peer);
  }
  benchmark::RunSpecifiedBenchmarks();
  print_table(all, times, size);
  return 0;
}

}  // namespace
}  // namespace clcam::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  return clcam::bench::run_all({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
