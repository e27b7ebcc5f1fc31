#include "frames/hardware_buffer.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

namespace clcam {
namespace {

/// What we need of the NDK's <android/hardware_buffer.h>, from API level 29.
namespace ndk {

struct Description {
  std::uint32_t width, height, layers, format;
  std::uint64_t usage;
  std::uint32_t stride, reserved;
  std::uint64_t reserved_too;
};

struct Plane {
  std::uint8_t* data;
  std::uint32_t pixel_stride, row_stride;
};

struct Planes {
  std::uint32_t count;
  std::array<Plane, 4> plane;
};

constexpr std::uint64_t cpu_reads = 0x0f;
constexpr std::uint64_t cpu_writes = 0xf0;

struct Library {
  void* handle = dlopen("libnativewindow.so", RTLD_NOW);

  template <class Function>
  Function* find(const char* name) const {
    void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (function == nullptr) {
      fail(Errc::unsupported,
           "hardware buffers need Android 10 or later: libnativewindow.so has no ", name);
    }
    return reinterpret_cast<Function*>(function);
  }

  using Counting = void(AHardwareBuffer*);
  using Describing = void(const AHardwareBuffer*, Description*);
  using Locking = int(AHardwareBuffer*, std::uint64_t usage, std::int32_t fence, const void* rect,
                      Planes*);
  using Unlocking = int(AHardwareBuffer*, std::int32_t* fence);
  Counting* acquire = find<Counting>("AHardwareBuffer_acquire");
  Counting* release = find<Counting>("AHardwareBuffer_release");
  Describing* describe = find<Describing>("AHardwareBuffer_describe");
  Locking* lock_planes = find<Locking>("AHardwareBuffer_lockPlanes");
  Unlocking* unlock = find<Unlocking>("AHardwareBuffer_unlock");
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

}  // namespace ndk

std::shared_ptr<AHardwareBuffer> new_reference(AHardwareBuffer* buffer) {
  ndk::library().acquire(buffer);
  return {buffer, ndk::library().release};
}

ndk::Description describe(const AHardwareBuffer* buffer) {
  ndk::Description description{};
  ndk::library().describe(buffer, &description);
  return description;
}

/// `usage` is cpu_reads, cpu_writes or both. A lock may ask only for what the buffer was made for.
ndk::Planes lock_planes(AHardwareBuffer* buffer, std::uint64_t usage) {
  const std::uint64_t allowed = describe(buffer).usage & usage;
  if (allowed == 0) {
    fail(Errc::unsupported, "the hardware buffer's usage does not let the CPU ",
         usage == ndk::cpu_writes ? "write" : "read", " it");
  }
  ndk::Planes planes{};
  if (const int error = ndk::library().lock_planes(buffer, allowed, -1, nullptr, &planes))
    fail(Errc::io, "cannot lock the hardware buffer: ", std::generic_category().message(-error));
  return planes;
}

const char* packed_format(std::uint32_t code) {
  static const std::map<std::uint32_t, const char*> names = {
      {0x01, "RGBA"},        {0x02, "RGBx"},           {0x03, "RGB"},
      {0x04, "RGB16"},       {0x05, "BGRA"},           {0x16, "RGBA_F16"},
      {0x20, "GRAY16_LE"},   {0x2b, "RGB10A2_LE"},     {0x38, "GRAY8"},
      {0x20203859, "GRAY8"}, {0x20363159, "GRAY16_LE"}};
  return names.contains(code) ? names.at(code) : nullptr;
}

/// Android's YUV formats leave the layout to the vendor, so only a lock can tell it. This puts the
/// planes in the order of the format that it returns.
const char* yuv_format(std::uint32_t code, ndk::Planes& planes) {
  // Flexible 4:2:0, NV21, YV12, P010, and the camera's own choice.
  constexpr std::array<std::uint32_t, 5> halved{0x23, 0x11, 0x32315659, 0x36, 0x22};
  if (std::ranges::count(halved, code) == 0) return nullptr;
  auto& [luma, cb, cr, unused] = planes.plane;
  const std::ptrdiff_t apart = cr.data - cb.data;
  if (luma.pixel_stride == 2) return cb.pixel_stride == 4 && apart == 2 ? "P010_10LE" : nullptr;
  if (cb.pixel_stride == 1) return "I420";
  if (cb.pixel_stride != 2 || std::abs(apart) != 1) return nullptr;
  if (apart < 0) std::swap(cb, cr);
  return apart > 0 ? "NV12" : "NV21";
}

}  // namespace

ExternalFrame hardware_frame(AHardwareBuffer* buffer) {
  if (buffer == nullptr) fail(Errc::invalid_argument, "the hardware buffer is null");
  const ndk::Description description = describe(buffer);
  ndk::Planes planes = lock_planes(buffer, ndk::cpu_reads | ndk::cpu_writes);
  ndk::library().unlock(buffer, nullptr);
  const char* name = planes.count == 3 ? yuv_format(description.format, planes)
                                       : packed_format(description.format);
  const std::uint8_t* first = planes.plane[0].data;
  if (name == nullptr ||
      (planes.count == 3 && std::min(planes.plane[1].data, planes.plane[2].data) < first)) {
    fail(Errc::unsupported, "the hardware buffer's format, 0x", std::hex, description.format,
         ", has a layout that clcam does not take");
  }
  ExternalFrame frame{{&format_named(name), static_cast<int>(description.width),
                       static_cast<int>(description.height)}};
  frame.info.validate();
  HardwareBuffer memory{new_reference(buffer)};
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    ExternalPlane& plane = frame.planes.at(p);
    plane.offset = planes.plane.at(p).data - first;
    plane.stride = planes.plane.at(p).row_stride;
    memory.size = std::max(memory.size, plane.offset + frame.info.plane_bytes(p, plane.stride));
  }
  for (int p = 0; p < frame.info.format->planes(); ++p) frame.planes.at(p).memory = memory;
  return frame;
}

std::shared_ptr<void> lock(const HardwareBuffer& memory, Access access) {
  const auto usage = access == Access::read ? ndk::cpu_reads : ndk::cpu_writes;
  return {lock_planes(memory.buffer.get(), usage).plane[0].data,
          [buffer = memory.buffer](void*) { ndk::library().unlock(buffer.get(), nullptr); }};
}

std::shared_ptr<HardwareBufferCache::Import> HardwareBufferCache::find(
    const Runtime& runtime, const HardwareBuffer& memory) {
  std::erase_if(imports_, [](const auto& each) { return each.first.expired(); });
  if (const auto known = imports_.find(memory.buffer); known != imports_.end())
    return known->second;
  AHardwareBuffer* buffer = memory.buffer.get();
  return imports_[memory.buffer] = std::make_shared<Import>(
             Import{new_reference(buffer),
                    runtime.sharing.hardware_buffer(runtime.context, buffer, memory.size)});
}

}  // namespace clcam
