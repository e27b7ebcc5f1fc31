// dma-bufs that a display or an encoder can take.
#pragma once

#include <memory>
#include <string>

#include "clcam/importer.hpp"

namespace clcam {

/// Linear DRM dumb buffers of one description, exported through PRIME. Thread-safe.
class CLCAM_EXPORT DrmPool {
 public:
  struct Buffer {
    ExternalFrame frame;  ///< All planes are in one dma-buf, whose fd the pool owns.
    std::size_t size = 0;
  };

  /// `path` is a DRM device such as /dev/dri/card0. If empty, the first one with dumb buffers.
  explicit DrmPool(const FrameInfo& info, const std::string& path = {});

  /// The buffer returns to the pool with the last copy of the pointer, and may outlive the pool.
  std::shared_ptr<const Buffer> acquire();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace clcam
