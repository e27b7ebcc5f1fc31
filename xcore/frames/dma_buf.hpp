// The dma-bufs of one stream, each imported or mapped once.
#pragma once

#include <sys/types.h>

#include <deque>
#include <memory>

#include "clcam/storage.hpp"
#include "clcam/unique_fd.hpp"
#include "device/runtime.hpp"

namespace clcam {

/// Throws if `fd` is not open or has no size.
std::size_t dma_buf_size(int fd);

class KnownDmaBuf {
 public:
  KnownDmaBuf(const Runtime& runtime, int fd);

  /// The device's import, or a null buffer if the driver has none.
  [[nodiscard]] const cl::Buffer& imported() const { return imported_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Waits for the implicit fences, by which other devices say that they still use the buffer. The
  /// kernel sees to it that they signal. Throws if the buffer does not allow this access.
  void await(Access access) const;

  /// The bytes, for the CPU. The caches are in step until the last copy of the pointer is gone.
  static std::shared_ptr<std::uint8_t> access(const std::shared_ptr<KnownDmaBuf>& buffer,
                                              Access access);

 private:
  [[nodiscard]] bool sync(std::uint64_t flags) const;

  UniqueFd fd_;
  std::size_t size_;
  bool writable_;
  cl::Buffer imported_;
  std::shared_ptr<void> mapping_;
};

/// Recognises a buffer by its inode, whatever descriptor it comes under.
class DmaBufCache {
 public:
  std::shared_ptr<KnownDmaBuf> find(const Runtime& runtime, int fd);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::pair<dev_t, ino_t> identity;
    std::shared_ptr<KnownDmaBuf> buffer;
  };
  std::deque<Entry> entries_;
};

}  // namespace clcam
