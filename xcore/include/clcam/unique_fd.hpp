// Owning file descriptors, and waiting on them.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <span>
#include <system_error>
#include <utility>

#include "clcam/error.hpp"

namespace clcam {

/// What could not be done, and the place that tried.
struct FailedAction {
  // NOLINTNEXTLINE(google-explicit-constructor)
  FailedAction(const char* words, SourcePlace place = SourcePlace::here())
      : words(words), place(place) {}
  const char* words;
  SourcePlace place;
};

/// Throws an Error that ends with the meaning of errno.
template <class... Parts>
[[noreturn]] void fail_with_errno(FailedAction action, const Parts&... parts) {
  fail({Errc::io, action.place}, action.words, parts..., ": ",
       std::generic_category().message(errno));
}

/// poll(), which goes on after a signal. Throws if it fails.
inline void poll_fds(std::span<pollfd> fds, int timeout_ms) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + milliseconds(timeout_ms);
  while (poll(fds.data(), fds.size(), timeout_ms) < 0) {
    if (errno != EINTR) fail_with_errno("cannot wait on a descriptor");
    const auto left = ceil<milliseconds>(deadline - steady_clock::now());
    if (timeout_ms > 0) timeout_ms = std::max(static_cast<int>(left.count()), 0);
  }
}

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() {
    if (fd_ >= 0) close(fd_);
  }

  /// A second descriptor for what `fd` refers to. Throws if `fd` is not open.
  static UniqueFd duplicate(int fd) {
    UniqueFd copy(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!copy) fail_with_errno("cannot use fd ", fd);
    return copy;
  }

  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

}  // namespace clcam
