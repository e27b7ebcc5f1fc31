// Device memory for kernels to work in.
#pragma once

#include <algorithm>
#include <span>

#include "device/kernel.hpp"

namespace clcam {

/// Device memory that only one operation uses, and the host never maps.
// NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
class DeviceBuffer {
 public:
  /// Exactly this size. Returns whether the buffer is a new one.
  bool resize(Queue& queue, std::size_t bytes);
  /// At least this size.
  void reserve(Queue& queue, std::size_t bytes);

  /// Fills it with zeros, after the kernels enqueued so far.
  void clear(Queue& queue) const { queue.kernels.enqueueFillBuffer(buffer_, cl_uint{0}, 0, size_); }

  /// Sets the first bytes, after the kernels enqueued so far. Does not wait.
  template <class T>
  void upload(Queue& queue, std::vector<T> values) {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(values));
    upload(queue, std::as_bytes(std::span(*kept)), kept);
  }
  /// The same for bytes that `owner` keeps alive, at an offset within what is reserved.
  void upload(Queue& queue, std::span<const std::byte> bytes,
              const std::shared_ptr<const void>& owner, std::size_t offset = 0);

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }

 private:
  cl::Buffer buffer_;
  std::size_t size_ = 0;
};

}  // namespace clcam
