// GstMemory over the core's storage. It travels under plain caps, and downloads when it is mapped.
#pragma once

#include <gst/gst.h>

#include "clcam/pool.hpp"
#include "handles.hpp"

namespace clcam::gst {

/// Its memories come from a Pool of its own. Storage is recycled beneath GstMemory, so that a
/// shallow copy of a buffer keeps its pixels for as long as it lives.
class Allocator {
 public:
  explicit Allocator(const std::shared_ptr<Device>& device);

  /// Like gst_allocator_alloc, but throws the cause of a failure.
  Owned<GstMemory> allocate(gsize size);
  /// Offers upstream a pool of memory that the device reads at full speed. The element keeps
  /// `held_buffers` of them at all times.
  void offer(GstQuery* allocation, int held_buffers);

 private:
  std::shared_ptr<Pool> pool_;
  /// It does not keep the pool or the device alive, since v4l2src 1.22 never lets go of it. Once
  /// they are gone, it gives system memory.
  Owned<GstAllocator> object_;
};

/// The storage behind a memory, if it is one of ours on this device.
std::shared_ptr<Storage> storage_of(GstMemory* memory, const Device& device);

}  // namespace clcam::gst
