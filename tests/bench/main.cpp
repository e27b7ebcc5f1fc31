// Times each row through each of our interfaces and through its peers, and prints the ratios.
//
//   bench [--size=WxH]... [--only=REGEX] [--peers=FILE] [--time=MS] [--ordinary] [other flags]
//
// --only picks among the columns and peers. FILE has further peers' times at 3840x2160, as lines of
// "row<TAB>peer<TAB>milliseconds". --time is how long each row is raced. Other flags are Google
// Benchmark's.
#include <benchmark/benchmark.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <regex>

#include "contenders.hpp"
#include "limits.hpp"
#include "report.hpp"

namespace clcam::bench {
namespace {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

struct Options {
  std::vector<Size> sizes;
  std::regex only{""};
  std::chrono::milliseconds time{on_gpu() ? 200 : 800};
  std::map<std::string, Times> given;  ///< By row.
};

Options parse(const std::vector<std::string>& flags) {
  Options options;
  for (const auto& flag : flags) {
    std::smatch parts;
    if (std::regex_match(flag, parts, std::regex(R"(--size=(\d+)x(\d+))"))) {
      options.sizes.push_back({std::stoi(parts[1]), std::stoi(parts[2])});
    } else if (flag.starts_with("--only=")) {
      options.only = flag.substr(7);
    } else if (flag == "--ordinary") {
      Input::is_never_pooled = true;
    } else if (flag.starts_with("--time=")) {
      options.time = std::chrono::milliseconds(std::stoi(flag.substr(7)));
    } else if (flag.starts_with("--peers=")) {
      std::ifstream file(flag.substr(8));
      for (std::string row, peer;
           std::getline(file >> std::ws, row, '\t') && std::getline(file, peer, '\t');)
        file >> options.given[row][peer];
    } else {
      throw std::runtime_error("unknown flag " + flag);
    }
  }
  if (options.sizes.empty()) options.sizes = {{320, 240}, {1366, 770}, {1920, 1080}, {3840, 2160}};
  return options;
}

/// Milliseconds for each call, over a short while.
double time_round(const Work& work) {
  // A queue takes a few frames to fill.
  if (on_gpu()) work(), work();
  const auto start = Clock::now();
  int calls = 0;
  do {
    work();
    ++calls;
  } while (Clock::now() - start < std::chrono::milliseconds(8));
  return 1e3 * Seconds(Clock::now() - start).count() / calls;
}

/// The contenders take turns, so that a busy spell of the machine hits them all alike.
Times race(const Row& row, const Options& options) {
  const std::regex& only = options.only;
  Material material(row, layout_for(row.in));
  std::map<std::string, Work> works;
  const auto enter = [&](const std::string& name, const std::function<Work()>& prepare) {
    if (std::regex_search(name, only)) works[name] = prepare();
  };
  enter(cpp, [&] { return through_cpp(row, material); });
  enter(c, [&] { return through_c(row, material); });
  if (!row.steps.back().out.format->is_float() || row.steps.back().out.is_data()) {
    enter(element, [&] { return through_elements(row, material); });
    if (on_gpu() && !handler_type(row.steps[0].handler).abilities.joins_streams())
      enter(queued, [&] { return through_elements(row, material, {}, true); });
  }
  enter(copy, [&] { return copy_limit(row, frames_per_call()); });
  if (on_gpu()) enter(bus, [&] { return bus_limit(row); });
  Times times;
  for (const Peer& peer : row.peers) {
    if (peer.kind == Peer::Kind::library) {
      enter(peer.name, [&] { return peer.prepare(material.in->host, material.out); });
    } else if (peer.kind != Peer::Kind::ffmpeg) {
      enter(peer.name, [&] {
        return through_elements(row, material, peer.line, peer.kind == Peer::Kind::queued);
      });
    } else if (std::regex_search(peer.name, only)) {
      times[peer.name] = 1e3 * ffmpeg_seconds(row, material, peer.line);
    }
  }

  for (const auto& [name, work] : works) work(), work();
  const auto end = Clock::now() + options.time;
  for (int round = 0; round < 3 || Clock::now() < end; ++round) {
    for (const auto& [name, work] : works) {
      const double time = time_round(work) / (name == cpp || name == copy ? frames_per_call() : 1);
      times[name] = round == 0 ? time : std::min(times[name], time);
    }
  }
  return times;
}

void measure(benchmark::State& state, const Row& row, const Options& options, Report& report) try {
  Times times = race(row, options);
  if (row.in.size() == Size{3840, 2160} && options.given.contains(row.name))
    times.merge(Times(options.given.at(row.name)));
  for ([[maybe_unused]] const auto once : state)
    state.SetIterationTime(times.contains(cpp) ? times[cpp] / 1e3 : 0);
  for (const auto& [name, time] : times) state.counters[name] = time;
  report.add(row, times);
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
}

void run_all(const Options& options) {
  Report report;
  for (const Size size : options.sizes) {
    for (const Row& row : rows(size, on_gpu())) {
      // Setting up is slow, so each benchmark runs once, and times its own rounds.
      benchmark::RegisterBenchmark(text(row.name, '/', size.width, 'x', size.height).c_str(),
                                   measure, row, std::cref(options), std::ref(report))
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  report.print(std::cout, test::device()->info().name);
}

}  // namespace
}  // namespace clcam::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  clcam::bench::run_all(clcam::bench::parse({argv + 1, argv + argc}));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
