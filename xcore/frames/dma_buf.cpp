#include "frames/dma_buf.hpp"

#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>

namespace clcam {

std::optional<DmaBufIdentity> dma_buf_identity(int fd) {
  struct statfs system {};
  struct stat status {};
  if (fstatfs(fd, &system) != 0 || system.f_type == ANON_INODE_FS_MAGIC || fstat(fd, &status) != 0)
    return std::nullopt;
  return DmaBufIdentity{status.st_dev, status.st_ino};
}

std::size_t dma_buf_size(int fd) {
  const off_t size = lseek(fd, 0, SEEK_END);
  if (size < 0) fail_with_errno("cannot use fd ", fd, " as a dma-buf");
  lseek(fd, 0, SEEK_SET);
  return size;
}

KnownDmaBuf::KnownDmaBuf(const Runtime& runtime, int fd)
    : fd_(UniqueFd::duplicate(fd)),
      size_(dma_buf_size(fd)),
      writable_((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR) {
  if (runtime.info.dma_buf == DmaBufPath::qcom_dmabuf_host_ptr) map();
  imported_ = runtime.sharing.dma_buf(runtime.context, fd_.get(), size_, mapping_.get(), writable_);
}

void KnownDmaBuf::map() {
  if (mapping_) return;
  void* data =
      mmap(nullptr, size_, PROT_READ | (writable_ ? PROT_WRITE : 0), MAP_SHARED, fd_.get(), 0);
  if (data == MAP_FAILED) fail_with_errno("cannot map the dma-buf");
  mapping_.reset(data, [size = size_](void* start) { munmap(start, size); });
}

void KnownDmaBuf::await(Access access) const {
  if (access == Access::write && !writable_) {
    fail(Errc::io, "the output dma-buf is read-only; export it with O_RDWR");
  }
  pollfd fences{fd_.get(), static_cast<short>(access == Access::read ? POLLIN : POLLOUT), 0};
  poll_fds({&fences, 1}, -1);
}

bool KnownDmaBuf::sync(std::uint64_t flags) const {
  dma_buf_sync request{flags};
  while (ioctl(fd_.get(), DMA_BUF_IOCTL_SYNC, &request) != 0) {
    // Shared memory that stands in for a dma-buf is coherent, and has no such call.
    if (errno != EINTR && errno != EAGAIN) return errno == ENOTTY;
  }
  return true;
}

std::shared_ptr<std::uint8_t> KnownDmaBuf::access(const std::shared_ptr<KnownDmaBuf>& buffer,
                                                  Access access) {
  buffer->map();
  const std::uint64_t direction = access == Access::read ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_WRITE;
  if (!buffer->sync(DMA_BUF_SYNC_START | direction)) fail_with_errno("DMA_BUF_IOCTL_SYNC failed");
  return {static_cast<std::uint8_t*>(buffer->mapping_.get()),
          [=](std::uint8_t*) { std::ignore = buffer->sync(DMA_BUF_SYNC_END | direction); }};
}

std::shared_ptr<KnownDmaBuf> DmaBufCache::find(const Runtime& runtime, const DmaBuf& given) {
  const auto identity = dma_buf_identity(given.fd);
  if (!identity) return std::make_shared<KnownDmaBuf>(runtime, given.fd);
  constexpr std::uint64_t uses_between_checks = 64;
  const bool is_new = !entries_.contains(*identity);
  // If the owner has closed its descriptor, a new entry's duplicate may get the same number.
  const bool owner_has_it = is_new ? dma_buf_identity(given.original_fd) == identity
                                   : !entries_.at(*identity).buffer->holds(given.original_fd);
  if (is_new) {
    Entry entry{std::make_shared<KnownDmaBuf>(runtime, given.fd)};
    const auto earlier = std::ranges::find(departed_, *identity, &Departed::identity);
    if (earlier != departed_.end())
      entry.patience = 2 * (uses_ - earlier->last_use) + uses_between_checks;
    entries_.emplace(*identity, entry);
  }
  Entry& entry = entries_.at(*identity);
  entry.owners_fds = {given.fd, owner_has_it ? given.original_fd : -1};
  entry.last_use = ++uses_;
  auto buffer = entry.buffer;
  if (is_new || uses_ % uses_between_checks == 0) drop_abandoned();
  return buffer;
}

void DmaBufCache::drop_abandoned() {
  constexpr std::size_t most_departed = 512;
  std::erase_if(entries_, [this](const auto& each) {
    const Entry& entry = each.second;
    const auto is_open = [&each](int fd) { return dma_buf_identity(fd) == each.first; };
    if (uses_ - entry.last_use < entry.patience || std::ranges::any_of(entry.owners_fds, is_open))
      return false;
    departed_.push_front({each.first, entry.last_use});
    return true;
  });
  if (departed_.size() > most_departed) departed_.resize(most_departed);
}

}  // namespace clcam
