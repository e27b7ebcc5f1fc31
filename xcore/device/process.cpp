#include "device/process.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>

#include "clcam/error.hpp"

namespace clcam {
namespace {

std::atomic<bool> has_forked = false;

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
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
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
