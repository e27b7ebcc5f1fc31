#include "operations/denoise/noise_meter.hpp"

#include <cmath>

#include "arithmetic.hpp"

namespace clcam::denoise {
namespace {

/// The size of a `Census` of census.h, with room to spare.
constexpr int census_floats = (2 * (BINS + 1) + 14) * (BUCKETS + 1);

/// The size of the `Columns` of survey.cl.
constexpr int columns_floats = 17 * SURVEY_BLOCK;

constexpr int tile_blocks = 4;

int blocks_in(Lattice lattice) { return lattice.across * lattice.down; }

/// About `most` blocks, or in a small layer as many as overlap by half.
Lattice lattice_over(Size size, int most) {
  const Size room{size.width - SURVEY_BLOCK - SURVEY_REACH, size.height - SURVEY_BLOCK};
  if (room.width < 0 || room.height < 0) return {0, 0};
  const double spacing =
      std::max(std::sqrt(1.0 * size.width * size.height / most), 0.5 * int{SURVEY_BLOCK});
  return {static_cast<int>(room.width / spacing) + 1, static_cast<int>(room.height / spacing) + 1};
}

}  // namespace

void NoiseMeter::plan(Queue& queue, const Workspace& work) {
  const Layers& layers = work.layers;
  const int most = work.is_fast() ? 512 : 2048;
  luma_ = lattice_over(layers.size(0), most);
  chroma_ = layers.shape().components > 1 ? lattice_over(layers.size(0, 1), most / 2) : Lattice{};
  const int blocks = std::max(blocks_in(luma_) + 2 * blocks_in(chroma_), 1);
  if (readings_.resize(queue, blocks * sizeof(Reading))) readings_.clear(queue);

  Defines defines =
      layers.defines().add("FAST", work.is_fast() ? 1 : 0).add("TILE_BLOCKS", tile_blocks);
  survey_memory_.plan(queue, tile_blocks * columns_floats, divide_up(blocks, tile_blocks), defines);
  survey_.build(queue, "denoise/survey.cl", "survey", defines);

  defines = layers.defines();
  tabulate_memory_.plan(queue, census_floats, layers.shape().components, defines);
  tabulate_.build(queue, "denoise/table.cl", "tabulate", defines);
}

void NoiseMeter::enqueue(Batch& batch, const Workspace& work, bool compares) {
  const Settings settings{.sigma = static_cast<cl_float>(work.params.sigma),
                          .max_sigma = static_cast<cl_float>(work.params.max_sigma),
                          .coloured = work.params.noise == NoiseKind::coloured ? 1 : 0,
                          .fast = work.is_fast() ? 1 : 0,
                          .compares = compares ? 1 : 0};
  batch.launch(survey_, survey_.groups(survey_memory_.groups(), 3 * tile_blocks * SURVEY_BLOCK),
               work.layers.table(), work.tuning, luma_, chroma_, settings.compares,
               work.motion.layout(), work.motion.vectors(), work.frame, work.spare, work.removed,
               work.luma, readings_, survey_memory_);
  batch.launch(tabulate_, tabulate_.groups(tabulate_memory_.groups()), blocks_in(luma_),
               blocks_in(chroma_), settings, work.tuning, readings_, work.noise, tabulate_memory_);
}

}  // namespace clcam::denoise
