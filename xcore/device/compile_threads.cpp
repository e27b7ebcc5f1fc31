#include "device/compile_threads.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <set>
#include <utility>

#include "device/process.hpp"

namespace clcam {
namespace {

/// A thread waits this long for another task, since it may own a process that is slow to start.
constexpr std::chrono::seconds patience(3);

class CompileThreads {
 public:
  /// Never destroyed, since its threads outlive main().
  static CompileThreads& instance() {
    static auto* threads = new CompileThreads;
    return *threads;
  }

  void add(std::string key, std::function<void(bool)> run) {
    std::unique_lock lock(mutex_);
    if (is_exiting_) return lock.unlock(), run(true);
    // The newest goes first, so that a change to a running stream waits behind nobody's start.
    waiting_.push_front({std::move(key), std::move(run)});
    const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
    if (threads_ < std::min<std::size_t>(waiting_.size() + running_.size(), cores)) {
      start_detached_thread(
          "clcam-compile", [this] { serve(); }, [] { instance().stop(); });
      ++threads_;
    }
    changed_.notify_all();
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    is_exiting_ = true;
    for (const Task& task : std::exchange(waiting_, {})) task.run(true);
    changed_.notify_all();
  }

 private:
  struct Task {
    std::string key;
    std::function<void(bool)> run;
  };

  void serve() {
    std::unique_lock lock(mutex_);
    auto next = waiting_.end();
    const auto finds_task = [&] {
      next = std::ranges::find_if(waiting_, [this](auto& t) { return !running_.contains(t.key); });
      return next != waiting_.end() || is_exiting_;
    };
    while (changed_.wait_for(lock, patience, finds_task) && !is_exiting_) {
      Task task = std::move(*next);
      waiting_.erase(next);
      running_.insert(task.key);
      lock.unlock();
      std::exchange(task.run, {})(false);
      lock.lock();
      running_.erase(task.key);
      changed_.notify_all();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Task> waiting_;
  std::set<std::string> running_;
  std::size_t threads_ = 0;
  bool is_exiting_ = false;
};

}  // namespace

void compile_in_background(std::string key, std::function<void(bool is_exiting)> task) {
  CompileThreads::instance().add(std::move(key), std::move(task));
}

}  // namespace clcam
