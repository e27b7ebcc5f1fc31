#include "device/waiter.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

namespace clcam {
namespace {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

/// Sleeps grow with the wait, so that long kernels cost few wake-ups and short ones little delay.
/// The shortest sleep that Linux gives outlasts a dozen short kernels. So a wait begins without
/// any, unless this thread's last one showed that to be a waste.
class Dozer {
 public:
  ~Dozer() {
    if (has_dozed_) was_short = Clock::now() - start_ < 300us;
  }

  void doze() {
    has_dozed_ = true;
    const Clock::duration waited = Clock::now() - start_;
    if (was_short && waited < 100us) return std::this_thread::yield();
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 50us, 1ms));
  }

 private:
  static inline thread_local bool was_short = true;
  Clock::time_point start_ = Clock::now();
  bool has_dozed_ = false;
};

std::exception_ptr wait_for_all(const Events& events, bool poll) {
  Dozer dozer;
  std::exception_ptr first_error;
  // The last is likely to end last, which leaves one wait in all.
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    try {
      while (!is_complete(*event)) {
        // A failed command makes clWaitForEvents fail too; is_complete() then names the cause.
        if (poll || clWaitForEvents(1, &(*event)()) != CL_SUCCESS) dozer.doze();
      }
    } catch (...) {
      first_error = current_error();
      // If only the query failed, the command may still be using the caller's memory.
      clWaitForEvents(1, &(*event)());
    }
  }
  // Reading a status does not make a command's writes visible to the host, and waiting does.
  if (!events.empty()) clWaitForEvents(static_cast<cl_uint>(events.size()), &events.front()());
  return first_error;
}

}  // namespace

struct Waiter::Queue {
  bool poll = false;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<Events, Completion>> due;
  bool closing = false;

  /// Serves one callback. Returns false once closed and empty.
  bool serve() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return closing || !due.empty(); });
    if (due.empty()) return false;
    const auto [events, done] = std::move(due.front());
    due.pop_front();
    lock.unlock();
    done(wait_for_all(events, poll));
    return true;
  }
};

Waiter::Waiter(bool poll) : queue_(std::make_shared<Queue>()) {
  queue_->poll = poll;
  thread_ = std::thread([queue = queue_] {
    while (queue->serve()) {
    }
  });
}

Waiter::~Waiter() {
  {
    const std::lock_guard lock(queue_->mutex);
    queue_->closing = true;
  }
  queue_->changed.notify_one();
  // A callback may drop the last reference to the device, and a thread cannot join itself.
  if (thread_.get_id() == std::this_thread::get_id()) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void Waiter::wait(const Events& events) const {
  if (const auto error = wait_for_all(events, queue_->poll)) std::rethrow_exception(error);
}

void Waiter::after(Events events, Completion done) {
  {
    const std::lock_guard lock(queue_->mutex);
    queue_->due.emplace_back(std::move(events), std::move(done));
  }
  queue_->changed.notify_one();
}

bool Waiter::is_idle() const {
  const std::lock_guard lock(queue_->mutex);
  return queue_->due.empty();
}

}  // namespace clcam
