// The layout of the frames that the library allocates.
#pragma once

#include "arithmetic.hpp"
#include "clcam/pool.hpp"

namespace clcam {

/// An amount for the first plane, scaled by the length of another plane's rows.
inline std::size_t in_proportion(FrameInfo info, int plane, std::size_t amount) {
  info.width = 192;  // Whole groups of samples in every format.
  return divide_up<std::size_t>(amount * info.row_bytes(plane), info.row_bytes(0));
}

/// One plane after another in one storage, with rows aligned to 16 bytes. Data has no padding.
inline std::array<Plane, max_planes> acquire_planes(Pool& pool, const FrameInfo& info) {
  std::array<Plane, max_planes> planes{};
  std::size_t size = 0;
  for (int p = 0; p < info.format->planes(); ++p) {
    planes.at(p) = {nullptr, size,
                    round_up<std::size_t>(info.row_bytes(p), info.is_data() ? 1 : 16)};
    size += planes.at(p).stride * info.rows(p);
  }
  const auto storage = pool.acquire(size);
  for (int p = 0; p < info.format->planes(); ++p) planes.at(p).storage = storage;
  return planes;
}

}  // namespace clcam
