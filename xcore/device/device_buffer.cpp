#include "device/device_buffer.hpp"

#include <algorithm>

namespace clcam {

bool DeviceBuffer::resize(Queue& queue, std::size_t bytes) {
  if (bytes == size_) return false;
  *this = {};
  if (bytes > 0) buffer_ = queue.runtime.allocate(bytes);
  size_ = bytes;
  return true;
}

void DeviceBuffer::reserve(Queue& queue, std::size_t bytes) {
  resize(queue, std::max(bytes, size_));
}

void DeviceBuffer::upload(Queue& queue, std::span<const std::byte> bytes,
                          const std::shared_ptr<const void>& owner, std::size_t offset) {
  reserve(queue, offset + bytes.size());
  cl::Event written;
  queue.kernels.enqueueWriteBuffer(buffer_, CL_FALSE, offset, bytes.size(), bytes.data(), nullptr,
                                   &written);
  queue.completions.after({written}, [owner](const std::exception_ptr&) {});
  queue.kernels.flush();
}

}  // namespace clcam
