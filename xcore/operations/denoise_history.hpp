// The temporal filter and its memory.
#pragma once

#include "operations/denoise_stage.hpp"

namespace clcam::denoise {

class History {
 public:
  void plan(Runtime& runtime, const Shape& shape);
  /// Blends a frame's planes into the history. `spare` is a set of planes that it may overwrite.
  void enqueue(Batch& batch, const Scratch& frame, const Scratch& spare, const Scratch& noise,
               Gains gains, double amount);
  void reset() { age_ = 0; }

  /// The frame as filtered in time, and the share of the noise that each sample still has.
  [[nodiscard]] const Scratch& picture() const { return pictures_[0]; }
  [[nodiscard]] const Scratch& shares() const { return shares_[0]; }
  /// The planes of the previous history, which are free until the next frame.
  [[nodiscard]] const Scratch& retired() const { return pictures_[1]; }

 private:
  static constexpr int strip_rows = 16;

  Shape shape_;
  Kernel match_;
  Kernel move_;
  Kernel blend_;
  TileMemory match_memory_;
  Scratch vectors_;
  std::array<Scratch, 2> pictures_;
  std::array<Scratch, 2> shares_;
  int age_ = 0;  ///< Frames in the history, up to 2.
};

}  // namespace clcam::denoise
