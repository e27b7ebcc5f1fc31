// GstBuffers as frames.
#pragma once

#include <atomic>
#include <future>

#include "caps.hpp"
#include "clcam/importer.hpp"

namespace clcam::gst {

/// A buffer with too few bytes, which upstream has left empty or has marked as a gap or as corrupt.
struct LostFrame : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether upstream admits that the buffer may lack its picture.
bool may_be_lost(GstBuffer* buffer);

/// A buffer's pixels, for as long as this lives.
struct BoundFrame {
  Frame frame;
  std::unique_ptr<Loan> loan{};    ///< Null if the memory is the device's own.
  std::future<void> given_back{};  ///< With a loan: ready when the device has done with it.
};

/// Binds the buffers of one pad.
class BufferBinder {
 public:
  /// The handler must be open.
  explicit BufferBinder(Handler& handler)
      : device_(handler.device()), importer_(handler.importer()) {}
  BufferBinder(BufferBinder&&) noexcept = default;
  ~BufferBinder() {
    if (loans_) drain();
  }

  /// `info` describes the whole buffer. Without a video meta its layout is the stream's. Throws if
  /// the buffer is too small. An input that is not the device's own is held until its last read.
  BoundFrame bind(GstBuffer* buffer, const Stream& stream, const FrameInfo& info, Access access);

  /// Waits until no buffer is held, and lets go of remembered dma-bufs.
  void drain();

 private:
  std::shared_ptr<Device> device_;
  Importer importer_;
  bool last_was_device_memory_ = false;  ///< Whether the last buffer was.
  std::shared_ptr<std::atomic<int>> loans_ = std::make_shared<std::atomic<int>>(0);
};

}  // namespace clcam::gst
