// The spatial filter.
#pragma once

#include "operations/denoise_history.hpp"

namespace clcam::denoise {

inline constexpr int most_levels = 5;

class Shrinkage {
 public:
  void plan(Runtime& runtime, const Shape& shape, int levels, Gains gains);
  /// Filters the history's picture into its retired planes.
  void enqueue(Batch& batch, const History& history, const Scratch& noise);

  /// Two sets of planes at full size, which earlier stages may use.
  [[nodiscard]] const Scratch& spare(int i) const { return i == 0 ? pictures_[1] : noises_[1]; }

 private:
  /// How often a level's picture has been halved.
  [[nodiscard]] int grid(int level) const;
  [[nodiscard]] int tiles(int level) const;
  void plan_refinement(Runtime& runtime);

  Shape shape_;
  int levels_ = 0;
  Gains gains_{};
  Size tile_;
  Kernel smooth_;
  std::array<Kernel, 2> shrink_;  ///< With a step of 1 and of 2.
  Kernel wiener_;
  Kernel bilateral_;
  TileMemory shrink_memory_;
  TileMemory wiener_memory_;
  Scratch level_table_;
  /// By level, from 1 on: its smoothed picture, and the noise found from there on.
  std::array<Scratch, most_levels + 1> pictures_;
  std::array<Scratch, most_levels + 1> noises_;
};

}  // namespace clcam::denoise
