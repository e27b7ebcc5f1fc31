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

/// Every Storage is a DeviceStorage. Commands that use one stand between begin() and end().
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

  struct Use {
    cl::Buffer buffer;
    Events after;  ///< The transfers that the first command must wait for.
    bool uploaded = false;
    std::shared_ptr<void> hold{};  ///< Keeps `buffer` valid. Let go of it after end().
  };
  Use begin(Access access);
  /// `last` is the last command of the use. A download of what it wrote counts for `writer`.
  void end(Access access, const cl::Event& last, const std::shared_ptr<Statistics>& writer);
  /// Ends a use by a transfer on another queue, which later kernels must wait for.
  void end_transfer(Access access, const cl::Event& last);

  /// Starts bringing the contents to the host, ahead of a map.
  virtual void prefetch() = 0;
  /// For a wrapped buffer over host memory: makes the driver bring that memory up to date.
  virtual cl::Event write_back() { return {}; }
  /// The pinned memory beside a discrete GPU's buffer, for the caller's own transfers, once no
  /// earlier one uses it. Null on other devices.
  virtual std::uint8_t* pinned_memory() { return nullptr; }
  /// Declares the contents unwanted, so that nothing is transferred for the next owner.
  virtual void discard();
  /// The last command that used it, if any.
  [[nodiscard]] cl::Event last_use();

  /// It stands for the caller's memory, so nobody will map it.
  bool lent = false;
  /// Where the frame lies in the caller's memory, if it is used there in place.
  std::optional<Footprint> origin;

 protected:
  DeviceStorage(std::shared_ptr<Device> device, std::size_t size);
  [[nodiscard]] Runtime& runtime() const { return device_->runtime(); }
  /// Makes the contents current on the device. Called with the mutex held.
  virtual Use prepare(Access access) = 0;
  /// A zeroed buffer, so that row padding never shows another program's memory.
  cl::Buffer new_buffer(cl_mem_flags flags);
  /// Tells the writer that the host reads its results.
  void note_mapped() const;
  /// Drops an event that has ended, so that a failed command does not fail the next owner's.
  static void forget_if_ended(cl::Event& event);

  std::mutex mutex_;  ///< Guards all state, and is not held while waiting.
  cl::Event written_;
  cl::Event used_;
  cl::Event outside_transfer_;
  std::shared_ptr<Statistics> writer_;

 private:
  std::shared_ptr<Device> device_;
  std::size_t size_;
};

}  // namespace clcam
