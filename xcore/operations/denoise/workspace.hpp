// What the denoiser's stages share. docs/denoising.md explains the method.
#pragma once

#include "denoise/state.h"
#include "graph/params.hpp"
#include "kit/layers.hpp"
#include "kit/motion.hpp"

namespace clcam::denoise {

enum class Quality { fast, normal, best };
enum class NoiseKind { automatic, coloured };

struct DenoiseParams : Params {
  double sigma = -1;
  double max_sigma = 255;
  NoiseKind noise = NoiseKind::automatic;
  double strength = 1;
  double chroma_strength = 1;
  double grain = 0;
  int levels = 4;
  double temporal = 1;
  Quality quality = Quality::normal;
  int stride = 0;

  [[nodiscard]] RawLayout raw_layout() const override { return {stride}; }
  [[nodiscard]] bool is_idle(const FrameInfo& in) const override {
    return strength == 0 && (chroma_strength == 0 || in.format->colours() == 1);
  }
};

/// The buffers that pass from stage to stage.
struct Workspace {
  DenoiseParams params;
  Layers layers;
  Halver halver;
  MotionSearch motion;  ///< Unused with Quality::fast.
  DeviceBuffer tuning;  ///< A `Tuning`.
  DeviceBuffer noise;   ///< A `Noise` for each component.

  // On grid 0.
  /// The input. Once that is blended, a level's noise, and at Quality::best then the clean luma.
  DeviceBuffer frame;
  /// The frames so far, filtered in time alone.
  DeviceBuffer history;
  /// The frame's difference from the history, then a level's picture, and then the clean picture.
  DeviceBuffer spare;

  // Pyramids.
  DeviceBuffer luma;  ///< The frame's, for its brightness and for the motion search.
  DeviceBuffer last_luma;
  DeviceBuffer notes;  ///< What each level of a wavelet filter tells the next finer one about luma.
  DeviceBuffer pictures;  ///< What the coarser levels of a wavelet filter look at,
  DeviceBuffer results;   ///< and the noise that they find.
  DeviceBuffer removed;   ///< The share of the noise that is gone from each cell of the history.

  [[nodiscard]] bool is_fast() const { return params.quality == Quality::fast; }

  /// What scales the noise of luma or chroma. A strength of 0 takes effect only in the output,
  /// since luma still has to guide chroma.
  [[nodiscard]] cl_float gain(bool chroma) const {
    const double strength = chroma ? params.chroma_strength : params.strength;
    return static_cast<cl_float>(strength > 0 ? std::max(strength * strength, 1e-4) : 1);
  }
};

}  // namespace clcam::denoise
