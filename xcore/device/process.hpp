// Being a good guest in the application's process: its signals, its forks and its exit.
#pragma once

#include <csignal>
#include <functional>
#include <thread>

namespace clcam {

/// While this lives the calling thread takes no signal, except those that its own faults raise.
/// Threads that it starts meanwhile, a driver's among them, inherit that for good. So the
/// application's signals reach only the application's threads.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t before_{};
};

/// A thread that takes no signals. Linux shows up to 15 characters of `name`.
std::thread start_thread(const char* name, std::function<void()> body);

/// The same for a thread that nobody joins. An exit waits for it, since a driver crashes if it is
/// torn down at work. Before that it calls `hurry`, if there is one.
void start_detached_thread(const char* name, std::function<void()> body, void (*hurry)() = nullptr);

/// Call this before the first use of a driver.
void watch_for_fork();
/// Whether this process is a fork of one that had used a driver. Such a child has neither our
/// threads nor the driver's, so anything that waits for them would hang.
bool is_forked_child();
/// Throws in such a child.
void refuse_forked_child();

}  // namespace clcam
