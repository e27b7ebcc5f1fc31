#include "frames/overlap.hpp"

#include <algorithm>

#include "frames/dma_buf.hpp"

namespace clcam {

Footprint::Footprint(const Frame& frame) {
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    const Plane& plane = frame.planes.at(p);
    planes_.at(p) = {{0, reinterpret_cast<std::uintptr_t>(plane.storage.get())},
                     plane.offset,
                     plane.stride,
                     frame.info.row_bytes(p),
                     static_cast<std::uint64_t>(frame.info.rows(p))};
  }
}

Footprint::Footprint(const ExternalFrame& frame) try {
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    const ExternalPlane& plane = frame.planes.at(p);
    Rows& rows = planes_.at(p);
    rows = {{},
            plane.offset,
            plane.stride,
            frame.info.row_bytes(p),
            static_cast<std::uint64_t>(frame.info.rows(p))};
    if (const auto* host = std::get_if<HostMemory>(&plane.memory)) {
      rows.start += reinterpret_cast<std::uintptr_t>(host->data);
    } else if (const auto* dma_buf = std::get_if<DmaBuf>(&plane.memory)) {
      rows.memory = dma_buf_identity(dma_buf->fd)
                        .value_or(DmaBufIdentity{~0ULL, static_cast<std::uint64_t>(dma_buf->fd)});
    } else if (const auto* android = std::get_if<HardwareBuffer>(&plane.memory)) {
      rows.memory = {0, reinterpret_cast<std::uintptr_t>(android->buffer.get())};
    } else {
      const cl::Buffer buffer(std::get<cl_mem>(plane.memory), true);
      const cl::Memory parent = buffer.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>();
      rows.memory = {0,
                     reinterpret_cast<std::uintptr_t>(parent() != nullptr ? parent() : buffer())};
      rows.start += buffer.getInfo<CL_MEM_OFFSET>();
    }
  }
} catch (const cl::Error& error) {
  throw to_error(error);
}

bool Footprint::Rows::overlaps(const Rows& other) const {
  if (count == 0 || other.count == 0 || memory != other.memory || start >= other.end() ||
      other.start >= end()) {
    return false;
  }
  for (std::uint64_t row = start; row < end(); row += stride) {
    // The first of the other's rows that ends after this one begins.
    const std::uint64_t first_end = other.start + other.length;
    const std::uint64_t index = row < first_end ? 0 : (row - first_end) / other.stride + 1;
    if (index < other.count && other.start + index * other.stride < row + length) return true;
  }
  return false;
}

bool Footprint::overlaps(const Footprint& other) const {
  return std::ranges::any_of(planes_, [&other](const Rows& own) {
    return std::ranges::any_of(other.planes_,
                               [&own](const Rows& each) { return own.overlaps(each); });
  });
}

void Footprint::refuse_overlapping_planes() const {
  for (int p = 1; p < max_planes; ++p) {
    for (int q = 0; q < p; ++q) {
      if (planes_.at(p).overlaps(planes_.at(q))) {
        fail(Errc::invalid_argument, "planes ", q, " and ", p, " overlap; check their offsets");
      }
    }
  }
}

}  // namespace clcam
