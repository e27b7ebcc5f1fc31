#include "device/process.hpp"

#include <pthread.h>

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <set>
#include <utility>

#include "clcam/error.hpp"

namespace clcam {
namespace {

std::atomic<bool> has_forked = false;

struct DetachedThreads {
  std::mutex mutex;
  std::condition_variable ended;
  int count = 0;
  std::set<void (*)()> hurries;
};

/// Never destroyed, since the threads outlive main().
DetachedThreads& detached() {
  static auto* threads = new DetachedThreads;
  return *threads;
}

void wait_for_detached_threads() {
  if (has_forked) return;
  std::unique_lock lock(detached().mutex);
  const auto hurries = detached().hurries;
  lock.unlock();
  for (const auto hurry : hurries) hurry();
  lock.lock();
  detached().ended.wait(lock, [] { return detached().count == 0; });
}

/// A compiler makes static objects as it goes, and exit() destroys those before it calls our older
/// atexit() function. What it destroys even earlier are the exiting thread's own objects.
struct ExitWatch {
  ~ExitWatch() {
    if (gettid() == getpid()) wait_for_detached_threads();
  }
};

bool watch_this_thread() {
  thread_local const ExitWatch watch;
  return true;
}

/// The main thread is usually the one that loads the library.
[[maybe_unused]] const bool is_watching = watch_this_thread();

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

std::thread start_thread(const char* name, std::function<void()> body) {
  const SignalsBlocked blocked;
  return std::thread([name, body = std::move(body)]() mutable {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

void start_detached_thread(const char* name, std::function<void()> body, void (*hurry)()) {
  [[maybe_unused]] static const int is_registered = std::atexit(wait_for_detached_threads);
  watch_this_thread();
  const std::lock_guard lock(detached().mutex);
  start_thread(name, [body = std::move(body)]() mutable {
    std::exchange(body, {})();
    const std::lock_guard own(detached().mutex);
    --detached().count;
    detached().ended.notify_all();
  }).detach();
  ++detached().count;
  if (hurry != nullptr) detached().hurries.insert(hurry);
}

void watch_for_fork() {
  static std::once_flag once;
  std::call_once(
      once, pthread_atfork, nullptr, nullptr, +[] { has_forked = true; });
}

bool is_forked_child() { return has_forked; }

void refuse_forked_child() {
  if (!has_forked) return;
  fail(Errc::unsupported,
       "OpenCL does not work after fork(); fork before the first use of clcam, or exec afterwards");
}

}  // namespace clcam
