// The commands of one frame.
#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "clcam/frame.hpp"
#include "clcam/statistics.hpp"
#include "device/device_buffer.hpp"

namespace clcam {

class DeviceStorage;

/// A frame as a kernel argument: INPUT or OUTPUT of cl_kernels/kit/frame.h.
struct FrameArgument {
  const Frame& frame;
  Access access;
};
inline FrameArgument reads(const Frame& frame) { return {frame, Access::read}; }
inline FrameArgument writes(const Frame& frame) { return {frame, Access::write}; }

/// One plane as a kernel argument, for a kernel that has no room for whole frames: a buffer, and
/// then a uint2 of its offset and stride.
struct PlaneArgument {
  const Plane& plane;
  Access access;
};
inline PlaneArgument reads(const Plane& plane) { return {plane, Access::read}; }
inline PlaneArgument writes(const Plane& plane) { return {plane, Access::write}; }

/// Launches kernels, and keeps the storage of their frames up to date.
class Batch {
 public:
  Batch(Queue& queue, std::shared_ptr<Statistics> statistics, bool is_profiled);
  /// The owner flushes the queue. After a failure this does, so that the commands still end.
  ~Batch();

  template <class... Arguments>
  void launch(Kernel& kernel, const LaunchRange& grid, const Arguments&... arguments) {
    cl_uint index = 0;
    (bind(kernel.handle(), index, arguments), ...);
    enqueue(kernel.handle(), grid);
  }

  /// For kernels whose arguments are set by hand: readies storage for the next enqueue().
  cl::Buffer use(Storage& given, Access access);
  void enqueue(const cl::Kernel& kernel, const LaunchRange& grid);

  /// Copies an image into a frame of the same pixels whose rows have no padding.
  void copy(const cl::Image2D& image, const Frame& frame);

  /// Copies bytes to an offset in storage. That does not count as a result to be downloaded.
  void copy(const DeviceBuffer& from, std::size_t offset, std::size_t bytes, Storage& to,
            std::size_t to_offset);

  [[nodiscard]] Queue& queue() const { return queue_; }
  [[nodiscard]] const Events& events() const { return events_; }

 private:
  void bind(cl::Kernel& kernel, cl_uint& index, const FrameArgument& argument);
  void bind(cl::Kernel& kernel, cl_uint& index, const PlaneArgument& argument);
  static void bind(cl::Kernel& kernel, cl_uint& index, const DeviceBuffer& buffer) {
    kernel.setArg(index++, buffer.buffer());
  }
  /// A plain value, or one that knows how to bind itself.
  template <class Plain>
  static void bind(cl::Kernel& kernel, cl_uint& index, const Plain& value) {
    static_assert(!std::is_same_v<Plain, double> && !std::is_same_v<Plain, bool>);
    if constexpr (requires { value.bind(kernel, index); }) {
      value.bind(kernel, index++);
    } else {
      kernel.setArg(index++, value);
    }
  }

  void issue(const Queue::Command& command, const std::shared_ptr<Statistics>& writer);

  struct Use {
    DeviceStorage* storage;
    Access access;
    cl::Buffer buffer;
    std::shared_ptr<void> hold;
  };

  Queue& queue_;
  std::shared_ptr<Statistics> statistics_;
  bool is_profiled_;
  std::vector<Use> uses_;
  Events waits_;
  Events events_;
  std::vector<Use> uploads_;
};

}  // namespace clcam
