#include "clcam/pool.hpp"

#include "frames/device_storage.hpp"
#include "frames/planes.hpp"

namespace clcam {

struct Pool::Spares {
  std::mutex mutex;
  std::size_t size = 0;
  std::vector<std::unique_ptr<DeviceStorage>>
      blocks;  ///< The last one is the likeliest to be in cache.

  std::unique_ptr<DeviceStorage> take(std::size_t wanted) {
    const std::lock_guard lock(mutex);
    if (std::exchange(size, wanted) != wanted) blocks.clear();
    if (blocks.empty()) return nullptr;
    auto block = std::move(blocks.back());
    blocks.pop_back();
    return block;
  }

  void put(std::unique_ptr<DeviceStorage> block) {
    const std::lock_guard lock(mutex);
    if (block->size() == size) blocks.push_back(std::move(block));
  }
};

Pool::Pool(std::shared_ptr<Device> device)
    : device_(std::move(device)), spares_(std::make_shared<Spares>()) {
  if (!device_) fail(Errc::invalid_argument, "a pool needs a device");
}

std::shared_ptr<Storage> Pool::acquire(std::size_t size) try {
  auto block = spares_->take(size);
  if (block) {
    block->discard();
  } else {
    block = DeviceStorage::allocate(device_, size);
  }
  return {block.release(), [home = std::weak_ptr(spares_)](DeviceStorage* returned) {
            std::unique_ptr<DeviceStorage> owned(returned);
            if (const auto spares = home.lock()) spares->put(std::move(owned));
          }};
} catch (const cl::Error& error) {
  throw to_error(error);
}

Frame Pool::acquire(const FrameInfo& info) {
  info.validate();
  return {info, acquire_planes(*this, info)};
}

}  // namespace clcam
