// Recycled storage.
#pragma once

#include <memory>

#include "clcam/frame.hpp"

namespace clcam {

/// Hands out storage and takes it back when its last owner lets go, which may be after the pool's
/// end. It keeps one size: asking for another frees the spares. So does a lull in demand.
/// Thread-safe.
class CLCAM_EXPORT Pool {
 public:
  explicit Pool(std::shared_ptr<Device> device);

  /// Storage with unspecified contents.
  std::shared_ptr<Storage> acquire(std::size_t size);
  /// A frame in one storage, with rows aligned to 16 bytes. Data has no padding.
  Frame acquire(const FrameInfo& info);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace clcam
