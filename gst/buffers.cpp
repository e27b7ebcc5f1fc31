#include "buffers.hpp"

#include <gst/allocators/allocators.h>

#include <algorithm>
#include <utility>

#include "memory.hpp"
#include "reporting.hpp"

namespace clcam::gst {
namespace {

struct PlaneInMemory {
  std::shared_ptr<GstMemory> memory;
  gsize offset = 0;  ///< From the memory's visible start.
  gsize stride = 0;
};

/// Finds each plane's memory. Only a plane that straddles memories costs a merge.
std::vector<PlaneInMemory> locate_planes(GstBuffer* buffer, const Stream& stream,
                                         const FrameInfo& info) {
  const GstVideoMeta* meta = layout_meta(buffer);
  const int count = info.format->planes();
  if (meta != nullptr &&
      (static_cast<int>(meta->n_planes) < count || static_cast<int>(meta->width) < info.width ||
       static_cast<int>(meta->height) < info.height)) {
    fail(Errc::invalid_argument, "the buffer is too small: its video meta has ", meta->n_planes,
         " planes of ", meta->width, 'x', meta->height, " for ", info.format->name, " of ",
         info.width, 'x', info.height);
  }
  std::vector<PlaneInMemory> planes;
  for (int p = 0; p < count; ++p) {
    const gsize offset = meta != nullptr ? meta->offset[p] : stream.offsets.at(p);
    const gsize stride = meta != nullptr ? meta->stride[p] : stream.strides.at(p);
    info.validate_plane(p, offset, stride, gst_buffer_get_size(buffer));
    guint first = 0;
    guint length = 0;
    gsize skip = 0;
    gst_buffer_find_memory(buffer, offset, info.plane_bytes(p, stride), &first, &length, &skip);
    GstMemory* memory = gst_buffer_get_memory_range(buffer, first, static_cast<gint>(length));
    if (memory == nullptr) fail(Errc::io, "cannot merge the memories of a buffer");
    planes.push_back({{memory, gst_memory_unref}, skip, stride});
  }
  return planes;
}

/// Before caps could say so, the VA elements marked tiled memory this way.
std::uint64_t modifier_of(GstMemory* memory) {
  const auto* modifier = static_cast<const guint64*>(gst_mini_object_get_qdata(
      GST_MINI_OBJECT(memory), g_quark_from_static_string("DRMModifier")));
  return modifier != nullptr ? *modifier : 0;
}

std::shared_ptr<GstMapInfo> map_memory(const std::shared_ptr<GstMemory>& memory, Access access) {
  GstMapInfo map;
  if (gst_memory_map(memory.get(), &map,
                     access == Access::read ? GST_MAP_READ : GST_MAP_READWRITE) == FALSE) {
    fail(Errc::io, "cannot map a buffer");
  }
  return {new GstMapInfo(map), [memory](GstMapInfo* mapped) {
            gst_memory_unmap(memory.get(), mapped);
            delete mapped;
          }};
}

}  // namespace

bool may_be_lost(GstBuffer* buffer) {
  return gst_buffer_get_size(buffer) == 0 || GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) ||
         GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
}

BoundFrame BufferBinder::bind(GstBuffer* buffer, const Stream& stream, const FrameInfo& info,
                              Access access) {
  const auto planes = locate_planes(buffer, stream, info);
  const auto all = [&planes](auto test) {
    return std::ranges::all_of(planes, [&](const auto& plane) { return test(plane.memory.get()); });
  };
  if (all([this](GstMemory* memory) { return storage_of(memory, *device_) != nullptr; })) {
    if (access == Access::read && !std::exchange(last_was_device_memory_, true))
      log(GST_LEVEL_INFO, "input is in the device's own memory");
    Frame frame{info};
    std::ranges::transform(planes, frame.planes.begin(), [this](const PlaneInMemory& plane) {
      return Plane{storage_of(plane.memory.get(), *device_), plane.memory->offset + plane.offset,
                   plane.stride};
    });
    return {frame};
  }

  last_was_device_memory_ = false;

  // The buffer is let go last: a pool discards one whose memory is still mapped.
  struct Held {
    Owned<GstBuffer> buffer;
    std::vector<std::shared_ptr<GstMapInfo>> maps{};
  };
  auto held = std::make_shared<Held>(
      Held{Owned<GstBuffer>(access == Access::read ? gst_buffer_ref(buffer) : nullptr)});
  ExternalFrame external{info};
  const bool dma_buf = all(gst_is_dmabuf_memory);
  std::ranges::transform(planes, external.planes.begin(), [&](const PlaneInMemory& plane) {
    GstMemory* memory = plane.memory.get();
    if (dma_buf) {
      return ExternalPlane{DmaBuf{gst_dmabuf_memory_get_fd(memory), modifier_of(memory)},
                           memory->offset + plane.offset, plane.stride};
    }
    const auto& map = held->maps.emplace_back(map_memory(plane.memory, access));
    return ExternalPlane{HostMemory{map->data, map->size}, plane.offset, plane.stride};
  });

  const auto promise = std::make_shared<std::promise<void>>();
  auto given_back = promise->get_future();
  const std::shared_ptr<void> counted(nullptr, [loans = loans_](void*) {
    --*loans;
    loans->notify_all();
  });
  ++*loans_;
  auto loan = importer_.borrow(
      external, access,
      [held = std::move(held), promise, counted](const std::exception_ptr& error) mutable {
        held.reset();
        error ? promise->set_exception(error) : promise->set_value();
      });
  return {loan->frame(), std::move(loan), std::move(given_back)};
}

void BufferBinder::drain() {
  for (int open = *loans_; open != 0; open = *loans_) loans_->wait(open);
  importer_.forget();
}

}  // namespace clcam::gst
