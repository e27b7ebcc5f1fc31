// Storage as the device sees it.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "clcam/statistics.hpp"
#include "clcam/storage.hpp"
#include "device/runtime.hpp"
#include "frames/overlap.hpp"

namespace clcam {

/// Every Storage is one of these. It orders the commands that use it, across queues: a read comes
/// after the last write, and a write after every earlier use.
class DeviceStorage : public Storage {
 public:
  /// New storage: one buffer where the device shares the host's memory, otherwise one on each side.
  static std::unique_ptr<DeviceStorage> allocate(std::shared_ptr<Device> device, std::size_t size);
  /// Storage over an existing buffer, whose contents are current.
  static std::unique_ptr<DeviceStorage> wrap(std::shared_ptr<Device> device, cl::Buffer buffer,
                                             std::size_t size);
  static DeviceStorage& of(Storage& storage) { return static_cast<DeviceStorage&>(storage); }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] const std::shared_ptr<Device>& device() const override { return device_; }

  _cl_mem* map_on_device(Access access) override;
  void unmap_on_device(Access access) noexcept override;

  struct Use {
    cl::Buffer buffer;
    Events after;  ///< What the command must wait for, besides the earlier ones of its own queue.
    bool uploaded = false;
    std::shared_ptr<void> hold{};  ///< Keeps `buffer` valid. Let go of it after end().
  };
  /// A command that uses the storage is enqueued between these two. `cl_queue` is where it goes,
  /// which is one of `queue`'s. A download of what it wrote counts for `writer`.
  Use begin(Access access, const Queue& queue, const cl::CommandQueue& cl_queue);
  void end(Access access, const cl::CommandQueue& cl_queue, const cl::Event& command,
           const std::shared_ptr<Statistics>& writer = nullptr);

  /// Copies a few bytes to the host. Unlike map(), it waits for no transfer of a later frame.
  void read(std::size_t offset, std::span<std::byte> bytes);

  /// Starts bringing the contents to the host, ahead of a map.
  virtual void prefetch() = 0;
  /// For a wrapped buffer over host memory: makes the driver bring that memory up to date.
  virtual cl::Event write_back() { return {}; }
  /// The pinned memory beside a discrete GPU's buffer, for the caller's own transfers, once no
  /// earlier one uses it. Null on other devices.
  virtual std::uint8_t* pinned_memory() { return nullptr; }
  /// Notes the last of those transfers.
  virtual void note_transfer(const cl::Event& /*last*/) {}
  /// Declares the contents unwanted, so that nothing is transferred for the next owner.
  virtual void discard();
  /// The last command that used it in each in-order queue, or in only one.
  [[nodiscard]] Events last_uses(const cl::CommandQueue* cl_queue = nullptr);

  /// It stands for the caller's memory, so nobody will map it.
  bool lent = false;
  /// Where the frame lies in the caller's memory, if it is used there in place.
  std::optional<Footprint> origin;

 protected:
  DeviceStorage(std::shared_ptr<Device> device, std::size_t size);
  [[nodiscard]] Runtime& runtime() const { return device_->runtime(); }
  /// Makes the contents current on the device. Called with the mutex held.
  virtual Use make_current_on_device(Access access) = 0;
  /// A zeroed buffer, so that row padding never shows another program's memory.
  cl::Buffer new_buffer(cl_mem_flags flags);
  /// Tells the writer that the host reads its results.
  void note_mapped() const;
  [[nodiscard]] Events uses() const;
  void wait(const Events& events) const { wait_for(device_->info(), events); }

  std::mutex mutex_;  ///< Guards all state, and is not held while waiting.
  cl::Event written_;
  std::shared_ptr<Statistics> writer_;
  /// Transfers go to the queues of the graph that last used or wrote it, and so hold up no other.
  cl::CommandQueue uploads_;
  cl::CommandQueue downloads_;

 private:
  // NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
  struct Command {
    const cl::CommandQueue* cl_queue;  ///< Only ever compared.
    cl::Event event;
  };

  std::shared_ptr<Device> device_;
  std::size_t size_;
  std::vector<Command> uses_;  ///< Since the last write and with it, the last one in each queue.
  const cl::CommandQueue* written_in_ = nullptr;
  std::vector<std::shared_ptr<void>> held_on_device_;
};

}  // namespace clcam
