// Frames in memory that belongs to the caller.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <variant>

#include "clcam/frame.hpp"
#include "clcam/statistics.hpp"
#include "clcam/unique_fd.hpp"

namespace clcam {

struct HostMemory {
  void* data = nullptr;  ///< Any alignment.
  std::size_t size = 0;
};

struct DmaBuf {
  int fd = -1;                 ///< Stays the caller's, who may close it once borrow() returns.
  std::uint64_t modifier = 0;  ///< Only 0, the linear layout, is accepted.
  int original_fd = -1;        ///< Set by retain(): the descriptor that `fd` duplicates.
};

/// Android's buffer. These come from hardware_frame().
struct HardwareBuffer {
  std::shared_ptr<AHardwareBuffer> buffer;
  std::size_t size = 0;  ///< From its first byte to the end of the last plane.
};

struct ExternalPlane {
  std::variant<HostMemory, DmaBuf, _cl_mem*, HardwareBuffer> memory;
  std::size_t offset = 0;
  std::size_t stride = 0;
};

/// All planes are in the same kind of memory.
struct ExternalFrame {
  FrameInfo info;
  std::array<ExternalPlane, max_planes> planes{};
};

/// Told that the device has finished: with null, or with the Error that stopped it. Runs on a
/// completion thread, so it must neither throw nor wait for the device.
using Completion = std::function<void(const std::exception_ptr&)>;

/// The caller's memory as a Frame, for one trip through handlers. Destroy it once the work is
/// enqueued; that does not wait.
class CLCAM_EXPORT Loan {
 public:
  virtual ~Loan() = default;
  [[nodiscard]] virtual const Frame& frame() const = 0;
  /// For an output: sends what handlers wrote on its way to the caller's memory.
  virtual void deliver() {}
  /// A sync_file that signals once the device has done with the memory, after which no more work
  /// may be enqueued. There is none unless the device uses the memory in place and can export one.
  virtual UniqueFd release_fence() { return {}; }
};

/// Brings the caller's memory to a device by the cheapest path. It remembers dma-bufs, so use one
/// importer for each stream of buffers. Not thread-safe.
class CLCAM_EXPORT Importer {
 public:
  Importer(const std::shared_ptr<Device>& device, std::shared_ptr<Statistics> statistics);
  /// For the library's own use: its transfers and callbacks go to this queue.
  Importer(std::shared_ptr<Queue> queue, std::shared_ptr<Statistics> statistics);
  Importer(Importer&& other) noexcept;
  ~Importer();

  /// The memory must stay valid and untouched until `done` is called. If this throws, the device
  /// is not using the memory and `done` is never called.
  std::unique_ptr<Loan> borrow(const ExternalFrame& external, Access access, Completion done);

  /// Lets go of the remembered dma-bufs and hardware buffers, so that their owner can free them.
  void forget();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A frame whose planes follow each other in one piece of memory, as V4L2 lays them out. `stride`
/// is that of the first plane, and the others are in proportion. 0 means that rows have no padding.
CLCAM_EXPORT ExternalFrame contiguous_frame(const FrameInfo& info,
                                            const decltype(ExternalPlane::memory)& memory,
                                            std::size_t stride = 0);

/// The format, size and planes of an AHardwareBuffer, to which the result holds a reference. Its
/// usage must allow the CPU to read or write it, which also makes its layout linear.
CLCAM_EXPORT ExternalFrame hardware_frame(AHardwareBuffer* buffer);

/// Throws unless the planes are of one kind, exist, are large enough and do not overlap.
CLCAM_EXPORT void validate(const ExternalFrame& external);

/// Validates, and gives the frame descriptors and cl_mem references of its own, which last as long
/// as the result.
CLCAM_EXPORT std::shared_ptr<const void> retain(ExternalFrame& external);

}  // namespace clcam
