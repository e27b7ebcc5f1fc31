// The C API's buffers and pools.
#include "boundary.hpp"
#include "clcam/drm_pool.hpp"
#include "clcam/pool.hpp"

using namespace clcam;
using namespace clcam::c;

struct clcam_pool {
  FrameInfo info;
  std::variant<Pool, DrmPool> source;
};

namespace {

clcam_buffer* wrap(ExternalFrame frame) {
  auto owner = retain(frame);
  return new clcam_buffer{frame, std::move(owner)};
}

/// `memory_of` gives each plane's memory.
template <class MemoryOf>
clcam_buffer* wrap(const FrameInfo& info, const clcam_planes& planes, const MemoryOf& memory_of) {
  info.validate();
  if (planes.count != info.format->planes()) {
    fail(Errc::invalid_argument, info.format->name, " has ", info.format->planes(), " planes, not ",
         planes.count);
  }
  ExternalFrame frame{info};
  for (int p = 0; p < planes.count; ++p) {
    const clcam_plane& plane = planes.plane[p];
    frame.planes.at(p) = {memory_of(plane), plane.offset, plane.stride};
  }
  return wrap(frame);
}

FrameInfo valid(const clcam_frame_info* given) {
  const FrameInfo info = from_c(given);
  info.validate();
  return info;
}

clcam_planes no_planes(const FrameInfo& info) {
  clcam_planes planes{0, 0, info.format->drm_fourcc(), info.format->planes(), {}};
  for (clcam_plane& plane : planes.plane) plane.fd = -1;
  return planes;
}

}  // namespace

clcam_status clcam_buffer_wrap_host(const clcam_frame_info* info, const clcam_planes* planes,
                                    clcam_buffer** buffer) {
  return create(buffer, [&] {
    return wrap(from_c(info), read_struct(planes, "the planes"), [](const clcam_plane& plane) {
      return HostMemory{plane.data, plane.size};
    });
  });
}

clcam_status clcam_buffer_wrap_cl_mem(const clcam_frame_info* info, const clcam_planes* planes,
                                      clcam_buffer** buffer) {
  return create(buffer, [&] {
    return wrap(from_c(info), read_struct(planes, "the planes"),
                [](const clcam_plane& plane) { return plane.mem; });
  });
}

clcam_status clcam_buffer_wrap_dma_buf(const clcam_frame_info* info, const clcam_planes* planes,
                                       clcam_buffer** buffer) {
  return create(buffer, [&] {
    FrameInfo frame = from_c(info);
    if (const std::uint32_t fourcc = read_struct(planes, "the planes").fourcc; fourcc != 0) {
      const Format& format = format_of_drm(fourcc);
      if (frame.format != nullptr && frame.format != &format) {
        fail(Errc::invalid_argument, "the fourcc means ", format.name, ", not ",
             frame.format->name);
      }
      frame.format = &format;
    }
    return wrap(frame, *planes, [planes](const clcam_plane& plane) {
      return DmaBuf{plane.fd, planes->modifier};
    });
  });
}

clcam_status clcam_buffer_wrap_contiguous(const clcam_frame_info* info, void* data, size_t size,
                                          size_t stride, clcam_buffer** buffer) {
  return create(buffer, [&] {
    return wrap(contiguous_frame(from_c(info), HostMemory{data, size}, stride));
  });
}

clcam_status clcam_buffer_wrap_contiguous_dma_buf(const clcam_frame_info* info, int fd,
                                                  size_t stride, clcam_buffer** buffer) {
  return create(buffer, [&] { return wrap(contiguous_frame(from_c(info), DmaBuf{fd}, stride)); });
}

clcam_status clcam_buffer_wrap_hardware_buffer(AHardwareBuffer* hardware, clcam_buffer** buffer) {
  return create(buffer, [&] { return wrap(hardware_frame(hardware)); });
}

clcam_status clcam_buffer_get_frame_info(const clcam_buffer* buffer, clcam_frame_info* info) {
  return guarded([&] {
    std::visit([info](const auto& frame) { to_c(frame.info, info); },
               required(buffer, "the buffer").content);
  });
}

clcam_status clcam_pool_create(clcam_device* device, const clcam_frame_info* info,
                               clcam_pool** pool) {
  return create(pool, [&] {
    return new clcam_pool{valid(info), Pool(required(device, "the device").device)};
  });
}

clcam_status clcam_pool_create_drm(const char* path, const clcam_frame_info* info,
                                   clcam_pool** pool) {
  return create(pool, [&] {
    return new clcam_pool{valid(info), DrmPool(valid(info), path != nullptr ? path : "")};
  });
}

clcam_status clcam_pool_acquire(clcam_pool* pool, clcam_buffer** buffer) {
  return create(buffer, [&] {
    if (auto* frames = std::get_if<Pool>(&required(pool, "the pool").source)) {
      return new clcam_buffer{frames->acquire(pool->info)};
    }
    const auto dumb = std::get<DrmPool>(pool->source).acquire();
    return new clcam_buffer{dumb->frame, dumb};
  });
}

void clcam_pool_release(clcam_pool* pool) { delete pool; }

clcam_status clcam_buffer_map(clcam_buffer* buffer, int writable, clcam_planes* planes) {
  return guarded([&] {
    const auto* frame = std::get_if<Frame>(&required(buffer, "the buffer").content);
    if (frame == nullptr)
      fail(Errc::unsupported, "only buffers from clcam_pool_create can be mapped");
    if (buffer->mapping) fail(Errc::invalid_argument, "the buffer is mapped already");
    checked_size(planes, "the planes");
    clcam_planes out = no_planes(frame->info);
    const auto& mapped =
        buffer->mapping.emplace(*frame, writable != 0 ? Access::write : Access::read);
    for (int p = 0; p < out.count; ++p) {
      out.plane[p].data = mapped.row(p, 0);
      out.plane[p].stride = mapped.stride(p);
      out.plane[p].size = frame->info.plane_bytes(p, mapped.stride(p));
    }
    write_struct(planes, "the planes", out);
  });
}

void clcam_buffer_unmap(clcam_buffer* buffer) {
  if (buffer != nullptr) buffer->mapping.reset();
}

clcam_status clcam_buffer_get_dma_buf(const clcam_buffer* buffer, clcam_planes* planes) {
  return guarded([&] {
    const auto* frame = std::get_if<ExternalFrame>(&required(buffer, "the buffer").content);
    if (frame == nullptr || !std::holds_alternative<DmaBuf>(frame->planes[0].memory)) {
      fail(Errc::unsupported, "the buffer is no dma-buf");
    }
    clcam_planes out = no_planes(frame->info);
    for (int p = 0; p < out.count; ++p) {
      out.plane[p].fd = std::get<DmaBuf>(frame->planes.at(p).memory).fd;
      out.plane[p].offset = frame->planes.at(p).offset;
      out.plane[p].stride = frame->planes.at(p).stride;
    }
    write_struct(planes, "the planes", out);
  });
}

void clcam_buffer_release(clcam_buffer* buffer) { delete buffer; }
