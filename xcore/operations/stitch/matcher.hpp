// Evens out the cameras of a stitched picture: the host side of probe.cl, match.cl and bands.cl.
#pragma once

#include "graph/operation.hpp"
#include "kit/tile.hpp"
#include "operations/stitch/seams.hpp"

namespace clcam {

class Matcher {
 public:
  struct Config {
    bool matches_exposure = true;
    bool is_multiband = false;
    bool wraps = false;  ///< Whether the output's right side continues at its left.
  };

  /// The cameras' frames have the output's format and colorimetry.
  void plan(Queue& queue, const FrameInfo& out, const Seams& seams, const Config& config);
  void enqueue(Batch& batch, std::span<const Frame> cameras, const DeviceBuffer& weights);
  void reset() { has_gains_ = false; }

  /// For each camera, from its codes to matched ones.
  [[nodiscard]] const DeviceBuffer& matrices() const { return matrices_; }
  /// For each node, the codes that multi-band blending adds.
  [[nodiscard]] const DeviceBuffer& corrections() const { return corrections_; }
  /// Four floats for each camera, of which three are the gains of R', G' and B'.
  [[nodiscard]] ResultValue gains() const {
    return {.buffer = &exposure_, .count = 4UL * grid_.cameras};
  }

 private:
  Config config_;
  Grid grid_{};
  int pair_count_ = 0;
  int nodes_in_turn_ = 0;
  cl_float16 to_rgb_{};
  cl_float16 to_codes_{};
  bool has_gains_ = false;

  Kernel probe_, match_, differ_, widen_;
  TileMemory room_;
  DeviceBuffer probes_, pairs_, colours_, exposure_, matrices_, corrections_;
  std::array<DeviceBuffer, 2> bands_;
};

}  // namespace clcam
