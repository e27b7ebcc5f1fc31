#include "reporting.hpp"

#include "clcam/log.hpp"
#include "state.hpp"

namespace clcam::gst {
namespace {

thread_local GObject* current_element = nullptr;

static_assert(static_cast<int>(LogLevel::info) == GST_LEVEL_INFO &&
              static_cast<int>(LogLevel::frame) == GST_LEVEL_LOG);

std::pair<GQuark, int> kind_of(Errc code) {
  switch (code) {
    case Errc::no_device:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND};
    case Errc::io:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ};
    case Errc::invalid_argument:
      return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS};
    case Errc::unsupported:
      return {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT};
    default:
      return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED};
  }
}

}  // namespace

void post(gpointer element, GstMessageType level, const Cause& cause, const std::string& message) {
  State& state = state_of(element);
  if (const std::lock_guard lock(state.mutex); !state.posted.insert(text(level, message)).second)
    return;
  const auto [file, function, line] = cause.place;
  const LogScope scope(element);
  log(level == GST_MESSAGE_ERROR ? GST_LEVEL_ERROR : GST_LEVEL_WARNING, message, cause.place);
  const auto [domain, code] = kind_of(cause.code);
  gst_element_message_full(GST_ELEMENT(element), level, domain, code, g_strdup(message.c_str()),
                           nullptr, file, function, line);
}

void forget_posts(gpointer element) {
  const std::lock_guard lock(state_of(element).mutex);
  state_of(element).posted.clear();
}

void forward_library_log() {
  const auto wants = [](LogLevel level) {
    return static_cast<int>(level) <= gst_debug_category_get_threshold(clcam_debug);
  };
  static const LogListener listener(wants, [](const LogMessage& message) {
    log(static_cast<GstDebugLevel>(message.level), message.text, message.place);
  });
}

void log(GstDebugLevel level, const std::string& message, SourcePlace place) {
  gst_debug_log(clcam_debug, level, place.file, place.function, place.line, current_element, "%s",
                message.c_str());
}

LogScope::LogScope(gpointer element) : outer_(std::exchange(current_element, G_OBJECT(element))) {}
LogScope::~LogScope() { current_element = outer_; }

}  // namespace clcam::gst
