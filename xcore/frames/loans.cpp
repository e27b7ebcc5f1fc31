#include "frames/loans.hpp"

#include <algorithm>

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

  [[nodiscard]] Queue& queue() const { return *terms_.queue; }
  [[nodiscard]] int planes() const { return frame_.info.format->planes(); }
  [[nodiscard]] DeviceStorage& storage(int plane) const {
    return DeviceStorage::of(*frame_.planes.at(plane).storage);
  }

  [[nodiscard]] Events last_uses() const {
    Events all;
    for (int p = 0; p < planes(); ++p) {
      if (p > 0 && &storage(p) == &storage(p - 1)) continue;
      for (cl::Event& use : storage(p).last_uses()) all.push_back(std::move(use));
    }
    return all;
  }

  void add(const Events& events) { pending_.insert(pending_.end(), events.begin(), events.end()); }

  /// Tells the caller once `pending_` and the frame's commands have ended.
  // NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
  void settle(const std::exception_ptr& known_error = nullptr) noexcept {
    if (!terms_.done) return;
    add(last_uses());
    queue().completions.after(std::move(pending_),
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
  CopyLoan(LoanTerms terms, Frame staging) : BasicLoan(std::move(terms), std::move(staging)) {
    storage(0).lent = true;
    if (terms_.access == Access::write) return;
    transfer(queue().uploads, Access::write);
    ++terms_.statistics->uploads;
    // The caller's memory is free again after the upload, however long the kernels take.
    settle();
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
  ~CopyLoan() override { settle(); }

  void deliver() override try {
    transfer(queue().downloads, Access::read);
    ++terms_.statistics->downloads;
  } catch (const cl::Error& error) {
    throw to_error(error);
  }

 private:
  void transfer(const cl::CommandQueue& cl_queue, Access staging_access) {
    if (staging_access == Access::read) add(last_uses());
    const DeviceStorage::Use use = storage(0).begin(staging_access, queue(), cl_queue);
    try {
      add(start_transfers(cl_queue, use));
    } catch (...) {
      clFinish(cl_queue());
      throw;
    }
    storage(0).end(staging_access, cl_queue, pending_.back());
    storage(0).note_transfer(pending_.back());
  }

  Events start_transfers(const cl::CommandQueue& cl_queue, const DeviceStorage::Use& use) {
    std::uint8_t* pinned = storage(0).pinned_memory();
    if (pinned == nullptr) {
      Events transfers;
      for (int p = 0; p < planes(); ++p) transfers.push_back(copy_plane(cl_queue, use, p));
      cl_queue.flush();
      return transfers;
    }
    const Slices slices(queue().runtime, terms_.external, frame_, pinned);
    if (terms_.access == Access::read) return slices.upload(queue(), use.buffer, use.after);
    Events transfers = slices.start_download(queue(), use.buffer, use.after);
    // This runs before settle()'s callback, and keeps the frame from the pool until it has.
    auto error = std::make_shared<std::exception_ptr>();
    terms_.done = [error, done = std::move(terms_.done)](const std::exception_ptr& other) {
      if (done) done(other ? other : *error);
    };
    queue().completions.after({}, [slices, transfers, error, frame = frame_](const auto&) {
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
    const Plane& staging = frame_.planes.at(p);
    const std::size_t width = frame_.info.row_bytes(p);
    const std::size_t rows = frame_.info.rows(p);
    const bool contiguous = host.stride == width && staging.stride == width;
    const std::array<std::size_t, 3> origin{staging.offset % staging.stride,
                                            staging.offset / staging.stride};
    const std::array<std::size_t, 3> region{width, rows, 1};
    const bool upload = terms_.access == Access::read;
    cl::Event event;
    if (contiguous && upload) {
      queue.enqueueWriteBuffer(use.buffer, CL_FALSE, staging.offset, width * rows, first_row(host),
                               &use.after, &event);
    } else if (contiguous) {
      queue.enqueueReadBuffer(use.buffer, CL_FALSE, staging.offset, width * rows, first_row(host),
                              &use.after, &event);
    } else if (upload) {
      queue.enqueueWriteBufferRect(use.buffer, CL_FALSE, origin, {}, region, staging.stride, 0,
                                   host.stride, 0, first_row(host), &use.after, &event);
    } else {
      queue.enqueueReadBufferRect(use.buffer, CL_FALSE, origin, {}, region, staging.stride, 0,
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
                    : DeviceStorage::wrap(queue().device(), buffer, buffer.getInfo<CL_MEM_SIZE>()),
          plane.offset, plane.stride};
      if (first < p) continue;
      distinct_.push_back(p);
      if (upkeep == Upkeep::hand_over) acquired_.push_back(buffer());
    }
    if (acquired_.empty()) return;
    pending_.push_back(queue().runtime.sharing.acquire(queue().kernels, acquired_));
    for (const int p : distinct_) storage(p).end(Access::write, queue().kernels, pending_.back());
  }

  void deliver() override try {
    if (upkeep_ != Upkeep::write_back) return;
    for (const int p : distinct_) pending_.push_back(storage(p).write_back());
  } catch (const cl::Error& error) {
    throw to_error(error);
  }

  UniqueFd release_fence() override try {
    // Memory that the host must bring up to date is not ready when the device is.
    if (upkeep_ == Upkeep::write_back) return {};
    release_imports();
    add(last_uses());
    auto [fence, signal] = queue().runtime.sharing.export_fence(queue().kernels, pending_);
    add(existing({signal}));
    return std::move(fence);
  } catch (const cl::Error& error) {
    throw to_error(error);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
  ~BufferLoan() override {
    try {
      release_imports();
      settle();
    } catch (...) {
      settle(current_error());
    }
  }

 private:
  void release_imports() {
    if (acquired_.empty()) return;
    pending_.push_back(queue().runtime.sharing.release(queue().kernels,
                                                       std::exchange(acquired_, {}), last_uses()));
  }

  Upkeep upkeep_;
  std::vector<int> distinct_;  ///< The first plane in each buffer.
  std::vector<cl_mem> acquired_;
};

}  // namespace

std::unique_ptr<Loan> lend_by_copy(LoanTerms terms, Frame staging) {
  return std::make_unique<CopyLoan>(std::move(terms), std::move(staging));
}

std::unique_ptr<Loan> lend_buffers(LoanTerms terms, const std::vector<cl::Buffer>& buffers,
                                   Upkeep upkeep) {
  return std::make_unique<BufferLoan>(std::move(terms), buffers, upkeep);
}

}  // namespace clcam
