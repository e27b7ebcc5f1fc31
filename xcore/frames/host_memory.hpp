// Device buffers over the caller's ordinary memory.
#pragma once

#include <vector>

#include "clcam/importer.hpp"
#include "device/runtime.hpp"

namespace clcam {

struct WrappedPlanes {
  std::vector<cl::Buffer> buffers{};   ///< One for each plane. Planes may share one.
  std::vector<std::size_t> offsets{};  ///< Of each plane in its buffer.
  const char* refusal = nullptr;       ///< If set, why the frame must be copied instead.
};

/// Takes the device's HostMemoryPath.
WrappedPlanes wrap_host_memory(const Runtime& runtime, const ExternalFrame& frame, Access access);

}  // namespace clcam
