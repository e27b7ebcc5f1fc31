#include "device/device_buffer.hpp"

#include <algorithm>

namespace clcam {

bool DeviceBuffer::resize(Runtime& runtime, std::size_t bytes) {
  if (bytes == size_) return false;
  *this = {};
  if (bytes > 0) buffer_ = runtime.allocate(bytes);
  size_ = bytes;
  return true;
}

void DeviceBuffer::reserve(Runtime& runtime, std::size_t bytes) {
  resize(runtime, std::max(bytes, size_));
}

void DeviceBuffer::upload(Runtime& runtime, std::span<const std::byte> bytes,
                          const std::shared_ptr<const void>& owner, std::size_t offset) {
  reserve(runtime, offset + bytes.size());
  cl::Event written;
  runtime.compute.enqueueWriteBuffer(buffer_, CL_FALSE, offset, bytes.size(), bytes.data(), nullptr,
                                     &written);
  runtime.waiter.after({written}, [owner](const std::exception_ptr&) {});
  runtime.compute.flush();
}

int TileMemory::local_floats(const Runtime& runtime) {
  // Drivers keep a little for themselves.
  constexpr std::size_t reserved = 128;
  const std::size_t most = runtime.tuning.local_bytes;
  return static_cast<int>((std::clamp(runtime.info.local_memory, reserved, most) - reserved) / 4);
}

void TileMemory::plan(Runtime& runtime, int floats, int tiles, Defines& defines) {
  const bool local = floats <= local_floats(runtime);
  const std::size_t bytes = floats * sizeof(float);
  defines.add("LOCAL_SCRATCH", local ? 1 : 0);
  local_bytes_ = local ? bytes : 0;
  const int per_unit = runtime.tuning.groups_per_unit;
  groups_ =
      local ? tiles : std::min(tiles, per_unit * static_cast<int>(runtime.info.compute_units));
  if (!local) global_.reserve(runtime, bytes * groups_);
}

void TileMemory::bind(cl::Kernel& kernel, cl_uint index) const {
  if (local_bytes_ > 0) {
    kernel.setArg(index, cl::Local(local_bytes_));
  } else {
    kernel.setArg(index, global_.buffer());
  }
}

}  // namespace clcam
