// Elements under a GstHarness, and whole pipelines.
#pragma once

#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#include <functional>
#include <memory>
#include <string>

#include "running.hpp"

namespace clcam::test {

using Buffer = std::shared_ptr<GstBuffer>;
Buffer own(GstBuffer* buffer);

std::string caps_of(const FrameInfo& info);
/// In GStreamer's default layout, without a video meta.
Buffer to_buffer(const Picture& picture);
/// The frame's own bytes, with a video meta that describes them.
Buffer to_buffer(const HostFrame& host);
/// Reads a buffer as a consumer that knows nothing of video metas would.
Picture to_picture(GstBuffer* buffer, const FrameInfo& info);
/// Such as "clwarp zoom=1.5".
std::string launch_line(const std::string& handler, const Settings& settings);
guint64 statistic(GstElement* element, const char* name);

class Harness {
 public:
  /// `line` is one element with its properties, or several.
  Harness(const std::string& line, const std::string& in_caps, const std::string& out_caps = "",
          GstContext* context = nullptr);
  Harness(const Harness&) = delete;
  ~Harness();

  /// Null if nothing comes out.
  Buffer process(const Buffer& in);
  [[nodiscard]] std::string output_field(const char* name) const;
  /// The text of the first error or warning on the bus, or "".
  std::string message(GstMessageType type = GST_MESSAGE_ERROR);
  [[nodiscard]] GstElement* element() const { return harness_->element; }
  [[nodiscard]] GstHarness* get() const { return harness_; }

 private:
  GstHarness* harness_;
  GstBus* bus_;
};

class Pipeline {
 public:
  explicit Pipeline(const std::string& line);
  Pipeline(const Pipeline&) = delete;
  ~Pipeline();

  /// Plays to the end. Returns the error, or "" at the end of the stream.
  std::string play();
  /// The next error on the bus, or "".
  [[nodiscard]] std::string error() const;
  [[nodiscard]] GstElement* get(const char* name = nullptr) const;
  /// Calls `visit` for each buffer that reaches the named element.
  void watch(const char* name, std::function<void(GstBuffer*)> visit) const;

 private:
  GstElement* pipeline_;
};

}  // namespace clcam::test
