// Threads that share the copying of a large frame, since one core cannot keep a bus busy.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace clcam {

/// Thread-safe. The threads start when they are first needed.
class CopyThreads {
 public:
  ~CopyThreads();

  /// Calls `task` with each number below `count`, here and on the threads that are free. Once all
  /// calls have ended, throws what the first failed one threw.
  void run(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  struct Copy {
    const std::function<void(std::size_t)>& task;
    std::size_t count;
    std::size_t started = 0;
    std::size_t ended = 0;
    std::exception_ptr error{};
  };

  /// Runs the copy's next task, with the lock released meanwhile.
  void advance(Copy& copy, std::unique_lock<std::mutex>& lock);
  void serve();

  std::mutex mutex_;
  std::condition_variable copy_added_;
  std::condition_variable copy_ended_;
  std::deque<Copy*> copies_;  ///< Those with tasks that have not started.
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace clcam
