// Where an element's output buffers come from.
#pragma once

#include <optional>

#include "caps.hpp"
#include "clcam/drm_pool.hpp"
#include "memory.hpp"

namespace clcam::gst {

/// The `output-memory` property.
enum class OutputMemory { automatic, dma_buf, device };

/// Device memory, unless dma-bufs are asked for or a display offers its own buffers.
class OutputBuffers {
 public:
  OutputBuffers(const std::shared_ptr<Device>& device, OutputMemory memory);

  /// For new caps.
  void reset(const Stream& stream);
  /// Reads downstream's answer. Returns true if its pool is to be used, and otherwise empties the
  /// answer of pools.
  bool decide(GstQuery* allocation);
  /// Whether the caps or the property promise dma-bufs.
  [[nodiscard]] bool promises_dma_buf() const {
    return stream_.dma_buf || memory_ == OutputMemory::dma_buf;
  }
  /// Whether the property asks that no buffer pass through, so that the next elements upload
  /// nothing.
  [[nodiscard]] bool promises_device_memory() const { return memory_ == OutputMemory::device; }
  /// Whether a buffer keeps a promise of dma-bufs. Some sinks offer any pool they have.
  [[nodiscard]] bool suits(GstBuffer* buffer) const;
  /// A buffer of our own.
  Owned<GstBuffer> acquire();
  /// One from the pool that decide() has taken, if there is such a pool and its buffer suits.
  Owned<GstBuffer> acquire(Owned<GstBufferPool> pool);

 private:
  Owned<GstBuffer> acquire_dma_buf();

  Stream stream_;
  OutputMemory memory_;
  Allocator allocator_;
  Owned<GstAllocator> dma_buf_allocator_;
  bool wants_dma_buf_ = false;
  bool downstream_reads_video_meta_ = false;
  std::optional<DrmPool> dumb_buffers_;
  /// A consumer knows a buffer that it has imported by its GstMemory, so each keeps one. It is free
  /// while this holds its only reference.
  std::vector<std::pair<Owned<GstMemory>, ExternalFrame>> dma_bufs_;
};

}  // namespace clcam::gst
