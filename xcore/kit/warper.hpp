// The host side of cl_kernels/kit/warp.cl and trace.h.
#pragma once

#include "kit/image_copier.hpp"
#include "kit/sight.hpp"

namespace clcam {

enum class WarpFilter { nearest, linear, cubic, sampler };
enum class AddressMode { clamp, clamp_to_edge, repeat, mirrored_repeat };

class Warper {
 public:
  struct Config {
    Sight sight;
    WarpFilter filter = WarpFilter::linear;
    AddressMode address = AddressMode::clamp;
    cl_float4 border{};  ///< In the output's codes.
    bool anti_aliases = false;
    /// Whether the border begins right at the input's sides, instead of being filtered into them.
    bool has_sharp_edges = false;
    /// For scaling: only the geometry's source is shown, only in its picture, through `matrix`.
    std::optional<Geometry> letterbox{};
    Affine matrix{};
  };

  /// Whether the sampler filter would use the device's own. If not, it is the linear filter.
  static bool has_sampler(const Setup& setup);

  /// For any kernel that includes trace.h: fills its `view` argument, and adds its defines.
  /// Returns the pixels that a work-item takes at a time.
  static Size describe(const Setup& setup, const Config& config, DeviceBuffer& view,
                       Defines& defines);

  void plan(const Setup& setup, const Config& config, Defines defines = {});
  void enqueue(Batch& batch, const Frame& in, const Frame& out);
  /// A kernel that runs before enqueue() may change the homography there.
  [[nodiscard]] const DeviceBuffer& view() const { return view_; }

 private:
  Kernel kernel_;
  Size block_;
  DeviceBuffer view_;
  std::optional<ImageCopier> image_;
};

}  // namespace clcam
