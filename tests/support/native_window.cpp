#include "native_window.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "shim.hpp"

namespace {

struct Description {
  std::uint32_t width, height, layers, format;
  std::uint64_t usage;
  std::uint32_t stride, rfu0;
  std::uint64_t rfu1;
};

struct Planes {
  struct Plane {
    void* data;
    std::uint32_t pixel_stride, row_stride;
  };
  std::uint32_t count;
  std::array<Plane, 4> planes;
};

}  // namespace

extern "C" {

void AHardwareBuffer_acquire(AHardwareBuffer* buffer) {
  shim::require(buffer->references++ > 0, "a dead hardware buffer was acquired");
}

void AHardwareBuffer_release(AHardwareBuffer* buffer) {
  shim::require(--buffer->references >= 0, "a hardware buffer was released too often");
}

void AHardwareBuffer_describe(const AHardwareBuffer* buffer, Description* description) {
  const auto& first = buffer->planes[0];
  *description = {buffer->width,
                  buffer->height,
                  1,
                  buffer->format,
                  buffer->usage,
                  first.row_stride / first.pixel_stride,
                  0,
                  0};
}

int AHardwareBuffer_lockPlanes(AHardwareBuffer* buffer, std::uint64_t usage, std::int32_t /*fence*/,
                               const void* /*rect*/, Planes* planes) {
  const bool is_allowed = usage != 0 && (usage & ~buffer->usage) == 0 && (usage & ~0xffULL) == 0;
  shim::require(is_allowed, "a lock asked for a usage that is not the CPU's, or not the buffer's");
  if (!is_allowed) return -EINVAL;
  shim::require(!buffer->is_locked.exchange(true), "a hardware buffer was locked twice");
  const int access =
      (usage & AHardwareBuffer::cpu_writes_often) != 0 ? PROT_READ | PROT_WRITE : PROT_READ;
  buffer->mapping = mmap(nullptr, buffer->size, access, MAP_SHARED, buffer->fd, 0);
  planes->count = buffer->plane_count;
  for (std::uint32_t p = 0; p < planes->count; ++p) {
    const auto& [offset, pixel_stride, row_stride] = buffer->planes.at(p);
    planes->planes.at(p) = {static_cast<char*>(buffer->mapping) + offset, pixel_stride, row_stride};
  }
  return 0;
}

int AHardwareBuffer_unlock(AHardwareBuffer* buffer, std::int32_t* fence) {
  if (fence != nullptr) *fence = -1;
  munmap(buffer->mapping, buffer->size);
  shim::require(buffer->is_locked.exchange(false), "a hardware buffer was unlocked without a lock");
  return 0;
}
}
