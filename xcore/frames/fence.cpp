#include "clcam/fence.hpp"

#include <linux/sync_file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

namespace clcam {
namespace {

/// A HostFence is a socket that is sent one message: this, and then an Errc or 0. Looking at a
/// message does not remove it, so the fence stays readable, under any descriptor and in any
/// process.
constexpr std::uint32_t signature = 0x636c636d;
using Message = std::array<std::uint32_t, 2>;

Errc code_of(const std::exception_ptr& error) noexcept try {
  std::rethrow_exception(error);
} catch (const Error& known) {
  return known.code();
} catch (...) {
  return Errc::driver;
}

}  // namespace

HostFence::HostFence() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_with_errno("cannot create a fence");
  waiting_end_ = UniqueFd(ends[0]);
  signalling_end_ = UniqueFd(ends[1]);
}

void HostFence::signal(const std::exception_ptr& error) const noexcept {
  const Message message{signature, error ? static_cast<std::uint32_t>(code_of(error)) : 0};
  send(signalling_end_.get(), message.data(), sizeof message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void check_signalled(int fence) {
  Message message{};
  if (recv(fence, message.data(), sizeof message, MSG_PEEK | MSG_DONTWAIT) == sizeof message &&
      message[0] == signature && message[1] != 0) {
    const auto code = static_cast<Errc>(message[1]);
    fail(code, "the input's fence says that the work which was to write it ",
         code == Errc::cancelled ? "was cancelled" : "failed");
  }
  sync_file_info info{};
  if (ioctl(fence, SYNC_IOC_FILE_INFO, &info) == 0 && info.status < 0) {
    fail(Errc::io, "the input's fence has signalled an error: ",
         std::generic_category().message(-info.status));
  }
}

}  // namespace clcam
