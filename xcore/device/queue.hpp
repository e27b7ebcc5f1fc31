// Where one graph's commands go. Each graph has its own, so that none holds up another.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "device/completions.hpp"
#include "device/programs.hpp"
#include "device/tuning.hpp"

namespace clcam {

/// In-order OpenCL queues, and a thread for callbacks. Kernels need no events between them, and
/// transfers overlap with kernels and with each other. The graph's lock guards all but the
/// OpenCL queues and `completions`.
class Queue {
 public:
  /// Without a priority it takes no part in the device's Precedence.
  Queue(Runtime& runtime, cl::CommandQueue kernels, std::optional<Priority> priority);
  Queue(const Queue&) = delete;
  /// Waits for its commands and callbacks.
  ~Queue();

  [[nodiscard]] std::shared_ptr<Device> device() const;

  /// Issues a command, which is given its queue and the place for its event.
  using Command = std::function<void(const cl::CommandQueue&, const Events* after, cl::Event*)>;
  /// Runs a command in the order of `kernels`, and after the events. It waits only if it must give
  /// way to a queue of higher priority.
  cl::Event issue(const Command& command, Events& after, bool is_profiled);
  /// Sends what has been issued to the device.
  void flush();
  [[nodiscard]] bool gives_way() const;

  /// Whether the program is built. If not, it joins those that take_awaited() returns.
  bool has_or_awaits(const PendingProgram& program);
  std::vector<PendingProgram> take_awaited() { return std::exchange(awaited_, {}); }
  [[nodiscard]] bool awaits_programs() const { return !awaited_.empty(); }

  Runtime& runtime;
  const DeviceInfo& info;
  const DeviceTuning& tuning;
  const cl::CommandQueue kernels;
  const cl::CommandQueue uploads;
  const cl::CommandQueue downloads;
  CompletionThread completions;

 private:
  std::optional<Priority> priority_;
  cl::CommandQueue profiled_;  ///< Profiling slows every launch, so it has a queue of its own.
  cl::Event last_;
  std::vector<PendingProgram> awaited_;
};

/// Keeps work of a low priority out of the way of the rest. Few drivers do that themselves, and
/// none interrupts a kernel. So a queue that is outranked launches one kernel at a time, each once
/// the frames that higher queues have in flight are done. Thread-safe.
class Precedence {
 public:
  void join(const Queue& queue, Priority priority);
  void leave(const Queue& queue);

  [[nodiscard]] bool is_outranked(Priority priority) const { return priority < highest_; }
  /// Tells the outranked queues about the last command of a frame.
  void note_frame(const Queue& queue, Priority priority, const cl::Event& last);
  /// The last commands of the queues above this priority.
  Events frames_above(Priority priority);

 private:
  void find_extremes();

  std::atomic<Priority> lowest_ = Priority::normal;
  std::atomic<Priority> highest_ = Priority::normal;
  std::mutex mutex_;
  std::map<const Queue*, std::pair<Priority, cl::Event>> members_;
};

}  // namespace clcam
