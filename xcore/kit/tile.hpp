// The host side of cl_kernels/kit/tile.h.
#pragma once

#include <algorithm>

#include "device/device_buffer.hpp"

namespace clcam {

/// A tile's scratch memory: local memory where a tile fits, and otherwise a global buffer.
class TileMemory {
 public:
  /// The most floats that a tile may use and still be in local memory.
  static int local_floats(const Queue& queue);

  void plan(Queue& queue, int floats, int tiles, Defines& defines);
  [[nodiscard]] int groups() const { return groups_; }
  /// For a launch with fewer tiles than were planned.
  [[nodiscard]] int groups(int tiles) const { return std::min(tiles, groups_); }
  void bind(cl::Kernel& kernel, cl_uint index) const;

 private:
  std::size_t local_bytes_ = 0;
  int groups_ = 0;
  DeviceBuffer global_;
};

}  // namespace clcam
