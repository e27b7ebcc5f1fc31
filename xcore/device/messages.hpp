// Strings over a stream socket, each after its length: how we talk to clcam-compile.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>

namespace clcam {

// Both ends block signals, so these calls transfer all or fail for good.

inline bool send_message(int socket, const std::string& message) {
  const auto send_all = [socket](const void* bytes, std::size_t size) {
    return send(socket, bytes, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
  };
  const std::uint64_t size = message.size();
  return send_all(&size, sizeof size) && send_all(message.data(), size);
}

inline std::optional<std::string> receive_message(int socket) {
  const auto receive_all = [socket](void* bytes, std::size_t size) {
    return size == 0 || recv(socket, bytes, size, MSG_WAITALL) == static_cast<ssize_t>(size);
  };
  std::uint64_t size = 0;
  if (!receive_all(&size, sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  return receive_all(message.data(), size) ? std::optional(message) : std::nullopt;
}

}  // namespace clcam
