#include "frames/slices.hpp"

#include <algorithm>
#include <cstring>

#include "arithmetic.hpp"

namespace clcam {
namespace {

/// A smaller slice costs more to enqueue than its overlap with others saves.
constexpr std::size_t least_slice_bytes = 1 << 20;
constexpr std::size_t most_slices = 16;

void copy_rows(std::uint8_t* to, std::size_t to_stride, const std::uint8_t* from,
               std::size_t from_stride, std::size_t row_bytes, std::size_t rows) {
  if (to_stride == row_bytes && from_stride == row_bytes) row_bytes *= std::exchange(rows, 1);
  for (std::size_t y = 0; y < rows; ++y)
    std::memcpy(to + y * to_stride, from + y * from_stride, row_bytes);
}

}  // namespace

Slices::Slices(Runtime& runtime, const ExternalFrame& host, const Frame& frame,
               std::uint8_t* pinned)
    : runtime_(runtime), pinned_(pinned) {
  const std::size_t slice_bytes =
      std::max(frame.planes[0].storage->size() / most_slices, least_slice_bytes);
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    const ExternalPlane& theirs = host.planes.at(p);
    const Plane& ours = frame.planes.at(p);
    auto* first =
        static_cast<std::uint8_t*>(std::get<HostMemory>(theirs.memory).data) + theirs.offset;
    const std::size_t rows = frame.info.rows(p);
    if (rows == 0) continue;
    const std::size_t step = divide_up(rows, divide_up(rows * ours.stride, slice_bytes));
    for (std::size_t y = 0; y < rows; y += step) {
      slices_.push_back({first + y * theirs.stride, theirs.stride, ours.offset + y * ours.stride,
                         ours.stride, frame.info.row_bytes(p), std::min(step, rows - y)});
    }
  }
}

Events Slices::upload(const Queue& queue, const cl::Buffer& buffer, const Events& after) const {
  Events transfers;
  std::mutex in_order;
  runtime_.copy_threads.run(slices_.size(), [&](std::size_t i) {
    const Slice& slice = slices_[i];
    std::uint8_t* pinned = pinned_ + slice.offset;
    copy_rows(pinned, slice.stride, slice.host, slice.host_stride, slice.row_bytes, slice.rows);
    const std::lock_guard lock(in_order);
    cl::Event transfer;
    queue.uploads.enqueueWriteBuffer(buffer, CL_FALSE, slice.offset, slice.bytes(), pinned,
                                     transfers.empty() ? &after : nullptr, &transfer);
    transfers.push_back(transfer);
    queue.uploads.flush();
  });
  return transfers;
}

Events Slices::start_download(const Queue& queue, const cl::Buffer& buffer,
                              const Events& after) const {
  Events transfers(slices_.size());
  for (std::size_t i = 0; i < slices_.size(); ++i) {
    const Slice& slice = slices_[i];
    queue.downloads.enqueueReadBuffer(buffer, CL_FALSE, slice.offset, slice.bytes(),
                                      pinned_ + slice.offset, i == 0 ? &after : nullptr,
                                      &transfers[i]);
  }
  queue.downloads.flush();
  return transfers;
}

void Slices::finish_download(const Events& transfers) const {
  wait_for(runtime_.info, {transfers.front()});
  runtime_.copy_threads.run(slices_.size(), [&](std::size_t i) {
    const Slice& slice = slices_[i];
    wait_for(runtime_.info, {transfers[i]});
    copy_rows(slice.host, slice.host_stride, pinned_ + slice.offset, slice.stride, slice.row_bytes,
              slice.rows);
  });
}

}  // namespace clcam
