#include "kit/motion.hpp"

#include <algorithm>

#include "arithmetic.hpp"

namespace clcam {
namespace {

constexpr int searched_vectors = (2 * SEARCH_RADIUS + 1) * (2 * SEARCH_RADIUS + 1);
/// The size of a `BlockSearch` of motion.cl.
constexpr int block_floats = 11 * MOTION_BLOCK;

int blocks_in(const MotionLayout& layout) { return layout.across * layout.down; }

}  // namespace

int MotionSearch::coarsest_grid(const Layers& layers) {
  const auto longer_side = [&layers](int grid) {
    return std::max(layers.size(grid).width, layers.size(grid).height);
  };
  int grid = 1;
  while (longer_side(grid) > 10 * SEARCH_RADIUS) ++grid;
  return grid;
}

void MotionSearch::plan(Queue& queue, const Layers& layers) {
  layouts_.clear();
  int count = 0;
  for (int grid = 0; grid <= coarsest_grid(layers); ++grid) {
    const auto [width, height] = layers.size(grid);
    layouts_.push_back(
        {count, divide_up<int>(width, MOTION_BLOCK), divide_up<int>(height, MOTION_BLOCK)});
    count += blocks_in(layouts_.back());
  }
  if (vectors_.resize(queue, count * sizeof(cl_int2))) reset();

  tile_blocks_ = queue.tuning.motion_blocks;
  Defines defines = layers.defines().add("TILE_BLOCKS", tile_blocks_);
  memory_.plan(queue, tile_blocks_ * block_floats, blocks_in(layouts_.front()), defines);
  search_.build(queue, "kit/motion.cl", "search", defines);
  refine_.build(queue, "kit/motion.cl", "refine", defines);
}

void MotionSearch::enqueue(Batch& batch, const Layers& layers, const Tuning& tuning, Picture frame,
                           Picture reference) {
  if (!has_vectors_) vectors_.clear(batch.queue());
  has_vectors_ = true;
  int grid = coarsest_grid(layers);
  batch.launch(search_,
               search_.groups(memory_.groups(blocks_in(layouts_.at(grid))), searched_vectors),
               layers.table(), grid, layouts_.at(grid), tuning, frame.pyramid, reference.pyramid,
               vectors_, memory_);
  while (--grid >= 0) {
    // On a small grid, each block has a work-group that tries all its candidates at once.
    const int blocks = blocks_in(layouts_.at(grid));
    const int units = static_cast<int>(batch.queue().info.compute_units);
    const int tile_blocks = std::clamp(blocks / (4 * units), 1, tile_blocks_);
    const int tiles = divide_up(blocks, tile_blocks);
    batch.launch(refine_, refine_.groups(memory_.groups(tiles), tile_blocks_ * MOTION_BLOCK),
                 layers.table(), grid, layouts_.at(grid), layouts_.at(grid + 1), tile_blocks,
                 tuning, grid > 0 ? frame.pyramid : frame.full,
                 grid > 0 ? reference.pyramid : reference.full, vectors_, memory_);
  }
}

}  // namespace clcam
