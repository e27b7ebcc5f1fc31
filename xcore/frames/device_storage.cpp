#include "frames/device_storage.hpp"

#include <cstring>

#include "logging.hpp"

namespace clcam {
namespace {

/// Each event that a kernel waits for slows its launch, even one that has long been complete.
void forget_if_complete(cl::Event& event) {
  if (event() != nullptr && event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE)
    event = cl::Event();
}

/// A device buffer and a pinned host copy, each made when first needed.
class MirroredStorage final : public DeviceStorage {
 public:
  MirroredStorage(std::shared_ptr<Device> device, std::size_t size)
      : DeviceStorage(std::move(device), size) {}

  ~MirroredStorage() override {
    if (host_ == nullptr) return;
    try {
      const Events transfers = existing({upload_, download_, outside_transfer_});
      runtime().to_host.enqueueUnmapMemObject(pinned_, host_, &transfers);
      runtime().to_host.flush();
    } catch (const cl::Error&) {
      // The driver frees the buffer with its context.
    }
  }

  std::uint8_t* map(Access access) override try {
    std::unique_lock lock(mutex_);
    fetch();
    note_mapped();
    const bool write = access == Access::write;
    const Events pending = existing({download_, written_, write ? upload_ : cl::Event()});
    if (write) on_device_ = false;
    lock.unlock();
    runtime().waiter.wait(pending);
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

  Use prepare(Access access) override {
    if (buffer_() == nullptr) buffer_ = new_buffer(0);
    // What stays mapped for writing may have changed at any time.
    const bool upload = on_host_ && (!on_device_ || writers_ > 0);
    if (upload) {
      const Events readers = existing({used_});
      runtime().to_device.enqueueWriteBuffer(buffer_, CL_FALSE, 0, size(), host_, &readers,
                                             &upload_);
      runtime().to_device.flush();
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
    const Events pending = existing({upload_, download_, outside_transfer_});
    lock.unlock();
    runtime().waiter.wait(pending);
    return host_;
  }

  void discard() override {
    DeviceStorage::discard();
    on_host_ = on_device_ = false;
    forget_if_ended(upload_);
    forget_if_ended(download_);
  }

 private:
  void pin() {
    if (host_ != nullptr) return;
    // Transfers run several times faster from a mapped buffer of this kind than from the heap.
    pinned_ = runtime().allocate(size(), CL_MEM_ALLOC_HOST_PTR);
    // The other queue may be full of downloads that wait for kernels.
    host_ = static_cast<std::uint8_t*>(runtime().to_device.enqueueMapBuffer(
        pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size()));
    std::memset(host_, 0, size());
  }

  void fetch() {
    pin();
    if (on_device_ && !on_host_) {
      const Events writers = existing({written_});
      runtime().to_host.enqueueReadBuffer(buffer_, CL_FALSE, 0, size(), host_, &writers,
                                          &download_);
      runtime().to_host.flush();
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
};

/// One buffer that the host maps. A read mapping stays in place while kernels read.
class SharedStorage final : public DeviceStorage {
 public:
  SharedStorage(std::shared_ptr<Device> device, cl::Buffer buffer, std::size_t size)
      : DeviceStorage(std::move(device), size), buffer_(std::move(buffer)) {
    if (buffer_() == nullptr) buffer_ = new_buffer(CL_MEM_ALLOC_HOST_PTR);
  }

  ~SharedStorage() override {
    // A mapped buffer is never freed, which is worth a second try.
    try_to_release_mapping();
    try_to_release_mapping();
  }

  std::uint8_t* map(Access access) override try {
    std::unique_lock lock(mutex_);
    if (access == Access::write && !writable_) release_mapping();
    start_mapping(access);
    note_mapped();
    ++users_;
    const Events pending = existing({handover_, written_});
    std::uint8_t* data = host_;
    lock.unlock();
    try {
      runtime().waiter.wait(pending);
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

  Use prepare(Access access) override {
    if (access == Access::read && writable_ && users_ > 0) {
      // A decoder keeps its reference frames mapped for writing, and kernels may not use such a
      // buffer. The mapping must outlast what reads it instead.
      Use use = device()->info().host_memory == HostMemoryPath::in_place ? alias() : snapshot();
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

  Use snapshot() {
    if (snapshot_() == nullptr) snapshot_ = runtime().allocate(size());
    const Events readers = existing({used_});
    cl::Event copied;
    runtime().to_device.enqueueWriteBuffer(snapshot_, CL_FALSE, 0, size(), host_, &readers,
                                           &copied);
    runtime().to_device.flush();
    return {snapshot_, {copied}, true};
  }

  void start_mapping(Access access) {
    if (host_ != nullptr) return;
    const bool write = access == Access::write;
    const Events before = existing({handover_, write ? used_ : written_});
    // A source that maps its next buffer must not queue behind maps of unfinished results.
    const auto& queue = write ? runtime().to_device : runtime().to_host;
    host_ = static_cast<std::uint8_t*>(
        queue.enqueueMapBuffer(buffer_, CL_FALSE, write ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ,
                               0, size(), &before, &handover_));
    writable_ = write;
    queue.flush();
  }

  void release_mapping() {
    if (host_ == nullptr) return;
    if (users_ > 0) fail(Errc::invalid_argument, "a frame cannot be written while it is mapped");
    const Events before = existing({handover_, writable_ ? used_ : cl::Event()});
    const auto unmap = [&] {
      runtime().to_device.enqueueUnmapMemObject(buffer_, host_, &before, &handover_);
    };
    try {
      unmap();
    } catch (const cl::Error& error) {
      // Mesa 22 does not know a pointer until its map has run.
      if (error.err() != CL_INVALID_VALUE) throw;
      runtime().waiter.wait(before);
      unmap();
    }
    host_ = nullptr;
    writable_ = false;
    runtime().to_device.flush();
  }

  void try_to_release_mapping() noexcept {
    try {
      release_mapping();
    } catch (const std::exception&) {
      // The next use tries again, and reports it.
    }
  }

  cl::Buffer buffer_;
  cl::Buffer snapshot_;
  std::uint8_t* host_ = nullptr;
  bool writable_ = false;
  int users_ = 0;
  cl::Event handover_;  ///< The last map or unmap.
};

}  // namespace

DeviceStorage::DeviceStorage(std::shared_ptr<Device> device, std::size_t size)
    : device_(std::move(device)), size_(size) {}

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
  runtime().compute.enqueueFillBuffer(buffer, cl_uchar{0}, 0, size_, nullptr, &written_);
  used_ = written_;
  runtime().compute.flush();
  return buffer;
}

DeviceStorage::Use DeviceStorage::begin(Access access) {
  const std::lock_guard lock(mutex_);
  Use use = prepare(access);
  if (outside_transfer_() != nullptr) use.after.push_back(outside_transfer_);
  return use;
}

void DeviceStorage::end_transfer(Access access, const cl::Event& last) {
  end(access, last, nullptr);
  const std::lock_guard lock(mutex_);
  outside_transfer_ = last;
}

void DeviceStorage::end(Access access, const cl::Event& last,
                        const std::shared_ptr<Statistics>& writer) {
  const std::lock_guard lock(mutex_);
  used_ = last;
  if (access == Access::read) return;
  written_ = last;
  writer_ = writer;
}

void DeviceStorage::discard() {
  writer_.reset();
  forget_if_ended(written_);
  forget_if_ended(used_);
  forget_if_ended(outside_transfer_);
}

cl::Event DeviceStorage::last_use() {
  const std::lock_guard lock(mutex_);
  return used_;
}

void DeviceStorage::note_mapped() const {
  if (writer_) writer_->last_mapped = writer_->frames.load();
}

void DeviceStorage::forget_if_ended(cl::Event& event) {
  if (event() != nullptr && event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE) {
    event = cl::Event();
  }
}

}  // namespace clcam
