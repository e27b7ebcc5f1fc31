// A stand-in for Android's libnativewindow.so, which enforces the rules of
// <android/hardware_buffer.h>.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

/// Shared memory, whose pages can be touched only while it is locked.
struct AHardwareBuffer {
  static constexpr std::uint64_t cpu_reads_often = 0x03;
  static constexpr std::uint64_t cpu_writes_often = 0x30;

  struct Plane {
    std::size_t offset;
    std::uint32_t pixel_stride, row_stride;
  };

  std::uint32_t width, height, format;
  std::uint64_t usage;
  std::uint32_t plane_count;
  std::array<Plane, 3> planes;  ///< Y, Cb and Cr, or only the first.
  int fd;
  std::size_t size;

  std::atomic<int> references = 1;
  std::atomic<bool> is_locked = false;
  void* mapping = nullptr;
};

extern "C" void AHardwareBuffer_release(AHardwareBuffer* buffer);
