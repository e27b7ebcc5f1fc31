#include "operations/denoise_history.hpp"

namespace clcam::denoise {

void History::plan(Runtime& runtime, const Shape& shape) {
  if (std::exchange(shape_, shape) != shape) reset();
  for (Scratch& each : pictures_) each.resize(runtime, shape.bytes());
  for (Scratch& each : shares_) each.resize(runtime, shape.samples());
  const int blocks = divide_up(shape.size.width, 64) * divide_up(shape.size.height, 32);
  vectors_.resize(runtime, blocks * sizeof(cl_float2));

  Defines defines = shape.defines_with_quality().add("STRIP_ROWS", strip_rows);
  blend_.build(runtime, "denoise_blend.cl", "blend", defines);
  if (shape.quality == Quality::best) move_.build(runtime, "denoise_blend.cl", "move", defines);
  match_memory_.plan(runtime, 16 * (64 / runtime.info.lanes + 1), blocks, defines);
  match_.build(runtime, "denoise_match.cl", "match", defines);
}

void History::enqueue(Batch& batch, const Scratch& frame, const Scratch& spare,
                      const Scratch& noise, Gains gains, double amount) {
  if (amount == 0) reset();
  std::swap(pictures_[0], pictures_[1]);
  std::swap(shares_[0], shares_[1]);
  const cl_int2 size = shape_.argument();
  const int lanes = batch.runtime().info.lanes;
  const Scratch* past = &pictures_[1];
  if (age_ > 0) {
    batch.launch(match_, match_.groups(match_memory_.groups(), 160), size, gains[0],
                 age_ == 1 ? 1 : 0, frame, *past, noise, vectors_, match_memory_);
  }
  if (age_ > 0 && shape_.quality == Quality::best) {
    batch.launch(move_, move_.blocks(shape_.stacked(4), {lanes, 4}), size, vectors_, *past, spare);
    past = &spare;
  }
  for (int chroma = 0; chroma <= shape_.components / 2; ++chroma) {
    Size extent = shape_.plane(chroma);
    extent.height = round_up(extent.height, strip_rows) * (1 + chroma);
    batch.launch(blend_, blend_.blocks(extent, {lanes, strip_rows}), size, chroma, gains.at(chroma),
                 static_cast<cl_float>(age_ > 0 ? amount : 0), noise, vectors_, frame, *past,
                 shares_[1], pictures_[0], shares_[0]);
  }
  age_ = std::min(age_ + 1, 2);
}

}  // namespace clcam::denoise
