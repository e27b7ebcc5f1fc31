#include "handlers/batch.hpp"

#include <algorithm>

#include "frames/block.hpp"

namespace clcam {

Batch::Batch(Runtime& runtime, std::shared_ptr<Statistics> statistics)
    : runtime_(runtime), statistics_(std::move(statistics)) {}

Batch::~Batch() { clFlush(runtime_.compute()); }

cl::Buffer Batch::use(Storage& storage, Access access) {
  Block& block = Block::of(storage);
  const auto known = std::ranges::find(uses_, &block, &Use::block);
  if (known != uses_.end()) return known->buffer;
  const Block::Use use = block.begin(access);
  if (use.uploaded && !std::exchange(uploaded_, true)) ++statistics_->uploads;
  transfers_.insert(transfers_.end(), use.after.begin(), use.after.end());
  uses_.push_back({&block, access, use.buffer});
  return use.buffer;
}

void Batch::bind(cl::Kernel& kernel, cl_uint& index, const FrameArgument& argument) {
  const FrameInfo& info = argument.frame.info;
  cl_uint8 layout{};
  for (int p = 0; p < max_planes; ++p) {
    const Plane& plane = argument.frame.planes.at(p < info.format->planes() ? p : 0);
    kernel.setArg(index++, use(*plane.storage, argument.access));
    layout.s[p] = plane.offset;
    layout.s[4 + p] = plane.stride;
  }
  const Size full = info.samples(0);
  const Size chroma = info.samples(1);
  kernel.setArg(index++, layout);
  kernel.setArg(index++, cl_int4{{full.width, full.height, chroma.width, chroma.height}});
}

void Batch::enqueue(const cl::Kernel& kernel, const Grid& grid) {
  cl::Event event;
  runtime_.compute.enqueueNDRangeKernel(kernel, cl::NullRange, grid.global, grid.local, &transfers_,
                                        &event);
  record(std::move(event));
}

void Batch::copy(const cl::Image2D& image, const Frame& frame) {
  const cl::Buffer buffer = use(*frame.planes[0].storage, Access::write);
  const Size size = frame.info.samples();
  cl::Event event;
  runtime_.compute.enqueueCopyImageToBuffer(
      image, buffer, {}, {static_cast<size_t>(size.width), static_cast<size_t>(size.height), 1},
      frame.planes[0].offset, &transfers_, &event);
  record(std::move(event));
}

void Batch::record(cl::Event event) {
  for (const Use& use : uses_) use.block->end(use.access, event, statistics_);
  uses_.clear();
  transfers_.clear();
  events_.push_back(std::move(event));
}

}  // namespace clcam
