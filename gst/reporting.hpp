// How an element reports: on the bus, and in GStreamer's log.
#pragma once

#include "clcam/error.hpp"
#include "handles.hpp"

namespace clcam::gst {

/// Posts an error or a warning with the place that raised it, unless the element has posted the
/// same since its last frame.
void post(gpointer element, GstMessageType level, const Cause& cause, const std::string& message);
/// After this, anything may be posted again.
void forget_posts(gpointer element);

/// Sends the library's log to the plugin's category, from now on.
void forward_library_log();

/// Logs for the element whose LogScope this thread is in.
void log(GstDebugLevel level, const std::string& message, SourcePlace place = SourcePlace::here());

/// While this lives, what the library logs on this thread is put down to the element.
class LogScope {
 public:
  explicit LogScope(gpointer element);
  LogScope(const LogScope&) = delete;
  ~LogScope();

 private:
  GObject* outer_;
};

}  // namespace clcam::gst
