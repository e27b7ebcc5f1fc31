#include "kit/tile.hpp"

namespace clcam {

int TileMemory::local_floats(const Queue& queue) {
  // Drivers keep a little for themselves.
  constexpr std::size_t reserved = 128;
  const std::size_t most = queue.tuning.local_bytes;
  return static_cast<int>((std::clamp(queue.info.local_memory, reserved, most) - reserved) / 4);
}

void TileMemory::plan(Queue& queue, int floats, int tiles, Defines& defines) {
  const bool local = floats <= local_floats(queue);
  const std::size_t bytes = floats * sizeof(float);
  defines.add("LOCAL_SCRATCH", local ? 1 : 0);
  local_bytes_ = local ? bytes : 0;
  const int per_unit = queue.tuning.groups_per_unit;
  groups_ = local ? tiles : std::min(tiles, per_unit * static_cast<int>(queue.info.compute_units));
  if (!local) global_.reserve(queue, bytes * groups_);
}

void TileMemory::bind(cl::Kernel& kernel, cl_uint index) const {
  if (local_bytes_ > 0) {
    kernel.setArg(index, cl::Local(local_bytes_));
  } else {
    kernel.setArg(index, global_.buffer());
  }
}

}  // namespace clcam
