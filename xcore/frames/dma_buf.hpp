// The dma-bufs of one stream, each imported or mapped once.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "clcam/importer.hpp"
#include "clcam/unique_fd.hpp"
#include "device/runtime.hpp"

namespace clcam {

/// Throws if `fd` is not open or has no size.
std::size_t dma_buf_size(int fd);

/// The device and the inode, which are the same under any descriptor.
using DmaBufIdentity = std::array<std::uint64_t, 2>;
/// None if `fd` is closed, or before Linux 5.3, where all dma-bufs share one inode.
std::optional<DmaBufIdentity> dma_buf_identity(int fd);

class KnownDmaBuf {
 public:
  KnownDmaBuf(const Runtime& runtime, int fd);

  /// The device's import, or a null buffer if the driver has none.
  [[nodiscard]] const cl::Buffer& imported() const { return imported_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool holds(int fd) const { return fd == fd_.get(); }

  /// Waits for the implicit fences, by which other devices say that they still use the buffer. The
  /// kernel sees to it that they signal. Throws if the buffer does not allow this access.
  void await(Access access) const;

  /// The bytes, for the CPU. The caches are in step until the last copy of the pointer is gone.
  static std::shared_ptr<std::uint8_t> access(const std::shared_ptr<KnownDmaBuf>& buffer,
                                              Access access);

 private:
  void map();
  [[nodiscard]] bool sync(std::uint64_t flags) const;

  UniqueFd fd_;
  std::size_t size_;
  bool writable_;
  std::shared_ptr<void> mapping_;
  cl::Buffer imported_;
};

/// Remembers each buffer for as long as its owner seems to have it, since an entry keeps it alive.
class DmaBufCache {
 public:
  std::shared_ptr<KnownDmaBuf> find(const Runtime& runtime, const DmaBuf& given);
  void clear() { *this = {}; }

 private:
  struct Entry {
    std::shared_ptr<KnownDmaBuf> buffer;
    std::array<int, 2> owners_fds{};  ///< Those under which it came last.
    std::uint64_t last_use = 0;
    /// How long it stays once those are closed. It is 0 until the buffer has come back after that,
    /// as it does from an owner who passes a new descriptor each time.
    std::uint64_t patience = 0;
  };
  struct Departed {
    DmaBufIdentity identity;
    std::uint64_t last_use;
  };

  void drop_abandoned();

  std::map<DmaBufIdentity, Entry> entries_;
  std::deque<Departed> departed_;
  std::uint64_t uses_ = 0;  ///< The clock of `last_use` and `patience`.
};

}  // namespace clcam
