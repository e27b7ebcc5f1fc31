// The part of a Handler that lives on a device.
#pragma once

#include <algorithm>
#include <deque>

#include "clcam/pool.hpp"
#include "graph/runner.hpp"

namespace clcam {

/// Cuts out a part that no view can express, such as one at an odd offset in 4:2:0, and
/// letterboxes a part of another shape.
class Cropper {
 public:
  explicit Cropper(const std::shared_ptr<Device>& device)
      : runner_(handler_type("convertscale"), device), pool_(device) {}

  [[nodiscard]] const Operation* latest() const { return runner_.latest(); }

  Frame crop(Batch& batch, Frame in, const Rect& area, Size size) {
    FrameInfo info = in.info;
    info.width = size.width;
    info.height = size.height;
    in.info.window = area;
    Frame out = pool_.acquire(info);
    runner_.run(batch, in, out);
    return out;
  }

 private:
  Runner runner_;
  Pool pool_;
};

struct Work {
  struct Flight {
    Events kernels;
    std::uint64_t profiled_pixels;
    bool watched = false;  ///< Whether someone else reports its failure.
  };

  std::shared_ptr<Device> device;
  Runner runner;
  std::uint64_t version = 0;
  std::optional<Cropper> cropper{};
  bool cropped = false;  ///< Whether the last frame went through the cropper.
  std::deque<Flight> flights{};
  /// The parameters that the runner was last given, until a frame has tried them, and the last
  /// ones that worked.
  std::unique_ptr<Operation> untried{};
  std::unique_ptr<Operation> proven{};
  std::vector<std::string> warnings{};

  void run(Batch& batch, const HandlerType& type, Frame in, const Rect& visible, Size size,
           const Frame& out) {
    // The defaults depend on the size, which must be that of the whole frame.
    if (visible.size() != in.info.size()) in.info = runner.with_colour_settled(in.info);
    cropped = false;
    if (in.can_view(visible) && visible.size() == size) {
      in = in.view(visible);
    } else if (type.abilities.crops) {
      in.info.window = visible;
    } else {
      if (!cropper) cropper.emplace(device);
      in = cropper->crop(batch, in, visible, size);
      cropped = true;
    }
    runner.run(batch, in, out);
  }

  template <class Step>
  void run_forgivingly(bool forgiving, const Step& step) {
    try {
      step();
      if (untried) proven = std::move(untried);
    } catch (const Error& error) {
      if (!forgiving || !untried || !proven || error.code() != Errc::invalid_argument) throw;
      warnings.push_back(text(error.what(), " (keeping the last values that worked)"));
      untried.reset();
      runner.update(*proven);
      step();
    }
  }

  /// Retires finished frames, waiting while more than `allowed` are in flight.
  void land(std::size_t allowed, Statistics& statistics) {
    try {
      while (!flights.empty()) {
        const Events& kernels = flights.front().kernels;
        if (!std::all_of(kernels.rbegin(), kernels.rend(), is_complete)) {
          if (flights.size() <= allowed) return;
          device->runtime().waiter.wait(kernels);
        }
        record_time(flights.front(), statistics);
        flights.pop_front();
      }
    } catch (...) {
      // The history may come from the failed frame, and one failure is reported once.
      const bool watched = flights.front().watched;
      flights.clear();
      runner.reset();
      if (!watched) throw;
    }
  }

  static void record_time(const Flight& flight, Statistics& statistics) {
    if (flight.profiled_pixels == 0) return;
    for (const auto& kernel : flight.kernels) {
      statistics.kernel_ns += kernel.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                              kernel.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    }
    statistics.profiled_pixels += flight.profiled_pixels;
  }
};

}  // namespace clcam
