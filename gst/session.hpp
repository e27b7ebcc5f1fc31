// An element's streaming state, from start to stop.
#pragma once

#include <optional>
#include <utility>

#include "buffers.hpp"
#include "output.hpp"

namespace clcam::gst {

/// A buffer with too few bytes, which upstream has left empty or has marked as a gap or as corrupt.
struct LostFrame : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Used by the streaming thread alone. Its methods throw, and the element reports it.
class Session {
 public:
  Session(Handler& handler, const std::shared_ptr<Device>& device, OutputMemory memory);
  ~Session();

  void set_caps(const GstCaps* in, const GstCaps* out);
  /// From the image-orientation tag. Returns whether that is a change.
  bool set_orientation(Orientation now) { return std::exchange(orientation_, now) != now; }
  /// The stream's frames, with the tag's orientation.
  [[nodiscard]] FrameInfo input_info(const Stream& stream) const;
  [[nodiscard]] const std::optional<Stream>& input() const { return in_; }

  /// Reads downstream's answer to an allocation query, or null if it gave none.
  void note_downstream(GstQuery* allocation);
  /// What is in doubt about the input's caps, or "".
  [[nodiscard]] std::string doubt() const;
  /// Whether the handler has nothing to do for these caps.
  [[nodiscard]] bool is_idle() const;
  /// Whether this buffer can go downstream as it is.
  [[nodiscard]] bool can_pass(GstBuffer* buffer) const;

  Allocator& inputs() { return inputs_; }
  OutputBuffers& outputs() { return outputs_; }
  /// Throws LostFrame, having changed nothing, for a frame that upstream could not fill.
  void process(GstBuffer* in, GstBuffer* out);
  /// Gives back all of upstream's buffers.
  void drain() { sources_.drain(); }

 private:
  Handler& handler_;
  std::optional<Stream> in_;
  Stream out_;
  Orientation orientation_ = Orientation::identity;
  bool downstream_reads_video_meta_ = false;
  BufferBinder sources_;
  BufferBinder targets_;
  Allocator inputs_;
  OutputBuffers outputs_;
};

}  // namespace clcam::gst
