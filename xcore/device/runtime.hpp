// The OpenCL side of a Device.
#pragma once

#include <atomic>

#include "clcam/device.hpp"
#include "device/copy_threads.hpp"
#include "device/opencl.hpp"
#include "device/programs.hpp"
#include "device/queue.hpp"
#include "device/sharing.hpp"
#include "device/tuning.hpp"

namespace clcam {

/// What all users of a device share. Thread-safe.
class Runtime {
 public:
  /// If `queue` is adopted from the application, every kernel runs on it.
  Runtime(const cl::CommandQueue& queue, bool is_adopted);

  /// Fixed point is faster than floats only with the instruction set's own primitives.
  [[nodiscard]] bool has_fixed_point() const {
    return tuning.fixed_point && !programs.is_portable();
  }

  /// Throws, naming the limit, if the device cannot hold a buffer of this size.
  void check_size(std::size_t bytes) const;
  cl::Buffer allocate(std::size_t bytes, cl_mem_flags flags = 0);

  /// A queue for one graph. It keeps the device alive.
  std::shared_ptr<Queue> new_queue(Priority priority);

  std::weak_ptr<Device> owner;
  const bool is_adopted;
  cl::Context context;
  cl::Device device;
  const DeviceTuning& tuning;
  DeviceInfo info;
  SharingExtensions sharing;
  Programs programs;
  std::atomic<std::uint64_t> allocations = 0;
  CopyThreads copy_threads;
  Precedence precedence;
  /// For what belongs to no graph: new storage, and the application's own use of the device.
  Queue common;
  /// For reads that wait for nothing, and so are never behind one that does.
  const cl::CommandQueue ready_reads;
};

/// Asks the driver about a device.
DeviceInfo describe(const cl::Device& device);

}  // namespace clcam
