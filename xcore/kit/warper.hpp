// The host side of cl_kernels/kit/warp.cl.
#pragma once

#include "kit/image_copier.hpp"
#include "kit/lens.hpp"

namespace clcam {

enum class WarpFilter { nearest, linear, cubic, sampler };
enum class AddressMode { clamp, clamp_to_edge, repeat, mirrored_repeat };

class Warper {
 public:
  struct Config {
    Affine homography;  ///< From an output pixel to an input pixel, or with a lens to a ray.
    Lens lens{};
    WarpFilter filter = WarpFilter::linear;
    AddressMode address = AddressMode::clamp;
    cl_float4 border{};  ///< In the output's codes.
    /// For scaling: only the geometry's source is shown, only in its picture, through `matrix`.
    std::optional<Geometry> letterbox{};
    Affine matrix{};
  };

  /// Whether the sampler filter would use the device's own. If not, it is the linear filter.
  static bool has_sampler(const Setup& setup);

  void plan(const Setup& setup, const Config& config, Defines defines = {});
  void enqueue(Batch& batch, const Frame& in, const Frame& out);

 private:
  Kernel kernel_;
  DeviceBuffer view_;
  std::optional<ImageCopier> image_;
};

}  // namespace clcam
