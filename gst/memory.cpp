#include "memory.hpp"

#include <clcam-gst.h>
#include <gst/video/video.h>

namespace clcam::gst {
namespace {

constexpr const char* memory_type = CLCAM_GST_MEMORY_TYPE;
/// OpenCL aligns every buffer to at least its largest type, of 64 bytes.
constexpr gsize alignment_mask = 63;

struct Memory : GstMemory {
  std::shared_ptr<Storage> storage;
};

struct ClcamAllocator {
  GstAllocator parent;
  std::weak_ptr<Pool>* pool;
};

struct ClcamAllocatorClass {
  GstAllocatorClass parent;
};

G_DEFINE_TYPE(ClcamAllocator, clcam_allocator, GST_TYPE_ALLOCATOR)

Storage& storage(GstMemory* memory) { return *static_cast<Memory*>(memory)->storage; }

Access access_of(const GstMapInfo* map) {
  return (map->flags & GST_MAP_WRITE) != 0 ? Access::write : Access::read;
}

bool is_for_device(const GstMapInfo* map) { return (map->flags & CLCAM_GST_MAP_DEVICE) != 0; }

GstMemory* new_memory(GstAllocator* allocator, Pool& pool, gsize size,
                      const GstAllocationParams& params) {
  const gsize capacity = params.prefix + size + params.padding;
  auto* memory = new Memory{{}, pool.acquire(capacity)};
  gst_memory_init(memory, GstMemoryFlags{}, allocator, nullptr, capacity, alignment_mask,
                  params.prefix, size);
  return memory;
}

GstMemory* alloc(GstAllocator* allocator, gsize size, GstAllocationParams* params) try {
  // Recycled storage can promise neither zeros nor a coarser alignment.
  const bool zeros = ((params->flags & GST_MEMORY_FLAG_ZERO_PREFIXED) != 0 && params->prefix > 0) ||
                     ((params->flags & GST_MEMORY_FLAG_ZERO_PADDED) != 0 && params->padding > 0);
  const auto pool = reinterpret_cast<ClcamAllocator*>(allocator)->pool->lock();
  if (!pool || zeros || params->align > alignment_mask)
    return gst_allocator_alloc(nullptr, size, params);
  return new_memory(allocator, *pool, size, *params);
} catch (const std::exception& error) {
  GST_ERROR_OBJECT(allocator, "%s", error.what());
  return nullptr;
}

gpointer map(GstMemory* memory, GstMapInfo* info, gsize /*maxsize*/) try {
  if (is_for_device(info)) return storage(memory).map_on_device(access_of(info));
  return storage(memory).map(access_of(info));
} catch (const std::exception& error) {
  GST_ERROR_OBJECT(memory->allocator, "%s", error.what());
  return nullptr;
}

void unmap(GstMemory* memory, GstMapInfo* info) {
  Storage& own = storage(memory);
  is_for_device(info) ? own.unmap_on_device(access_of(info)) : own.unmap(access_of(info));
}

gsize size_from(const GstMemory* memory, gssize offset, gssize size) {
  return size >= 0 ? size : memory->size - offset;
}

GstMemory* share(GstMemory* memory, gssize offset, gssize size) {
  GstMemory* parent = memory->parent != nullptr ? memory->parent : memory;
  auto* shared = new Memory{{}, static_cast<Memory*>(memory)->storage};
  const auto flags = GST_MINI_OBJECT_FLAGS(parent) | GST_MINI_OBJECT_FLAG_LOCK_READONLY;
  gst_memory_init(shared, static_cast<GstMemoryFlags>(flags), memory->allocator, parent,
                  memory->maxsize, memory->align, memory->offset + offset,
                  size_from(memory, offset, size));
  return shared;
}

/// A copy is made in order to be written by the host, so it goes to system memory.
GstMemory* copy(GstMemory* memory, gssize offset, gssize size) {
  GstMapInfo source;
  if (gst_memory_map(memory, &source, GST_MAP_READ) == FALSE) return nullptr;
  const gsize bytes = size_from(memory, offset, size);
  gpointer data = g_memdup2(source.data + offset, bytes);
  gst_memory_unmap(memory, &source);
  return gst_memory_new_wrapped(GstMemoryFlags{}, data, bytes, 0, bytes, data, g_free);
}

void clcam_allocator_class_init(ClcamAllocatorClass* klass) {
  klass->parent.alloc = alloc;
  klass->parent.free = [](GstAllocator*, GstMemory* memory) {
    delete static_cast<Memory*>(memory);
  };
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete reinterpret_cast<ClcamAllocator*>(object)->pool;
    G_OBJECT_CLASS(clcam_allocator_parent_class)->finalize(object);
  };
}

void clcam_allocator_init(ClcamAllocator* self) {
  self->parent.mem_type = memory_type;
  self->parent.mem_map_full = map;
  self->parent.mem_unmap_full = unmap;
  self->parent.mem_share = share;
  self->parent.mem_copy = copy;
}

}  // namespace

Allocator::Allocator(const std::shared_ptr<Device>& device)
    : pool_(std::make_shared<Pool>(device)) {
  auto* self = static_cast<ClcamAllocator*>(g_object_new(clcam_allocator_get_type(), nullptr));
  self->pool = new std::weak_ptr(pool_);
  object_.reset(GST_ALLOCATOR(gst_object_ref_sink(self)));
}

Owned<GstMemory> Allocator::allocate(gsize size) {
  return Owned<GstMemory>(new_memory(object_.get(), *pool_, size, {}));
}

std::shared_ptr<Storage> storage_of(GstMemory* memory, const Device& device) {
  if (gst_memory_is_type(memory, memory_type) == FALSE) return nullptr;
  return storage(memory).device().get() == &device ? static_cast<Memory*>(memory)->storage
                                                   : nullptr;
}

void Allocator::offer(GstQuery* allocation, int held_buffers) {
  GstCaps* caps = nullptr;
  gboolean wanted = FALSE;
  gst_query_parse_allocation(allocation, &caps, &wanted);
  gst_query_add_allocation_param(allocation, object_.get(), nullptr);

  GstVideoInfo info;
  if (gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw") == FALSE ||
      gst_video_info_from_caps(&info, caps) == FALSE) {
    return;
  }
  // With two, the source fills one buffer while the device reads the other.
  const guint fewest_buffers = 2 + held_buffers;
  const Owned<GstBufferPool> pool(wanted != FALSE ? gst_video_buffer_pool_new() : nullptr);
  if (pool) {
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps, info.size, fewest_buffers, 0);
    gst_buffer_pool_config_set_allocator(config, object_.get(), nullptr);
    gst_buffer_pool_set_config(pool.get(), config);
  }
  gst_query_add_allocation_pool(allocation, pool.get(), info.size, fewest_buffers, 0);
}

}  // namespace clcam::gst
