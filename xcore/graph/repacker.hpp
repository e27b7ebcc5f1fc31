// The host side of cl_kernels/kit/repack.cl. It lets every operation take every format.
#pragma once

#include "graph/operation.hpp"

namespace clcam {

/// Stands between an operation and one of its frames. It does nothing for a plain format.
class Repacker {
 public:
  /// `access` is what the operation does to the frame. Returns the frame as the operation sees it.
  FrameInfo plan(Queue& queue, const FrameInfo& info, Access access, bool dithers = false);

  /// For an input: what the operation is to read.
  const Frame& unpacked(Batch& batch, const Frame& in);
  /// For an output: what the operation is to write, before pack().
  [[nodiscard]] const Frame& target(const Frame& out) const { return is_needed() ? plain_ : out; }
  void pack(Batch& batch, const Frame& out);

 private:
  [[nodiscard]] bool is_needed() const { return plain_.info.format != nullptr; }
  void launch(Batch& batch, const FrameInfo& packed, const Frame& from, const Frame& to);

  Kernel kernel_;
  Frame plain_;
  Frame allocated_;  ///< The memory of `plain_`.
};

}  // namespace clcam
