#include "output.hpp"

#include <gst/allocators/allocators.h>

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
  auto offsets = layout.offsets;
  auto strides = layout.strides;
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                 GST_VIDEO_INFO_FORMAT(&layout.video), layout.info.width,
                                 layout.info.height, layout.info.format->planes(), offsets.data(),
                                 strides.data());
  return buffer;
}

}  // namespace

OutputBuffers::OutputBuffers(const std::shared_ptr<Device>& device)
    : allocator_(device), dma_buf_allocator_(gst_dmabuf_allocator_new()) {}

void OutputBuffers::reset(const Stream& stream) {
  stream_ = stream;
  wants_dma_buf_ = stream.dma_buf;
  dumb_buffers_.reset();
}

bool OutputBuffers::decide(GstQuery* allocation) {
  const bool video_meta =
      gst_query_find_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
  const bool allocator = prefers_dma_buf_allocator(allocation);
  // Dumb buffers have the driver's pitch, which only a video meta can tell.
  wants_dma_buf_ = stream_.dma_buf || (allocator && video_meta);
  const auto pool = first_pool(allocation);
  if (pool && (stream_.dma_buf || allocator || has_dma_buf_allocator(pool.get()))) {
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
  return false;
}

bool OutputBuffers::suits(GstBuffer* buffer) const {
  return !stream_.dma_buf || gst_is_dmabuf_memory(gst_buffer_peek_memory(buffer, 0)) != FALSE;
}

Owned<GstBuffer> OutputBuffers::acquire() {
  if (wants_dma_buf_) return acquire_dma_buf();
  return new_buffer(allocator_.allocate(stream_.size), stream_);
}

Owned<GstBuffer> OutputBuffers::acquire_dma_buf() {
  if (!dumb_buffers_) dumb_buffers_.emplace(stream_.info);
  using Lease = std::shared_ptr<const DrmPool::Buffer>;
  const Lease dumb = dumb_buffers_->acquire();
  Owned<GstMemory> memory(gst_dmabuf_allocator_alloc_with_flags(
      dma_buf_allocator_.get(), std::get<DmaBuf>(dumb->frame.planes[0].memory).fd, dumb->size,
      GST_FD_MEMORY_FLAG_DONT_CLOSE));
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory.get()),
                            g_quark_from_static_string("clcam-lease"), new Lease(dumb),
                            [](gpointer lease) { delete static_cast<Lease*>(lease); });
  Stream layout = stream_;
  for (int p = 0; p < stream_.info.format->planes(); ++p) {
    layout.offsets.at(p) = dumb->frame.planes.at(p).offset;
    layout.strides.at(p) = static_cast<gint>(dumb->frame.planes.at(p).stride);
  }
  return new_buffer(std::move(memory), layout);
}

}  // namespace clcam::gst
