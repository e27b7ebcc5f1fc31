#include "operations/denoise_noise.hpp"

#include <cmath>

namespace clcam::denoise {
namespace {

// These are shared with the kernels.
constexpr int levels = 6;
constexpr int bins = 6;
constexpr int buckets = 128;
constexpr int block_side = 16;
constexpr int table_words = 3 * levels * bins + 1 + 3 * 2 * bins * buckets + buckets + 1;
constexpr int workspace_floats = 3 * 2 * (bins + 1) * (buckets + 2) + buckets + 2;

}  // namespace

void NoiseMeter::plan(Runtime& runtime, const Shape& shape) {
  runtime_ = &runtime;
  shape_ = shape;
  table_.resize(runtime, table_words * sizeof(cl_uint));

  const int most_blocks = shape.quality == Quality::fast ? 1024 : 4096;
  const int part_rows = runtime.info.serial ? block_side : 4;
  const int tile_blocks = runtime.info.serial ? 64 : 8;
  const int parts = block_side / runtime.info.lanes * (block_side / part_rows);
  Defines defines = shape.defines()
                        .add("PART_ROWS", part_rows)
                        .add("TILE_BLOCKS", tile_blocks)
                        .add("MOST_BLOCKS", most_blocks);
  survey_memory_.plan(runtime, 8 * parts * tile_blocks,
                      shape.components * most_blocks / tile_blocks, defines);
  survey_.build(runtime, "denoise_noise.cl", "survey", defines);

  defines = shape.defines();
  tabulate_memory_.plan(runtime, workspace_floats, 1, defines);
  tabulate_.build(runtime, "denoise_table.cl", "tabulate", defines);
}

void NoiseMeter::enqueue(Batch& batch, const Scratch& planes, double sigma) {
  if (fresh_) table_.clear(batch.runtime());
  batch.launch(survey_, survey_.groups(survey_memory_.groups(), 128), shape_.argument(), planes,
               table_, survey_memory_);
  batch.launch(tabulate_, tabulate_.groups(1), static_cast<cl_float>(sigma), fresh_ ? 1 : 0, table_,
               tabulate_memory_);
  fresh_ = false;
}

double NoiseMeter::sigma() const {
  if (fresh_) return 0;
  std::array<std::array<cl_float, bins>, 2> luma{};
  cl::Event read;
  runtime_->compute.enqueueReadBuffer(table_.buffer(), CL_FALSE, 0, sizeof luma, luma.data(),
                                      nullptr, &read);
  clFlush(runtime_->compute());
  runtime_->waiter.wait({read});
  double sum = 0;
  for (int bin = 0; bin < bins; ++bin) sum += 0.75 * luma[0].at(bin) + 0.25 * luma[1].at(bin);
  return std::sqrt(sum / bins);
}

}  // namespace clcam::denoise
