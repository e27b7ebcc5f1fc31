#include "kit/layers.hpp"

#include <algorithm>

#include "arithmetic.hpp"

namespace clcam {

bool Layers::plan(Queue& queue, const Shape& shape) {
  if (shape == shape_ && full_bytes_ > 0) return false;
  shape_ = shape;
  full_bytes_ = 0;

  // Rows begin at multiples of the widest store. The gap between two holds the padding of both, and
  // what lies around all rows is for vectors that stick out.
  constexpr int gap = 2 * PADDING_SAMPLES;
  constexpr int margin = 4 * gap;
  std::vector<Layout> layouts(most_components * (last_grid + 1UL));
  int end = margin;
  const auto append = [&](int grid, int c) {
    const auto [width, height] = size(grid, c);
    const int pitch = round_up(width, gap) + gap;
    layouts.at(most_components * grid + c) = {end, pitch, width, height};
    end += pitch * height;
  };
  const auto bytes = [&] {
    return static_cast<std::size_t>(end + margin) * (shape.floats ? 4 : 2);
  };

  for (int c = 0; c < shape.components; ++c) {
    for (int grid = 1; grid <= last_grid; ++grid) append(grid, c);
    if (c == 0) luma_pyramid_bytes_ = bytes();
  }
  pyramid_bytes_ = bytes();
  end = margin;
  for (int c = 0; c < shape.components; ++c) append(0, c);
  table_.upload(queue, std::move(layouts));
  full_bytes_ = bytes();
  return true;
}

Defines Layers::defines() const {
  return Defines()
      .add("COMPONENTS", shape_.components)
      .add("SUB_X", shape_.sub_x)
      .add("SUB_Y", shape_.sub_y)
      .add("FLOAT_LAYERS", shape_.floats ? 1 : 0);
}

Size Layers::size(int grid, int component) const {
  return {divide_up(shape_.size.width, 1 << (grid + (component > 0 ? shape_.sub_x : 0))),
          divide_up(shape_.size.height, 1 << (grid + (component > 0 ? shape_.sub_y : 0)))};
}

Tiling Layers::tiling(int grid, Size tile, int components) const {
  const auto across = [&](int c) { return divide_up(size(grid, c).width, tile.width); };
  const auto count = [&](int c) {
    return across(c) * divide_up(size(grid, c).height, tile.height);
  };
  const int all = count(0) + (std::min(components, shape_.components) - 1) * count(1);
  return {tile.width, tile.height, across(0), count(0), across(1), count(1), all};
}

void Halver::plan(Queue& queue, const Layers& layers) {
  kernel_.build(queue, "kit/pyramid.cl", "halve", layers.defines());
}

void Halver::enqueue(Batch& batch, const Layers& layers, const DeviceBuffer& source, int grid,
                     const DeviceBuffer& pyramid, int last_grid, int components) {
  if (last_grid <= grid) return;
  const Size tile{batch.queue().tuning.pyramid_width, std::max(1 << (last_grid - grid - 1), 8)};
  const Tiling tiling = layers.tiling(grid + 1, tile, components);
  batch.launch(kernel_, kernel_.groups(tiling.count), layers.table(), tiling, grid, last_grid,
               source, pyramid);
}

}  // namespace clcam
