// The OpenCL side of a Device.
#pragma once

#include <atomic>
#include <mutex>

#include "clcam/device.hpp"
#include "device/copiers.hpp"
#include "device/opencl.hpp"
#include "device/programs.hpp"
#include "device/tuning.hpp"
#include "device/waiter.hpp"

namespace clcam {

/// Every kernel runs on the one in-order `compute` queue, so kernels need no events between them.
/// Transfers have a queue for each direction, and overlap with kernels and with each other.
class Runtime {
 public:
  explicit Runtime(const cl::CommandQueue& queue);
  ~Runtime();

  /// Fixed point is faster than floats only with the instruction set's own primitives.
  [[nodiscard]] bool has_fixed_point() const {
    return tuning.fixed_point && !programs.is_portable();
  }

  /// Throws, naming the limit, if the device cannot hold a buffer of this size.
  void check_size(std::size_t bytes) const;
  cl::Buffer allocate(std::size_t bytes, cl_mem_flags flags = 0);

  cl::Context context;
  cl::Device device;
  const DeviceTuning& tuning;
  DeviceInfo info;
  cl::CommandQueue compute;
  cl::CommandQueue to_device;
  cl::CommandQueue to_host;
  /// Takes kernels aside while they are profiled, which slows each launch.
  cl::CommandQueue timed;
  /// Held from a launch until its frames know of it, so that their last use is the latest.
  std::mutex launching;
  Programs programs;
  std::atomic<std::uint64_t> allocations = 0;
  Copiers copiers;
  Waiter waiter;
};

/// Asks the driver about a device.
DeviceInfo describe(const cl::Device& device);

}  // namespace clcam
