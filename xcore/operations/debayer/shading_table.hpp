// The host side of cl_kernels/debayer/shading.h.
#pragma once

#include "device/device_buffer.hpp"
#include "operations/debayer/tuning_file.hpp"

namespace clcam::debayer {

/// The three members are SHADING_ARGUMENTS.
class ShadingTable {
 public:
  /// `grid` may be null.
  void plan(Queue& queue, const std::shared_ptr<const ShadingGrid>& grid, Size size);

  DeviceBuffer gains;
  DeviceBuffer places;
  cl_int4 shape{};

 private:
  std::shared_ptr<const ShadingGrid> grid_;
  Size size_;
};

}  // namespace clcam::debayer
