// What the denoiser's stages share. docs/denoising.md explains the method.
#pragma once

#include "arithmetic.hpp"
#include "handlers/operation.hpp"

namespace clcam::denoise {

enum class Quality { fast, normal, best };

/// The shape of the working planes of cl_kernels/denoise_layers.h.
struct Shape {
  Size size;
  int components = 1;
  int sub_x = 0;
  int sub_y = 0;
  bool floats = false;  ///< Eight-bit video needs only 16 bits.
  Quality quality = Quality::normal;

  [[nodiscard]] cl_int2 argument() const { return {{size.width, size.height}}; }

  [[nodiscard]] Defines defines() const {
    return Defines()
        .add("COMPONENTS", components)
        .add("SUB_X", sub_x)
        .add("SUB_Y", sub_y)
        .add("WORK_FLOAT", floats ? 1 : 0);
  }

  [[nodiscard]] Defines defines_with_quality() const {
    return defines()
        .add("FAST", quality == Quality::fast ? 1 : 0)
        .add("SUBPIXEL", quality == Quality::best ? 1 : 0);
  }

  /// Component c on a grid that has been halved `grid` times.
  [[nodiscard]] Size plane(int c, int grid = 0) const {
    return {divide_up(size.width, 1 << (grid + (c > 0 ? sub_x : 0))),
            divide_up(size.height, 1 << (grid + (c > 0 ? sub_y : 0)))};
  }

  /// Luma's width, and the rows of all planes when each is cut into strips.
  [[nodiscard]] Size stacked(int strip_rows, int grid = 0) const {
    Size all{plane(0, grid).width, 0};
    for (int c = 0; c < components; ++c) all.height += round_up(plane(c, grid).height, strip_rows);
    return all;
  }

  [[nodiscard]] std::size_t samples(int grid = 0) const {
    constexpr int pad = 16;
    std::size_t count = 0;
    for (int c = 0; c < components; ++c) {
      const auto [width, height] = plane(c, grid);
      count += static_cast<std::size_t>(round_up(width, pad) + 2 * pad) * height;
    }
    return count;
  }

  [[nodiscard]] std::size_t bytes(int grid = 0) const { return samples(grid) * (floats ? 4 : 2); }

  bool operator==(const Shape&) const = default;
};

/// The squares of the strengths, for luma and for chroma. They scale the noise variance.
using Gains = std::array<cl_float, 2>;

}  // namespace clcam::denoise
