// A frame between two kernels of one operation.
#pragma once

#include "clcam/pool.hpp"
#include "frames/device_storage.hpp"
#include "frames/planes.hpp"
#include "graph/operation.hpp"

namespace clcam {

/// A frame of the size of `like` (of its field, if it is one) and with its range, in `format`.
inline FrameInfo intermediate_info(const FrameInfo& like, std::string_view format) {
  const Size size = like.samples();
  return FrameInfo{&format_named(format), size.width, size.height, like.colorimetry}
      .with_defaults();
}

/// A discrete device would otherwise allocate at the first use.
inline void allocate_now(Storage& storage, const Queue& queue) {
  DeviceStorage::of(storage).begin(Access::write, queue, queue.kernels);
}

/// Allocates `frame` anew unless it is already as described. Its rows have room for `spare` pixels.
inline void ensure_frame(Frame& frame, const Queue& queue, const FrameInfo& info, int spare = 0) {
  FrameInfo room = info;
  room.width += spare;
  if (frame.info == info && frame.planes[0].stride >= room.row_bytes(0)) return;
  frame = {};
  Pool pool(queue.device());
  frame = {info, acquire_planes(pool, room)};
  allocate_now(*frame.planes[0].storage, queue);
}

}  // namespace clcam
