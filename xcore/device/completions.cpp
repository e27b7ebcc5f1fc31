#include "device/completions.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "device/process.hpp"

namespace clcam {
namespace {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

/// Sleeps grow with the wait, so that long kernels cost few wake-ups and short ones little delay.
/// The shortest sleep that Linux gives outlasts a dozen short kernels. So a wait begins without
/// any, unless this thread's last one showed that to be a waste.
class Backoff {
 public:
  ~Backoff() {
    if (has_paused_) was_short = Clock::now() - start_ < 300us;
  }

  void pause() {
    has_paused_ = true;
    const Clock::duration waited = Clock::now() - start_;
    if (was_short && waited < 100us) return std::this_thread::yield();
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 50us, 1ms));
  }

 private:
  static inline thread_local bool was_short = true;
  Clock::time_point start_ = Clock::now();
  bool has_paused_ = false;
};

/// GPU drivers spin inside clWaitForEvents, so there we poll between sleeps instead.
bool needs_polling(const DeviceInfo& device) { return device.kind == DeviceKind::gpu; }

std::exception_ptr wait_for_all(const Events& events, bool poll) {
  Backoff backoff;
  std::exception_ptr first_error;
  // The last is likely to end last, which leaves one wait in all.
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    try {
      while (!is_complete(*event)) {
        // A failed command makes clWaitForEvents fail too; is_complete() then names the cause.
        if (poll || clWaitForEvents(1, &(*event)()) != CL_SUCCESS) backoff.pause();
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

void wait_for(const DeviceInfo& device, const Events& events) {
  if (const auto error = wait_for_all(events, needs_polling(device))) std::rethrow_exception(error);
}

struct CompletionThread::State {
  bool polls = false;
  std::mutex mutex;  ///< Guards what follows.
  std::condition_variable changed;
  std::deque<std::pair<Events, Callback>> due;
  bool closing = false;
  std::thread thread;

  /// Runs one callback. Returns false once closed and empty.
  bool serve() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return closing || !due.empty(); });
    if (due.empty()) return false;
    const auto [events, done] = std::move(due.front());
    due.pop_front();
    lock.unlock();
    done(wait_for_all(events, polls));
    return true;
  }
};

CompletionThread::CompletionThread(const DeviceInfo& device) : state_(std::make_shared<State>()) {
  state_->polls = needs_polling(device);
}

CompletionThread::~CompletionThread() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->closing = true;
  }
  state_->changed.notify_one();
  if (!state_->thread.joinable()) return;
  // A callback may drop the last reference to our owner, and a thread cannot join itself.
  is_current() ? state_->thread.detach() : state_->thread.join();
}

void CompletionThread::after(Events events, Callback done) {
  {
    const std::lock_guard lock(state_->mutex);
    if (!state_->thread.joinable()) {
      state_->thread = start_thread("clcam-complete", [state = state_] {
        while (state->serve()) {
        }
      });
    }
    state_->due.emplace_back(std::move(events), std::move(done));
  }
  state_->changed.notify_one();
}

bool CompletionThread::is_idle() const {
  const std::lock_guard lock(state_->mutex);
  return state_->due.empty();
}

bool CompletionThread::is_current() const {
  const std::lock_guard lock(state_->mutex);
  return state_->thread.get_id() == std::this_thread::get_id();
}

}  // namespace clcam
