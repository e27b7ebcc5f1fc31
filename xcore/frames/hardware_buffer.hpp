// Android's AHardwareBuffer. Its library is loaded at the first use, so clcam builds without it.
#pragma once

#include <map>

#include "clcam/importer.hpp"
#include "device/runtime.hpp"

namespace clcam {

/// The buffer's first byte, for the CPU. It is unlocked with the last copy of the pointer.
std::shared_ptr<void> lock(const HardwareBuffer& memory, Access access);

/// The imports of one stream's buffers, each made once.
class HardwareBufferCache {
 public:
  // NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
  struct Import {
    std::shared_ptr<AHardwareBuffer> reference;  ///< Our own, which outlasts `buffer`.
    cl::Buffer buffer;                           ///< Null if the driver does not import it.
  };

  /// An import is remembered while any frame describes its buffer.
  std::shared_ptr<Import> find(const Runtime& runtime, const HardwareBuffer& memory);
  void clear() { imports_.clear(); }

 private:
  std::map<std::weak_ptr<AHardwareBuffer>, std::shared_ptr<Import>, std::owner_less<>> imports_;
};

}  // namespace clcam
