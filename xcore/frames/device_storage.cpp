#include "frames/device_storage.hpp"

#include <algorithm>
#include <cstring>

#include "device/process.hpp"
#include "logging.hpp"

namespace clcam {
namespace {

cl_int status_of(const cl::Event& event) {
  return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}

/// Each event that a kernel waits for slows its launch, even one that has long been complete.
void forget_if_complete(cl::Event& event) {
  if (event() != nullptr && status_of(event) == CL_COMPLETE) event = cl::Event();
}

/// Also forgets a command that has failed, so that it does not fail the next owner's.
void forget_if_ended(cl::Event& event) {
  if (event() != nullptr && status_of(event) <= CL_COMPLETE) event = cl::Event();
}

Events joined(Events events, const cl::Event& more) {
  if (more() != nullptr) events.push_back(more);
  return events;
}

/// A device buffer and a pinned host copy, each made when first needed.
class MirroredStorage final : public DeviceStorage {
 public:
  MirroredStorage(std::shared_ptr<Device> device, std::size_t size)
      : DeviceStorage(std::move(device), size) {}

  ~MirroredStorage() override {
    if (host_ == nullptr || is_forked_child()) return;
    // A mapped buffer is never freed, which is worth a second try.
    if (!try_to_unmap()) try_to_unmap();
  }

  std::uint8_t* map(Access access) override try {
    refuse_forked_child();
    std::unique_lock lock(mutex_);
    fetch();
    note_mapped();
    const bool write = access == Access::write;
    const Events pending = existing({download_, written_, write ? upload_ : cl::Event()});
    if (write) on_device_ = false;
    lock.unlock();
    wait(pending);
    if (write) ++writers_;
    return host_;
  } catch (const cl::Error& error) {
    throw to_error(error);
  }

  void unmap(Access access) noexcept override {
    if (access == Access::read) return;
    const std::lock_guard lock(mutex_);
    --writers_;
    if (on_host_) on_device_ = false;
  }

  Use make_current_on_device(Access access) override {
    if (buffer_() == nullptr) buffer_ = new_buffer(0);
    // What stays mapped for writing may have changed at any time.
    const bool upload = on_host_ && (!on_device_ || writers_ > 0);
    if (upload) {
      const Events readers = uses();
      uploads_.enqueueWriteBuffer(buffer_, CL_FALSE, 0, size(), host_, &readers, &upload_);
      uploads_.flush();
    }
    on_device_ = true;
    if (!upload) forget_if_complete(upload_);
    if (access == Access::read) return {buffer_, existing({upload_}), upload};
    on_host_ = false;
    forget_if_complete(download_);
    return {buffer_, existing({upload_, download_}), upload};
  }

  void prefetch() override {
    const std::lock_guard lock(mutex_);
    fetch();
  }

  std::uint8_t* pinned_memory() override {
    std::unique_lock lock(mutex_);
    pin();
    const Events pending = existing({upload_, download_, callers_transfer_});
    lock.unlock();
    wait(pending);
    return host_;
  }

  void note_transfer(const cl::Event& last) override {
    const std::lock_guard lock(mutex_);
    callers_transfer_ = last;
  }

  void discard() override {
    DeviceStorage::discard();
    forget_if_ended(callers_transfer_);
    on_host_ = on_device_ = false;
    forget_if_ended(upload_);
    forget_if_ended(download_);
  }

 private:
  bool try_to_unmap() noexcept try {
    const Events transfers = existing({upload_, download_, callers_transfer_});
    downloads_.enqueueUnmapMemObject(pinned_, host_, &transfers);
    clFlush(downloads_());
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void pin() {
    if (host_ != nullptr) return;
    // Transfers run several times faster from a mapped buffer of this kind than from the heap.
    pinned_ = runtime().allocate(size(), CL_MEM_ALLOC_HOST_PTR);
    // The other queue may be full of downloads that wait for kernels.
    host_ = static_cast<std::uint8_t*>(
        uploads_.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size()));
    std::memset(host_, 0, size());
  }

  void fetch() {
    pin();
    if (on_device_ && !on_host_) {
      const Events writers = existing({written_});
      downloads_.enqueueReadBuffer(buffer_, CL_FALSE, 0, size(), host_, &writers, &download_);
      downloads_.flush();
      if (writer_) ++writer_->downloads;
      Log{LogLevel::frame}("downloading a result of ", size(), " bytes");
    }
    on_host_ = true;
  }

  cl::Buffer buffer_;
  cl::Buffer pinned_;
  std::uint8_t* host_ = nullptr;
  std::atomic<int> writers_ = 0;
  bool on_host_ = false;
  bool on_device_ = false;
  cl::Event upload_;
  cl::Event download_;
  cl::Event callers_transfer_;
};

/// One buffer that the host maps. A read mapping stays in place while kernels read.
class SharedStorage final : public DeviceStorage {
 public:
  SharedStorage(std::shared_ptr<Device> device, cl::Buffer buffer, std::size_t size)
      : DeviceStorage(std::move(device), size), buffer_(std::move(buffer)) {
    if (buffer_() == nullptr) buffer_ = new_buffer(CL_MEM_ALLOC_HOST_PTR);
  }

  ~SharedStorage() override {
    if (is_forked_child()) return;
    // A mapped buffer is never freed, which is worth a second try.
    try_to_release_mapping();
    try_to_release_mapping();
  }

  std::uint8_t* map(Access access) override try {
    refuse_forked_child();
    std::unique_lock lock(mutex_);
    if (access == Access::write && !writable_) release_mapping();
    start_mapping(access);
    note_mapped();
    ++users_;
    const Events pending = existing({handover_, written_});
    std::uint8_t* data = host_;
    lock.unlock();
    try {
      wait(pending);
    } catch (const Error&) {
      unmap(access);
      throw;
    }
    return data;
  } catch (const cl::Error& error) {
    throw to_error(error);
  }

  void unmap(Access /*access*/) noexcept override {
    const std::lock_guard lock(mutex_);
    if (--users_ == 0 && writable_) try_to_release_mapping();
  }

  Use make_current_on_device(Access access) override {
    if (access == Access::read && writable_ && users_ > 0) {
      // A decoder keeps its reference frames mapped for writing, and kernels may not use such a
      // buffer. The mapping must outlast what reads it instead.
      Use use = device()->info().host_memory == HostMemoryPath::in_place ? alias() : copy_mapping();
      ++users_;
      use.hold = {host_, [this](void*) { unmap(Access::read); }};
      return use;
    }
    if (access == Access::write || writable_) release_mapping();
    return {buffer_, existing({handover_})};
  }

  void prefetch() override {
    const std::lock_guard lock(mutex_);
    start_mapping(Access::read);
  }

  cl::Event write_back() override {
    const std::lock_guard lock(mutex_);
    start_mapping(Access::read);
    release_mapping();
    return handover_;
  }

  void discard() override {
    DeviceStorage::discard();
    forget_if_ended(handover_);
  }

 private:
  /// The mapped bytes as host memory. Only a CPU's driver allows that.
  Use alias() {
    return {{runtime().context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, size(), host_}, {}};
  }

  Use copy_mapping() {
    if (copy_of_mapping_() == nullptr) copy_of_mapping_ = runtime().allocate(size());
    const Events readers = uses();
    cl::Event copied;
    uploads_.enqueueWriteBuffer(copy_of_mapping_, CL_FALSE, 0, size(), host_, &readers, &copied);
    uploads_.flush();
    return {copy_of_mapping_, {copied}, true};
  }

  void start_mapping(Access access) {
    if (host_ != nullptr) return;
    const bool write = access == Access::write;
    const Events before = joined(write ? uses() : existing({written_}), handover_);
    // A source that maps its next buffer must not queue behind maps of unfinished results.
    const auto& queue = write ? uploads_ : downloads_;
    host_ = static_cast<std::uint8_t*>(
        queue.enqueueMapBuffer(buffer_, CL_FALSE, write ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ,
                               0, size(), &before, &handover_));
    writable_ = write;
    queue.flush();
  }

  void release_mapping() {
    if (host_ == nullptr) return;
    if (users_ > 0) fail(Errc::invalid_argument, "a frame cannot be written while it is mapped");
    const Events before = joined(writable_ ? uses() : Events(), handover_);
    const auto unmap = [&] { uploads_.enqueueUnmapMemObject(buffer_, host_, &before, &handover_); };
    try {
      unmap();
    } catch (const cl::Error& error) {
      // Mesa 22 does not know a pointer until its map has run.
      if (error.err() != CL_INVALID_VALUE) throw;
      wait(before);
      unmap();
    }
    host_ = nullptr;
    writable_ = false;
    uploads_.flush();
  }

  void try_to_release_mapping() noexcept {
    try {
      release_mapping();
    } catch (const std::exception&) {
      // The next use tries again, and reports it.
    }
  }

  cl::Buffer buffer_;
  cl::Buffer copy_of_mapping_;
  std::uint8_t* host_ = nullptr;
  bool writable_ = false;
  int users_ = 0;
  cl::Event handover_;  ///< The last map or unmap.
};

}  // namespace

DeviceStorage::DeviceStorage(std::shared_ptr<Device> device, std::size_t size)
    : uploads_(device->runtime().common.uploads),
      downloads_(device->runtime().common.downloads),
      device_(std::move(device)),
      size_(size) {}

std::unique_ptr<DeviceStorage> DeviceStorage::allocate(std::shared_ptr<Device> device,
                                                       std::size_t size) {
  device->runtime().check_size(size);
  if (device->info().shares_host_memory)
    return std::make_unique<SharedStorage>(std::move(device), cl::Buffer(), size);
  return std::make_unique<MirroredStorage>(std::move(device), size);
}

std::unique_ptr<DeviceStorage> DeviceStorage::wrap(std::shared_ptr<Device> device,
                                                   cl::Buffer buffer, std::size_t size) {
  auto block = std::make_unique<SharedStorage>(std::move(device), std::move(buffer), size);
  block->lent = true;
  return block;
}

cl::Buffer DeviceStorage::new_buffer(cl_mem_flags flags) {
  cl::Buffer buffer = runtime().allocate(size_, flags);
  uploads_.enqueueFillBuffer(buffer, cl_uchar{0}, 0, size_, nullptr, &written_);
  uses_ = {{written_in_ = &uploads_, written_}};
  uploads_.flush();
  return buffer;
}

DeviceStorage::Use DeviceStorage::begin(Access access, const Queue& queue,
                                        const cl::CommandQueue& cl_queue) {
  const std::lock_guard lock(mutex_);
  if (uploads_() != queue.uploads()) uploads_ = queue.uploads;
  if (access == Access::write && downloads_() != queue.downloads()) downloads_ = queue.downloads;
  Use use = make_current_on_device(access);
  std::erase_if(uses_, [&](const Command& each) {
    if (each.cl_queue == &cl_queue) return false;
    // A command fails with one that it waits for. A read should, but a write starts afresh.
    const cl_int status = status_of(each.event);
    return status == CL_COMPLETE || (status < 0 && access == Access::write);
  });
  for (const Command& each : uses_) {
    if (each.cl_queue == &cl_queue || (access == Access::read && each.cl_queue != written_in_))
      continue;
    use.after.push_back(access == Access::write || written_() == nullptr ? each.event : written_);
  }
  return use;
}

void DeviceStorage::end(Access access, const cl::CommandQueue& cl_queue, const cl::Event& command,
                        const std::shared_ptr<Statistics>& writer) {
  const std::lock_guard lock(mutex_);
  std::erase_if(uses_, [&](const Command& each) {
    return access == Access::write || each.cl_queue == &cl_queue;
  });
  uses_.push_back({&cl_queue, command});
  if (access == Access::read) return;
  written_ = command;
  written_in_ = &cl_queue;
  writer_ = writer;
}

void DeviceStorage::read(std::size_t offset, std::span<std::byte> bytes) try {
  refuse_forked_child();
  const cl::CommandQueue& cl_queue = runtime().ready_reads;
  const Use use = begin(Access::read, runtime().common, cl_queue);
  std::unique_lock lock(mutex_);
  const Events written = joined(use.after, written_);
  lock.unlock();
  wait(written);
  cl_queue.enqueueReadBuffer(use.buffer, CL_TRUE, offset, bytes.size(), bytes.data());
} catch (const cl::Error& error) {
  throw to_error(error);
}

cl_mem DeviceStorage::map_on_device(Access access) try {
  refuse_forked_child();
  const Queue& queue = runtime().common;
  const Use use = begin(access, queue, queue.kernels);
  if (!use.after.empty()) queue.kernels.enqueueBarrierWithWaitList(&use.after);
  const std::lock_guard lock(mutex_);
  held_on_device_.push_back(std::make_shared<Use>(use));
  return use.buffer();
} catch (const cl::Error& error) {
  throw to_error(error);
}

void DeviceStorage::unmap_on_device(Access access) noexcept {
  const cl::CommandQueue& kernels = runtime().common.kernels;
  try {
    cl::Event marker;
    kernels.enqueueMarkerWithWaitList(nullptr, &marker);
    kernels.flush();
    end(access, kernels, marker);
  } catch (const std::exception&) {
    clFinish(kernels());
  }
  // Letting go of a use may take the lock.
  std::shared_ptr<void> oldest;
  const std::lock_guard lock(mutex_);
  if (held_on_device_.empty()) return;
  oldest = std::move(held_on_device_.front());
  held_on_device_.erase(held_on_device_.begin());
}

void DeviceStorage::discard() {
  writer_.reset();
  forget_if_ended(written_);
  std::erase_if(uses_, [](const Command& each) { return status_of(each.event) <= CL_COMPLETE; });
}

Events DeviceStorage::uses() const {
  Events events;
  events.reserve(uses_.size() + 1);
  for (const Command& each : uses_) events.push_back(each.event);
  return events;
}

Events DeviceStorage::last_uses(const cl::CommandQueue* cl_queue) {
  const std::lock_guard lock(mutex_);
  if (cl_queue != nullptr) {
    const auto own = std::ranges::find(uses_, cl_queue, &Command::cl_queue);
    return own != uses_.end() ? Events{own->event} : Events();
  }
  return uses();
}

void DeviceStorage::note_mapped() const {
  if (writer_) writer_->last_mapped = writer_->frames.load();
}

}  // namespace clcam
