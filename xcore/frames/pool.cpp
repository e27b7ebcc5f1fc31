#include "clcam/pool.hpp"

#include <malloc.h>

#include "device/process.hpp"
#include "frames/device_storage.hpp"
#include "frames/planes.hpp"
#include "frames/spares.hpp"

namespace clcam {
namespace {

/// A CPU's driver takes its buffers from malloc(). Unless told, glibc keeps freed ones for itself.
void return_memory_to_system([[maybe_unused]] const DeviceInfo& device, std::size_t freed_bytes) {
  constexpr std::size_t worth_the_time = 256 << 10;
  if (freed_bytes < worth_the_time) return;
#ifdef __GLIBC__
  if (device.kind == DeviceKind::cpu) malloc_trim(0);
#endif
}

}  // namespace

struct Pool::State {
  std::shared_ptr<Device> device;
  std::mutex mutex{};  ///< Guards what follows.
  std::size_t size = 0;
  Spares<DeviceStorage> spares{};

  ~State() {
    spares.clear();
    return_memory_to_system(device->info(), size);
  }

  std::unique_ptr<DeviceStorage> take(std::size_t wanted) {
    const std::lock_guard lock(mutex);
    if (std::exchange(size, wanted) != wanted) spares.clear();
    return spares.take();
  }

  /// Returns whether any storage was freed.
  bool put(std::unique_ptr<DeviceStorage> storage) {
    const std::lock_guard lock(mutex);
    return storage->size() != size || spares.put(std::move(storage));
  }
};

Pool::Pool(std::shared_ptr<Device> device) {
  if (!device) fail(Errc::invalid_argument, "a pool needs a device");
  state_.reset(new State{std::move(device)});
}

std::shared_ptr<Storage> Pool::acquire(std::size_t size) try {
  refuse_forked_child();
  auto storage = state_->take(size);
  if (storage) {
    storage->discard();
  } else {
    storage = DeviceStorage::allocate(state_->device, size);
  }
  return {storage.release(), [home = std::weak_ptr(state_), size](DeviceStorage* returned) {
            // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it outlives its owner.
            const auto device = returned->device();
            std::unique_ptr<DeviceStorage> owned(returned);
            if (const auto state = home.lock(); state && !state->put(std::move(owned))) return;
            owned.reset();
            return_memory_to_system(device->info(), size);
          }};
} catch (const cl::Error& error) {
  throw to_error(error);
}

Frame Pool::acquire(const FrameInfo& info) {
  info.validate();
  return {info, acquire_planes(*this, info)};
}

}  // namespace clcam
