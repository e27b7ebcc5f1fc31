#include "operations/denoise_shrink.hpp"

#include <cmath>

namespace clcam::denoise {
namespace {

/// Shared with denoise_shrink.cl, which explains it.
struct Level {
  cl_int level, grid, coarser_grid, guide_level, guide_grid;
  std::array<cl_float, 2> threshold;
};

constexpr int tile_columns = 32;

/// The windowed energy at which half of a coefficient is taken for noise, over the table's
/// variance.
double threshold(int level, bool fast) {
  const double band_variances = fast ? 8 * std::pow(0.5, level) : 4 * std::pow(0.78, level);
  // The kernel's coefficients are four times too large, and its windows are sums of 15.
  return band_variances / (4 << (2 * level)) * 16 * (fast ? 1 : 15);
}

}  // namespace

int Shrinkage::grid(int level) const {
  return shape_.quality == Quality::fast ? level : std::max(level - 1, 0);
}

int Shrinkage::tiles(int level) const {
  const Size all = shape_.stacked(tile_.height, grid(level));
  return divide_up(all.width, tile_.width) * (all.height / tile_.height);
}

void Shrinkage::plan(Runtime& runtime, const Shape& shape, int levels, Gains gains) {
  shape_ = shape;
  levels_ = levels;
  gains_ = gains;
  const bool fast = shape.quality == Quality::fast;
  // Halved chroma is guided by luma's next level.
  for (int level = 1; level <= most_levels; ++level) {
    const std::size_t bytes = shape.bytes(level == 1 ? 0 : grid(level));
    pictures_.at(level).resize(runtime, level == 1 || level < levels + shape.sub_x ? bytes : 0);
    noises_.at(level).resize(runtime, level == 1 || level < levels ? bytes : 0);
  }

  constexpr double chroma_boost = 1.8;
  std::vector<Level> table;
  for (int level = 0; level < levels; ++level) {
    const int guide = level + shape.sub_x;
    table.push_back({level,
                     grid(level),
                     level + 1 < levels ? grid(level + 1) : -1,
                     guide,
                     grid(guide),
                     {static_cast<float>(threshold(level, fast) * gains[0]),
                      static_cast<float>(threshold(level, fast) * gains[1] * chroma_boost)}});
  }
  level_table_.reserve(runtime, most_levels * sizeof(Level));
  level_table_.upload(runtime, std::move(table));

  tile_ = {(tile_columns - 1) * runtime.info.lanes, runtime.info.serial ? 48 : 16};
  Defines defines =
      shape.defines_with_quality().add("TILE_COLUMNS", tile_columns).add("TILE_ROWS", tile_.height);
  shrink_memory_.plan(runtime, 2 * tile_columns * tile_.height, tiles(0), defines);
  smooth_.build(runtime, "denoise_shrink.cl", "smooth", Defines(defines).add("STEP", 1));
  for (int step = 1; step <= (fast ? 1 : 2); ++step) {
    shrink_.at(step - 1).build(runtime, "denoise_shrink.cl", "shrink",
                               Defines(defines).add("STEP", step));
  }
  if (shape.quality == Quality::best) plan_refinement(runtime);
}

void Shrinkage::plan_refinement(Runtime& runtime) {
  // In blocks. The sizes that follow from it are those of denoise_refine.cl.
  const Size tile = runtime.info.serial ? Size{32, 8} : Size{8, 4};
  const int half_planes = runtime.info.serial || shape_.floats ? 7 : 5;
  const int floats = (8 * (tile.width + 1) + 1) * (8 * tile.height + 6) / 2 * half_planes;
  const int width = (8 * tile.width - 8) / runtime.info.lanes * runtime.info.lanes;
  const int count =
      divide_up(shape_.size.width, width) * divide_up(shape_.size.height, 8 * tile.height - 6);
  Defines defines = shape_.defines().add("ACROSS", tile.width).add("DOWN", tile.height);
  wiener_memory_.plan(runtime, round_up(floats, 16), count, defines);
  wiener_.build(runtime, "denoise_refine.cl", "wiener", defines);
  bilateral_.build(runtime, "denoise_refine.cl", "bilateral", defines);
}

void Shrinkage::enqueue(Batch& batch, const History& history, const Scratch& noise) {
  const cl_int2 size = shape_.argument();
  const int lanes = batch.runtime().info.lanes;
  const auto picture = [&](int level) -> const Scratch& {
    return level == 0 ? history.picture() : pictures_.at(level);
  };
  for (int level = 0; level + 1 < levels_ + shape_.sub_x; ++level) {
    batch.launch(smooth_, smooth_.blocks(shape_.stacked(4, grid(level + 1)), {lanes, 4}), size,
                 level, grid(level), picture(level), picture(level + 1));
  }
  for (int level = levels_ - 1; level >= 0; --level) {
    Kernel& kernel = shrink_.at(level == 0 || shape_.quality == Quality::fast ? 0 : 1);
    const int groups = std::min(tiles(level), shrink_memory_.groups());
    const Scratch& coarser = level + 1 < levels_ ? noises_.at(level + 1) : picture(level);
    batch.launch(kernel, kernel.groups(groups, tile_columns), size, tiles(level), level_table_,
                 level, noise, picture(level), coarser, history.shares(),
                 picture(level + shape_.sub_x), level == 0 ? history.retired() : noises_.at(level),
                 shrink_memory_);
  }
  if (shape_.quality != Quality::best) return;
  batch.launch(wiener_, wiener_.groups(wiener_memory_.groups(), 32), size, gains_[0], noise,
               history.picture(), history.shares(), history.retired(), spare(0), wiener_memory_);
  batch.launch(bilateral_, bilateral_.blocks(shape_.size, {lanes, 1}), size, gains_[0], noise,
               history.picture(), history.shares(), spare(0), history.retired());
}

}  // namespace clcam::denoise
