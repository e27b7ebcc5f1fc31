// Gaussian blurs of any width, and the host side of cl_kernels/kit/gaussian.cl.
#pragma once

#include "kit/convolution.hpp"
#include "kit/gaussian_plan.h"

namespace clcam {

inline constexpr double most_sigma = 100;

/// A narrow one is a plain convolution. Each way has one program for all its sigmas.
class Gaussian {
 public:
  struct Config {
    double sigma = 0;
    double gain = 1;    ///< Of the blurred picture,
    double centre = 0;  ///< and of the input, which is added to it.
    double bias = 0;    ///< In 8-bit codes, for luma or RGB.
    bool luma_only = false;
  };

  void plan(const Setup& setup, const Config& config);
  void enqueue(Batch& batch, const Frame& in, const Frame& out);

 private:
  void plan_wide(const Setup& setup, const Config& config);

  bool is_wide_ = false;
  Convolution narrow_;
  GaussianPlan plan_{};
  DeviceBuffer weights_;
  DeviceBuffer shrunk_;
  DeviceBuffer blurred_;
  Kernel shrink_;
  Kernel pad_;
  Kernel along_;
  PlaneFilter expand_;
};

}  // namespace clcam
