#include "graph/batch.hpp"

#include <algorithm>

#include "frames/device_storage.hpp"
#include "kit/frame_layout.h"
#include "logging.hpp"

namespace clcam {

Batch::Batch(Runtime& runtime, std::shared_ptr<Statistics> statistics, bool timed)
    : runtime_(runtime), statistics_(std::move(statistics)), timed_(timed) {}

Batch::~Batch() {
  if (std::uncaught_exceptions() > 0) clFlush(runtime_.compute());
}

cl::Buffer Batch::use(Storage& storage, Access access) {
  DeviceStorage& block = DeviceStorage::of(storage);
  const auto known = std::ranges::find(uses_, &block, &Use::block);
  if (known != uses_.end()) return known->buffer;
  // A frame that stays mapped is uploaded at each begin(), and once is enough for all its kernels.
  const auto copy = std::ranges::find(uploads_, &block, &Use::block);
  if (copy != uploads_.end() && access == Access::read) return uses_.emplace_back(*copy).buffer;
  const DeviceStorage::Use use = block.begin(access);
  transfers_.insert(transfers_.end(), use.after.begin(), use.after.end());
  uses_.push_back({&block, access, use.buffer, use.hold});
  if (use.uploaded) {
    if (uploads_.empty()) ++statistics_->uploads;
    Log{LogLevel::frame}("uploading ", block.size(), " bytes");
    uploads_.push_back(uses_.back());
  }
  return use.buffer;
}

void Batch::bind(cl::Kernel& kernel, cl_uint& index, const FrameArgument& argument) {
  const FrameInfo& info = argument.frame.info;
  FrameLayout layout{};
  for (int p = 0; p < max_planes; ++p) {
    const Plane& plane = argument.frame.planes.at(p);
    // Each buffer that a kernel is given makes its launch slower.
    const bool exists = p < info.format->planes();
    kernel.setArg(index++, exists ? use(*plane.storage, argument.access) : cl::Buffer());
    layout.offsets[p] = plane.offset;
    layout.strides[p] = plane.stride;
  }
  layout.width = info.samples(0).width;
  layout.height = info.samples(0).height;
  layout.chroma_width = info.samples(1).width;
  layout.chroma_height = info.samples(1).height;
  kernel.setArg(index++, layout);
}

void Batch::enqueue(const cl::Kernel& kernel, const Grid& grid) {
  issue([&](const cl::CommandQueue& queue, const Events* after, cl::Event* event) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, grid.global, grid.local, after, event);
  });
}

void Batch::copy(const cl::Image2D& image, const Frame& frame) {
  const cl::Buffer buffer = use(*frame.planes[0].storage, Access::write);
  const Size size = frame.info.samples();
  const std::array region{static_cast<size_t>(size.width), static_cast<size_t>(size.height),
                          size_t{1}};
  issue([&](const cl::CommandQueue& queue, const Events* after, cl::Event* event) {
    queue.enqueueCopyImageToBuffer(image, buffer, {}, region, frame.planes[0].offset, after, event);
  });
}

void Batch::issue(
    const std::function<void(const cl::CommandQueue&, const Events*, cl::Event*)>& command) {
  cl::Event event;
  const std::lock_guard lock(runtime_.launching);
  if (timed_) {
    // A marker and a barrier keep the command's place in the order of the compute queue.
    runtime_.compute.enqueueMarkerWithWaitList(nullptr, &transfers_.emplace_back());
    runtime_.compute.flush();
    command(runtime_.timed, &transfers_, &event);
    runtime_.timed.flush();
    const Events done{event};
    runtime_.compute.enqueueBarrierWithWaitList(&done);
  } else {
    command(runtime_.compute, &transfers_, &event);
  }
  for (const Use& use : uses_) use.block->end(use.access, event, statistics_);
  uses_.clear();
  transfers_.clear();
  events_.push_back(std::move(event));
}

}  // namespace clcam
