// Colour matrices, derived from the standards' constants.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "clcam/frame.hpp"
#include "device/opencl.hpp"
#include "frames/siting.hpp"

namespace clcam {

using Vector3 = std::array<double, 3>;

/// A 3x3 matrix with an offset in its fourth column, and a factor and an offset for alpha.
struct Affine {
  std::array<std::array<double, 4>, 3> rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
  double alpha_factor = 1;
  double alpha_offset = 0;

  static Affine diagonal(const Vector3& factors, const Vector3& offsets = {});
  /// From nine numbers, row by row.
  static Affine linear(std::span<const double> factors);

  /// First `inner`, then this.
  Affine operator*(const Affine& inner) const;
  Vector3 operator()(const Vector3& v) const;
  [[nodiscard]] double determinant() const;
  /// Of the colour part.
  [[nodiscard]] Affine inverse() const;

  /// The `matrix` and `used` arguments of transform() in cl_kernels/kit/colour.h.
  [[nodiscard]] cl_float16 argument() const;
  /// Whether, as floats, it leaves the first `colours` components as they are.
  [[nodiscard]] bool is_identity(int colours) const;
  [[nodiscard]] int used_factors() const;

  bool operator==(const Affine&) const = default;
};

/// From a frame's code values to R'G'B' and alpha from 0 to 1, and back.
Affine codes_to_rgb(const FrameInfo& info);
Affine rgb_to_codes(const FrameInfo& info);
/// From one frame's code values to another's.
Affine conversion(const FrameInfo& in, const FrameInfo& out);

/// Whether resampling weights colour by alpha, so that what is transparent adds no fringe.
inline bool weighs_alpha(const FrameInfo& in, const FrameInfo& out) {
  return in.format->alpha == Alpha::straight && out.format->alpha == Alpha::straight;
}

/// The codes that one 8-bit code stands for.
double code_unit(const FrameInfo& info);

/// One number for all three channels or one for each, from a parameter's text.
std::optional<Vector3> as_channels(const std::vector<std::vector<double>>& rows);

/// The code values of a colour written 0xAARRGGBB, after `to_codes`.
cl_float4 colour_codes(std::uint32_t argb, const Affine& to_codes);

}  // namespace clcam
