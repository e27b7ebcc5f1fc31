// Bytes that both the host and a device can reach.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "clcam/device.hpp"

namespace clcam {

enum class Access { read, write };

/// Knows where its current contents are, and moves them only when the other side asks.
/// Thread-safe. Comes from a Pool or an Importer.
class CLCAM_EXPORT Storage {
 public:
  virtual ~Storage() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual const std::shared_ptr<Device>& device() const = 0;

  /// Waits for the device and returns the contents, which a write map keeps too. Throws if the
  /// kernel that wrote them failed. Pair each call with unmap().
  virtual std::uint8_t* map(Access access) = 0;
  virtual void unmap(Access access) noexcept = 0;

  /// The contents as an OpenCL buffer, without a wait. Commands that the caller enqueues on
  /// Device::queue(), between this and unmap_on_device(), come after all earlier work on the
  /// storage and before all later work.
  virtual _cl_mem* map_on_device(Access access) = 0;
  virtual void unmap_on_device(Access access) noexcept = 0;
};

}  // namespace clcam
