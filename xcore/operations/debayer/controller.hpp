// Decides the levels, gains and matrix of each frame: on the host if they are all given, and
// otherwise on the device, so that no frame is ever read back.
#pragma once

#include "graph/operation.hpp"
#include "kit/tile.hpp"
#include "operations/debayer/params.hpp"
#include "operations/debayer/shading_table.hpp"
// It needs OpenCL's types.
#include "debayer/controls.h"

namespace clcam::debayer {

class Controller {
 public:
  /// `mosaic` has what mosaic.h and shading.h need defined.
  void plan(const Setup& setup, const DebayerParams& params, const Defines& mosaic);
  /// Returns the frame's `Controls`.
  const DeviceBuffer& enqueue(Batch& batch, const Frame& in, const ShadingTable& shading);
  void reset() { has_history_ = false; }

  /// Whether the matrix and the exposure may change anything.
  [[nodiscard]] bool corrects() const { return corrects_; }
  /// A member of the controls of the frame that was last enqueued.
  [[nodiscard]] ResultValue result(float Controls::*member) const;

 private:
  Controls planned_{};
  bool is_automatic_ = false;
  bool corrects_ = false;
  bool has_history_ = false;
  DeviceBuffer given_;
  DeviceBuffer automation_;
  DeviceBuffer samples_;
  DeviceBuffer history_;
  DeviceBuffer found_;
  Kernel meter_;
  Kernel control_;
  TileMemory control_memory_;
};

}  // namespace clcam::debayer
