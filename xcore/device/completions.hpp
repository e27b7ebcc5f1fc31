// Waiting for the device without burning a core.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <thread>

#include "clcam/device.hpp"
#include "device/opencl.hpp"

namespace clcam {

/// Blocks until all the commands have ended, and then throws if one failed. Their queues must have
/// been flushed.
void wait_for(const DeviceInfo& device, const Events& events);

/// A thread that runs callbacks in order, each once its commands have ended. It starts with the
/// first callback. Thread-safe.
class CompletionThread {
 public:
  /// Is given null, or the first failure among the commands.
  using Callback = std::function<void(const std::exception_ptr&)>;

  explicit CompletionThread(const DeviceInfo& device);
  /// Runs the callbacks that are still due.
  ~CompletionThread();

  /// The events' queues must be flushed.
  void after(Events events, Callback done);
  /// Whether no callback is waiting for its turn.
  [[nodiscard]] bool is_idle() const;
  /// Whether the caller is one of its callbacks, which must not wait for a later one.
  [[nodiscard]] bool is_current() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace clcam
