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

/// Allocates `frame` anew unless it is already as described. Its rows have room for `spare` pixels.
inline void ensure_frame(Frame& frame, const std::shared_ptr<Device>& device, const FrameInfo& info,
                         int spare = 0) {
  FrameInfo room = info;
  room.width += spare;
  if (frame.info == info && frame.planes[0].stride >= room.row_bytes(0)) return;
  frame = {};
  Pool pool(device);
  frame = {info, acquire_planes(pool, room)};
  // A discrete device would otherwise allocate at the first use.
  DeviceStorage::of(*frame.planes[0].storage).begin(Access::write);
}

}  // namespace clcam
