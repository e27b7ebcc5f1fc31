// Waiting for the device without burning a core.
#pragma once

#include <memory>
#include <thread>

#include "clcam/importer.hpp"
#include "device/opencl.hpp"

namespace clcam {

/// Owns the device's completion thread. The events' queues must have been flushed.
class Waiter {
 public:
  /// GPU drivers spin inside clWaitForEvents, so there it polls between sleeps instead.
  explicit Waiter(bool poll);
  /// Runs the callbacks that are still due.
  ~Waiter();

  /// Blocks until all have ended, and then throws if one failed.
  void wait(const Events& events) const;
  /// Calls `done` on the completion thread once all have ended. Callbacks run in order.
  void after(Events events, Completion done);
  /// Whether no callback is waiting for its turn.
  [[nodiscard]] bool is_idle() const;

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

}  // namespace clcam
