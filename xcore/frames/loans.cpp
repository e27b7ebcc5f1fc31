#include "frames/loans.hpp"

#include <algorithm>

#include "device/external_memory.hpp"
#include "frames/device_storage.hpp"
#include "frames/slices.hpp"

namespace clcam {
namespace {

std::uint8_t* first_row(const ExternalPlane& plane) {
  return static_cast<std::uint8_t*>(std::get<HostMemory>(plane.memory).data) + plane.offset;
}

class BasicLoan : public Loan {
 public:
  [[nodiscard]] const Frame& frame() const override { return frame_; }

 protected:
  BasicLoan(LoanTerms terms, Frame frame) : terms_(std::move(terms)), frame_(std::move(frame)) {}

  [[nodiscard]] Runtime& runtime() const { return terms_.device->runtime(); }
  [[nodiscard]] int planes() const { return frame_.info.format->planes(); }
  [[nodiscard]] DeviceStorage& block(int plane) const {
    return DeviceStorage::of(*frame_.planes.at(plane).storage);
  }

  /// Tells the caller once `pending_` and the frame's commands have ended.
  void settle(const std::exception_ptr& known_error = nullptr) noexcept {
    if (!terms_.done) return;
    try {
      for (int p = 0; p < planes(); ++p) {
        if (const cl::Event last = block(p).last_use(); last() != nullptr) pending_.push_back(last);
      }
    } catch (...) {
      clFinish(runtime().compute());
    }
    runtime().waiter.after(std::move(pending_),
                           [held = std::move(terms_.held), done = std::exchange(terms_.done, {}),
                            known_error](const std::exception_ptr& error) mutable {
                             held.clear();
                             done(known_error ? known_error : error);
                           });
  }

  LoanTerms terms_;
  Frame frame_;
  Events pending_;
};

class CopyLoan final : public BasicLoan {
 public:
  CopyLoan(LoanTerms terms, Frame twin) : BasicLoan(std::move(terms), std::move(twin)) {
    block(0).lent = true;
    if (terms_.access == Access::write) return;
    transfer(runtime().to_device, Access::write);
    ++terms_.statistics->uploads;
    // The caller's memory is free again after the upload, however long the kernels take.
    settle();
  }

  ~CopyLoan() override { settle(); }

  void deliver() override try {
    transfer(runtime().to_host, Access::read);
    ++terms_.statistics->downloads;
  } catch (const cl::Error& error) {
    throw to_error(error);
  }

 private:
  void transfer(const cl::CommandQueue& queue, Access twin_access) {
    DeviceStorage::Use use = block(0).begin(twin_access);
    if (const cl::Event last = block(0).last_use(); last() != nullptr) {
      use.after.push_back(last);
      if (twin_access == Access::read) pending_.push_back(last);
    }
    try {
      const Events transfers = start_transfers(queue, use);
      pending_.insert(pending_.end(), transfers.begin(), transfers.end());
    } catch (...) {
      clFinish(queue());
      throw;
    }
    block(0).end_transfer(twin_access, pending_.back());
  }

  Events start_transfers(const cl::CommandQueue& queue, const DeviceStorage::Use& use) {
    std::uint8_t* pinned = block(0).pinned_memory();
    if (pinned == nullptr) {
      Events transfers;
      for (int p = 0; p < planes(); ++p) transfers.push_back(copy_plane(queue, use, p));
      queue.flush();
      return transfers;
    }
    const Slices slices(runtime(), terms_.external, frame_, pinned);
    if (terms_.access == Access::read) return slices.upload(use.buffer, use.after);
    Events transfers = slices.start_download(use.buffer, use.after);
    // This runs before settle()'s callback, and keeps the frame from the pool until it has.
    auto error = std::make_shared<std::exception_ptr>();
    terms_.done = [error, done = std::move(terms_.done)](const std::exception_ptr& other) {
      if (done) done(other ? other : *error);
    };
    runtime().waiter.after({}, [slices, transfers, error, frame = frame_](const auto&) {
      try {
        slices.finish_download(transfers);
      } catch (...) {
        *error = current_error();
      }
    });
    return transfers;
  }

  /// Copies the pixels alone, so that the caller's row padding is never written.
  [[nodiscard]] cl::Event copy_plane(const cl::CommandQueue& queue, const DeviceStorage::Use& use,
                                     int p) const {
    const ExternalPlane& host = terms_.external.planes.at(p);
    const Plane& twin = frame_.planes.at(p);
    const std::size_t width = frame_.info.row_bytes(p);
    const std::size_t rows = frame_.info.rows(p);
    const bool contiguous = host.stride == width && twin.stride == width;
    const std::array<std::size_t, 3> origin{twin.offset % twin.stride, twin.offset / twin.stride};
    const std::array<std::size_t, 3> region{width, rows, 1};
    const bool upload = terms_.access == Access::read;
    cl::Event event;
    if (contiguous && upload) {
      queue.enqueueWriteBuffer(use.buffer, CL_FALSE, twin.offset, width * rows, first_row(host),
                               &use.after, &event);
    } else if (contiguous) {
      queue.enqueueReadBuffer(use.buffer, CL_FALSE, twin.offset, width * rows, first_row(host),
                              &use.after, &event);
    } else if (upload) {
      queue.enqueueWriteBufferRect(use.buffer, CL_FALSE, origin, {}, region, twin.stride, 0,
                                   host.stride, 0, first_row(host), &use.after, &event);
    } else {
      queue.enqueueReadBufferRect(use.buffer, CL_FALSE, origin, {}, region, twin.stride, 0,
                                  host.stride, 0, first_row(host), &use.after, &event);
    }
    return event;
  }
};

class BufferLoan final : public BasicLoan {
 public:
  BufferLoan(LoanTerms terms, const std::vector<cl::Buffer>& buffers, Upkeep upkeep)
      : BasicLoan(std::move(terms), {}), upkeep_(upkeep) {
    frame_.info = terms_.external.info;
    for (int p = 0; p < planes(); ++p) {
      const ExternalPlane& plane = terms_.external.planes.at(p);
      const cl::Buffer& buffer = buffers.at(p);
      const auto first = std::ranges::find(buffers, buffer(), &cl::Buffer::get) - buffers.begin();
      frame_.planes.at(p) = {
          first < p ? frame_.planes.at(first).storage
                    : DeviceStorage::wrap(terms_.device, buffer, buffer.getInfo<CL_MEM_SIZE>()),
          plane.offset, plane.stride};
      if (first < p) continue;
      distinct_.push_back(p);
      if (upkeep == Upkeep::hand_over) acquired_.push_back(buffer());
    }
    if (!acquired_.empty()) pending_.push_back(khr::acquire(runtime().compute, acquired_));
  }

  void deliver() override try {
    if (upkeep_ != Upkeep::write_back) return;
    for (const int p : distinct_) pending_.push_back(block(p).write_back());
  } catch (const cl::Error& error) {
    throw to_error(error);
  }

  ~BufferLoan() override {
    try {
      if (!acquired_.empty()) {
        pending_.push_back(khr::release(runtime().compute, acquired_));
        runtime().compute.flush();
      }
      settle();
    } catch (...) {
      settle(current_error());
    }
  }

 private:
  Upkeep upkeep_;
  std::vector<int> distinct_;  ///< The first plane in each buffer.
  std::vector<cl_mem> acquired_;
};

}  // namespace

std::unique_ptr<Loan> lend_by_copy(LoanTerms terms, Frame twin) {
  return std::make_unique<CopyLoan>(std::move(terms), std::move(twin));
}

std::unique_ptr<Loan> lend_buffers(LoanTerms terms, const std::vector<cl::Buffer>& buffers,
                                   Upkeep upkeep) {
  return std::make_unique<BufferLoan>(std::move(terms), buffers, upkeep);
}

}  // namespace clcam
