// How kernels are shaped for each family of device.
#pragma once

#include <string_view>

#include "clcam/device.hpp"
#include "clcam/frame.hpp"
#include "device/opencl.hpp"

namespace clcam {

/// Values of CL_DEVICE_VENDOR_ID.
namespace vendor {
enum : cl_uint { amd = 0x1002, nvidia = 0x10de, intel = 0x8086 };
}

/// The defaults suit a GPU. Sizes count samples, unless they say otherwise.
struct DeviceTuning {
  std::string_view family;
  /// A work-group is one thread of a CPU, which loops along rows.
  bool serial = false;
  int lanes = 4;
  /// Whether 8-bit video is worth converting, scaling and blurring in 16-bit fixed point.
  bool fixed_point = false;
  Size group{32, 4};           ///< In work-items, for kernels that go by blocks.
  int local_bytes = 40 << 10;  ///< The most that a work-group takes. Several must fit at once.
  int groups_per_unit = 4;     ///< Of kernels whose scratch memory is global.

  // The rows in a block. More of them share more loads, and need more registers.
  int convolve_rows = 4;
  int median_rows = 4;
  int sobel_rows = 4;
  int canny_rows = 4;
  int demosaic_rows = 2;

  struct Tile {
    Size size;
    int floats;  ///< It shrinks until its scratch memory is no more than this.
  };
  Tile scale_tile{{256, 16}, 6144};
  Tile turn_tile{{32, 64}, 6144};

  Size wavelet_tile{64, 24};  ///< In cells. On a GPU this includes the margins.
  Size wiener_tile{56, 64};
  Size difference_tile{64, 32};
  Size smooth_tile{64, 8};
  int pyramid_width = 128;
  int motion_blocks = 8;  ///< For each work-group.
};

/// The family that a device's own answers suggest, or the one that $CLCAM_TUNING names.
const DeviceTuning& likely_tuning(const cl::Device& device, const DeviceInfo& info);

/// The same, after asking a CPU's compiler which instructions it uses. PoCL's answers describe
/// the machine that PoCL was built on.
const DeviceTuning& tuning_for(const cl::Context& context, const cl::Device& device,
                               const DeviceInfo& info);

}  // namespace clcam
