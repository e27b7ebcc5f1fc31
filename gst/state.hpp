// What an element holds, and how it reports trouble.
#pragma once

#include <gst/base/gstbasetransform.h>

#include <map>
#include <mutex>

#include "session.hpp"

namespace clcam::gst {

struct State {
  Handler handler;
  std::optional<Session> session{};  ///< Guarded by the sink pad's stream lock.

  std::mutex mutex{};  ///< Guards what follows. Nothing else is locked while it is held.
  std::string selector{};
  bool profiling = false;
  bool started = false;
  std::shared_ptr<Device> device{};  ///< The last one used, until the element goes to NULL.
  /// Properties that were given a bad value while stopped.
  std::map<std::string, Error> refused{};
};

struct Element {
  GstBaseTransform parent;
  State* state;
};

inline State& state_of(gpointer element) { return *static_cast<Element*>(element)->state; }

inline void post(gpointer element, GstMessageType level, Errc code, const std::string& message) {
  std::pair<GQuark, int> kind(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED);
  if (code == Errc::no_device) kind = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND};
  if (code == Errc::io) kind = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ};
  if (code == Errc::invalid_argument) kind = {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS};
  if (code == Errc::unsupported) kind = {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT};
  gst_element_message_full(GST_ELEMENT(element), level, kind.first, kind.second,
                           g_strdup(message.c_str()), nullptr, __FILE__, GST_FUNCTION, __LINE__);
}

}  // namespace clcam::gst
