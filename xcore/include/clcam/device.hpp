// Finding and opening OpenCL devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "clcam/error.hpp"

// OpenCL's handle types, so that users need no OpenCL headers.
struct _cl_command_queue;  // NOLINT(bugprone-reserved-identifier)
struct _cl_mem;            // NOLINT(bugprone-reserved-identifier)
// And Android's.
struct AHardwareBuffer;

namespace clcam {

class Queue;
class Runtime;

enum class DeviceKind { gpu, cpu, other };

/// How dma-bufs reach a device.
enum class DmaBufPath {
  map_and_copy,
  khr_external_memory,
  arm_import_memory,
  qcom_dmabuf_host_ptr
};

/// Which of a device's chains goes first. Handlers and elements are `normal`.
enum class Priority { low, normal, high };

/// How the caller's ordinary memory reaches a device.
enum class HostMemoryPath {
  copy,
  in_place,
  aligned_in_place,   ///< In place where it can be had as whole cache lines, and otherwise copied.
  arm_import_memory,  ///< The same, through cl_arm_import_memory_host.
};

/// What a device offers, and the paths that clcam takes on it.
struct DeviceInfo {
  std::string name;
  std::string platform;
  std::string version;  ///< The device's and the driver's version strings.
  DeviceKind kind = DeviceKind::other;
  unsigned compute_units = 1;
  std::size_t max_work_group = 1;
  std::size_t local_memory = 0;      ///< Bytes per work-group.
  std::uint64_t max_allocation = 0;  ///< Bytes per buffer.
  std::size_t max_image_side = 0;    ///< 0 without image support.
  bool shares_host_memory = false;   ///< If so, a Pool's frames are mapped and never copied.
  bool serial = false;               ///< Work-items are CPU threads that loop over wide vectors.
  bool rounds_to_nearest = true;     ///< Embedded-profile devices may round towards zero.
  int lanes = 4;                     ///< Samples per vector in the kernels.
  DmaBufPath dma_buf = DmaBufPath::map_and_copy;
  HostMemoryPath host_memory = HostMemoryPath::copy;
  /// Which tuning the kernels get, such as "avx2" or "mali". For a CPU, this, `serial` and `lanes`
  /// are certain only once the device is open.
  std::string family{};
};

/// An OpenCL context with its queues and compiled programs. Thread-safe. Frames and handlers
/// keep their device alive.
class CLCAM_EXPORT Device {
 public:
  /// The usable devices, best first. A driver that fails to answer is left out.
  static std::vector<DeviceInfo> list();

  /// Opens a device by its index in list() or by part of its name, in any letter case. An empty
  /// selector means $CLCAM_DEVICE, or else the best device that opens.
  static std::shared_ptr<Device> open(std::string_view selector = {});

  /// Works in the context of the caller's in-order queue, and enqueues all kernels on that queue.
  static std::shared_ptr<Device> adopt(_cl_command_queue* queue);

  explicit Device(std::unique_ptr<Runtime> runtime);
  ~Device();

  [[nodiscard]] const DeviceInfo& info() const;
  /// The adopted queue, or else one that the application may use: see Storage::map_on_device().
  [[nodiscard]] _cl_command_queue* queue() const;
  /// Whether open(selector) could have given this device.
  [[nodiscard]] bool matches(std::string_view selector) const;
  /// Programs built from source so far. Those found in the disk cache do not count.
  [[nodiscard]] std::uint64_t compiles() const;
  /// Buffers and images allocated so far.
  [[nodiscard]] std::uint64_t allocations() const;

  /// For the library's own use.
  [[nodiscard]] Runtime& runtime() const { return *runtime_; }

 private:
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace clcam
