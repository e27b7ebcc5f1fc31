// Where an element's output buffers come from.
#pragma once

#include <optional>

#include "caps.hpp"
#include "clcam/drm_pool.hpp"
#include "memory.hpp"

namespace clcam::gst {

/// Device memory, unless downstream asks for dma-bufs.
class OutputBuffers {
 public:
  explicit OutputBuffers(const std::shared_ptr<Device>& device);

  /// For new caps.
  void reset(const Stream& stream);
  /// Reads downstream's answer. Returns true if its pool of dma-bufs is to be used, and otherwise
  /// empties the answer of pools.
  bool decide(GstQuery* allocation);
  /// Whether a buffer from that pool is what the caps promise. Some sinks offer any pool they have.
  [[nodiscard]] bool suits(GstBuffer* buffer) const;
  /// A buffer of our own.
  Owned<GstBuffer> acquire();

 private:
  Owned<GstBuffer> acquire_dma_buf();

  Stream stream_;
  Allocator allocator_;
  Owned<GstAllocator> dma_buf_allocator_;
  bool wants_dma_buf_ = false;
  std::optional<DrmPool> dumb_buffers_;
};

}  // namespace clcam::gst
