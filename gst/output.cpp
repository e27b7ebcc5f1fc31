#include "output.hpp"

#include <gst/allocators/allocators.h>

#include <algorithm>

#include "reporting.hpp"

namespace clcam::gst {
namespace {

Owned<GstBufferPool> first_pool(GstQuery* allocation) {
  GstBufferPool* pool = nullptr;
  if (gst_query_get_n_allocation_pools(allocation) > 0) {
    gst_query_parse_nth_allocation_pool(allocation, 0, &pool, nullptr, nullptr, nullptr);
  }
  return Owned<GstBufferPool>(pool);
}

bool has_dma_buf_allocator(GstBufferPool* pool) {
  const Owned<GstStructure> config(gst_buffer_pool_get_config(pool));
  GstAllocator* allocator = nullptr;
  gst_buffer_pool_config_get_allocator(config.get(), &allocator, nullptr);
  return GST_IS_DMABUF_ALLOCATOR(allocator);
}

/// kmssink shows its own buffers as they are, and copies any other.
bool is_kms_pool(GstBufferPool* pool) {
  return gst_buffer_pool_has_option(pool, "GstBufferPoolOptionKMSBuffer") != FALSE;
}

bool prefers_dma_buf_allocator(GstQuery* allocation) {
  GstAllocator* allocator = nullptr;
  if (gst_query_get_n_allocation_params(allocation) > 0) {
    gst_query_parse_nth_allocation_param(allocation, 0, &allocator, nullptr);
  }
  const Owned<GstAllocator> owned(allocator);
  return GST_IS_DMABUF_ALLOCATOR(allocator);
}

Owned<GstBuffer> new_buffer(Owned<GstMemory> memory, const Stream& layout) {
  Owned<GstBuffer> buffer(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(), memory.release());
  if (layout.info.is_data()) return buffer;
  auto offsets = layout.offsets;
  auto strides = layout.strides;
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                 GST_VIDEO_INFO_FORMAT(&layout.video), layout.info.width,
                                 layout.info.height, layout.info.format->planes(), offsets.data(),
                                 strides.data());
  return buffer;
}

}  // namespace

OutputBuffers::OutputBuffers(const std::shared_ptr<Device>& device, OutputMemory memory)
    : memory_(memory), allocator_(device), dma_buf_allocator_(gst_dmabuf_allocator_new()) {}

void OutputBuffers::reset(const Stream& stream) {
  stream_ = stream;
  wants_dma_buf_ = promises_dma_buf();
  dumb_buffers_.reset();
  dma_bufs_.clear();
}

bool OutputBuffers::decide(GstQuery* allocation) {
  const bool video_meta =
      gst_query_find_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
  const bool allocator = prefers_dma_buf_allocator(allocation);
  downstream_reads_video_meta_ = video_meta;
  wants_dma_buf_ = promises_dma_buf() || (allocator && video_meta);
  const auto pool = first_pool(allocation);
  if (pool && (stream_.dma_buf || allocator || has_dma_buf_allocator(pool.get()) ||
               (video_meta && is_kms_pool(pool.get())))) {
    log(GST_LEVEL_INFO, "output goes to downstream's pool, which it can use without a copy");
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    if (video_meta) gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    GstAllocator* own = nullptr;
    gst_buffer_pool_config_get_allocator(config, &own, nullptr);
    // The base class configures the pool with the query's first allocator.
    if (own != nullptr && gst_query_get_n_allocation_params(allocation) == 0) {
      gst_query_add_allocation_param(allocation, own, nullptr);
    }
    gst_buffer_pool_set_config(pool.get(), config);
    return true;
  }
  while (gst_query_get_n_allocation_pools(allocation) > 0) {
    gst_query_remove_nth_allocation_pool(allocation, 0);
  }
  log(GST_LEVEL_INFO, wants_dma_buf_
                          ? "output goes to DRM dumb buffers, since dma-bufs are asked for"
                          : "output stays on the device until something maps it");
  return false;
}

bool OutputBuffers::suits(GstBuffer* buffer) const {
  return !promises_dma_buf() || gst_is_dmabuf_memory(gst_buffer_peek_memory(buffer, 0)) != FALSE;
}

Owned<GstBuffer> OutputBuffers::acquire() {
  if (wants_dma_buf_) return acquire_dma_buf();
  return new_buffer(allocator_.allocate(stream_.size), stream_);
}

Owned<GstBuffer> OutputBuffers::acquire(Owned<GstBufferPool> pool) {
  GstBuffer* theirs = nullptr;
  if (pool && gst_buffer_pool_set_active(pool.get(), TRUE) != FALSE)
    gst_buffer_pool_acquire_buffer(pool.get(), &theirs, nullptr);
  Owned<GstBuffer> buffer(theirs);
  return buffer && suits(theirs) ? std::move(buffer) : acquire();
}

Owned<GstBuffer> OutputBuffers::acquire_dma_buf() {
  auto spare = std::ranges::find(dma_bufs_, 1, [](const auto& each) {
    return GST_MINI_OBJECT_REFCOUNT_VALUE(each.first.get());
  });
  if (spare == dma_bufs_.end()) {
    if (!dumb_buffers_) {
      // GStreamer's default layout rounds an odd height up.
      FrameInfo room = stream_.info;
      room.height = GST_ROUND_UP_2(room.height);
      dumb_buffers_.emplace(room);
    }
    using Lease = std::shared_ptr<const DrmPool::Buffer>;
    const Lease dumb = dumb_buffers_->acquire();
    Owned<GstMemory> memory(gst_dmabuf_allocator_alloc_with_flags(
        dma_buf_allocator_.get(), std::get<DmaBuf>(dumb->frame.planes[0].memory).fd, dumb->size,
        GST_FD_MEMORY_FLAG_DONT_CLOSE));
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory.get()),
                              g_quark_from_static_string("clcam-lease"), new Lease(dumb),
                              [](gpointer lease) { delete static_cast<Lease*>(lease); });
    spare = dma_bufs_.emplace(spare, std::move(memory), dumb->frame);
  }
  const auto& [memory, frame] = *spare;
  gst_memory_resize(memory.get(), -static_cast<gssize>(memory->offset), memory->maxsize);
  // The driver's pitch suits its hardware, but only a video meta can tell it.
  Stream layout = stream_;
  const bool has_pitch = downstream_reads_video_meta_ || stream_.dma_buf;
  for (int p = 0; has_pitch && p < stream_.info.format->planes(); ++p) {
    layout.offsets.at(p) = frame.planes.at(p).offset;
    layout.strides.at(p) = static_cast<gint>(frame.planes.at(p).stride);
  }
  if (!has_pitch) gst_memory_resize(memory.get(), 0, std::min(stream_.size, memory->maxsize));
  return new_buffer(Owned<GstMemory>(gst_memory_ref(memory.get())), layout);
}

}  // namespace clcam::gst
