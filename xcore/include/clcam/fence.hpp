// Fences: descriptors that poll readable once a buffer may be touched.
#pragma once

#include <exception>

#include "clcam/unique_fd.hpp"

namespace clcam {

/// A fence that the host signals. Unlike an eventfd it also says whether the work succeeded, so a
/// request that waits for it does not read a buffer which was never written.
class CLCAM_EXPORT HostFence {
 public:
  HostFence();
  /// It stays the fence's: poll or duplicate it, but neither read nor close it.
  [[nodiscard]] int fd() const { return waiting_end_.get(); }
  /// Once, with null or with what went wrong.
  void signal(const std::exception_ptr& error) const noexcept;

 private:
  UniqueFd waiting_end_;
  UniqueFd signalling_end_;
};

/// Throws if a fence that has signalled says that its work failed, as a HostFence or a sync_file
/// can.
CLCAM_EXPORT void check_signalled(int fence);

}  // namespace clcam
