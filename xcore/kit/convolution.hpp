// Convolution kernels, and the host side of cl_kernels/kit/convolve.cl.
#pragma once

#include <vector>

#include "kit/plane_filter.hpp"

namespace clcam {

inline constexpr int most_reach = 7;

/// Rows of equal, odd length, and an odd number of them.
using Coefficients = std::vector<std::vector<double>>;

/// Reads rows of numbers. An even side gets a zero at its end, which anchors it as OpenCV does.
Coefficients as_coefficients(NumberRows rows);

/// One row with a sum of 1. A radius of 0 takes three sigmas.
std::vector<double> gaussian(double sigma, int radius);

/// What a filter of this gain adds to luma or RGB, for a bias in 8-bit codes, and what to chroma,
/// which is filtered about its neutral value.
std::array<cl_float, 2> biases(const FrameInfo& in, double bias, double gain);

class Convolution {
 public:
  struct Config {
    Coefficients kernel;
    double centre = 0;  ///< Added to the middle of a separable kernel, which stays as fast.
    double bias = 0;    ///< In 8-bit codes, for luma or RGB.
    bool luma_only = false;
    /// For square, separable kernels: one program for every size, at a small cost in speed.
    bool any_size = false;
  };

  /// The kernel that has `line` as its row and its column, times `gain`.
  static Coefficients outer_product(const std::vector<double>& line, double gain = 1);

  void plan(const Setup& setup, const Config& config);
  void enqueue(Batch& batch, const Frame& in, const Frame& out) {
    filter_.launch(batch, in, out, weights_);
  }

 private:
  PlaneFilter filter_;
  DeviceBuffer weights_;
};

}  // namespace clcam
