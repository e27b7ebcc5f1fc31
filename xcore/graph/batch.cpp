#include "graph/batch.hpp"

#include <algorithm>

#include "frames/device_storage.hpp"
#include "kit/frame_layout.h"
#include "logging.hpp"

namespace clcam {

Batch::Batch(Queue& queue, std::shared_ptr<Statistics> statistics, bool is_profiled)
    : queue_(queue), statistics_(std::move(statistics)), is_profiled_(is_profiled) {}

Batch::~Batch() {
  if (std::uncaught_exceptions() > 0) clFlush(queue_.kernels());
}

cl::Buffer Batch::use(Storage& given, Access access) {
  DeviceStorage& storage = DeviceStorage::of(given);
  const auto known = std::ranges::find(uses_, &storage, &Use::storage);
  if (known != uses_.end()) return known->buffer;
  // A frame that stays mapped is uploaded at each begin(), and once is enough for all its kernels.
  const auto copy = std::ranges::find(uploads_, &storage, &Use::storage);
  if (copy != uploads_.end() && access == Access::read) return uses_.emplace_back(*copy).buffer;
  const DeviceStorage::Use use = storage.begin(access, queue_, queue_.kernels);
  waits_.insert(waits_.end(), use.after.begin(), use.after.end());
  uses_.push_back({&storage, access, use.buffer, use.hold});
  if (use.uploaded) {
    if (uploads_.empty()) ++statistics_->uploads;
    Log{LogLevel::frame}("uploading ", storage.size(), " bytes");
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

void Batch::bind(cl::Kernel& kernel, cl_uint& index, const PlaneArgument& argument) {
  const auto& [storage, offset, stride] = argument.plane;
  kernel.setArg(index++, use(*storage, argument.access));
  kernel.setArg(index++, cl_uint2{{static_cast<cl_uint>(offset), static_cast<cl_uint>(stride)}});
}

void Batch::enqueue(const cl::Kernel& kernel, const LaunchRange& grid) {
  const auto command = [&](const cl::CommandQueue& queue, const Events* after, cl::Event* event) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, grid.global, grid.local, after, event);
  };
  issue(command, statistics_);
}

void Batch::copy(const cl::Image2D& image, const Frame& frame) {
  const cl::Buffer buffer = use(*frame.planes[0].storage, Access::write);
  const Size size = frame.info.samples();
  const std::array region{static_cast<size_t>(size.width), static_cast<size_t>(size.height),
                          size_t{1}};
  const auto command = [&](const cl::CommandQueue& queue, const Events* after, cl::Event* event) {
    queue.enqueueCopyImageToBuffer(image, buffer, {}, region, frame.planes[0].offset, after, event);
  };
  issue(command, statistics_);
}

void Batch::copy(const DeviceBuffer& from, std::size_t offset, std::size_t bytes, Storage& to,
                 std::size_t to_offset) {
  const cl::Buffer target = use(to, Access::write);
  const auto command = [&](const cl::CommandQueue& queue, const Events* after, cl::Event* event) {
    queue.enqueueCopyBuffer(from.buffer(), target, offset, to_offset, bytes, after, event);
  };
  issue(command, nullptr);
}

void Batch::issue(const Queue::Command& command, const std::shared_ptr<Statistics>& writer) {
  const cl::Event& event = events_.emplace_back(queue_.issue(command, waits_, is_profiled_));
  for (const Use& use : uses_) use.storage->end(use.access, queue_.kernels, event, writer);
  uses_.clear();
  waits_.clear();
}

}  // namespace clcam
