// The host side of cl_kernels/kit/layer.h and pyramid.cl.
#pragma once

#include <vector>

#include "graph/batch.hpp"
#include "kit/layer_layout.h"
#include "kit/tile.hpp"

namespace clcam {

/// Luma and two of chroma. Alpha has no layer.
inline constexpr int most_components = 3;

/// The layouts of a picture's layers, on every grid. The buffers belong to whoever fills them.
class Layers {
 public:
  struct Shape {
    Size size;
    int components = 1;
    int sub_x = 0;  ///< 1 if chroma has half the columns.
    int sub_y = 0;
    bool floats = false;  ///< Otherwise 16-bit integers, which hold up to 12 bits of a picture.
    bool operator==(const Shape&) const = default;
  };

  /// Enough to bring the largest frame under a hundred samples.
  static constexpr int last_grid = 8;

  /// Returns whether the shape differs from the last one.
  bool plan(Queue& queue, const Shape& shape);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Defines defines() const;
  /// The kernels' `layouts` argument.
  [[nodiscard]] const DeviceBuffer& table() const { return table_; }
  [[nodiscard]] Size size(int grid, int component = 0) const;
  /// Covers the first `components` on a grid.
  [[nodiscard]] Tiling tiling(int grid, Size tile, int components = most_components) const;

  /// The sizes of buffers for grid 0, for all other grids, and for those of luma alone.
  [[nodiscard]] std::size_t full_bytes() const { return full_bytes_; }
  [[nodiscard]] std::size_t pyramid_bytes() const { return pyramid_bytes_; }
  [[nodiscard]] std::size_t luma_pyramid_bytes() const { return luma_pyramid_bytes_; }

 private:
  Shape shape_;
  DeviceBuffer table_;
  std::size_t full_bytes_ = 0;
  std::size_t pyramid_bytes_ = 0;
  std::size_t luma_pyramid_bytes_ = 0;
};

/// The lanes of a kernel that defines SCALAR_ITEMS.
inline int scalar_item_lanes(const DeviceInfo& device) { return device.serial ? device.lanes : 1; }

/// Fills the grids of a pyramid.
class Halver {
 public:
  void plan(Queue& queue, const Layers& layers);
  /// From `grid` of `source`, makes the grids up to `last_grid` for the first `components`.
  void enqueue(Batch& batch, const Layers& layers, const DeviceBuffer& source, int grid,
               const DeviceBuffer& pyramid, int last_grid, int components = most_components);

 private:
  Kernel kernel_;
};

}  // namespace clcam
