// What an element holds.
#pragma once

#include <gst/base/gstbasetransform.h>

#include <map>
#include <mutex>
#include <set>

#include "session.hpp"

namespace clcam::gst {

struct State {
  Handler handler;
  std::optional<Session> session{};  ///< Guarded by the sink pad's stream lock.

  std::mutex mutex{};  ///< Guards what follows. Nothing else is locked while it is held.
  std::string selector{};
  bool profiling = false;
  OutputMemory output_memory = OutputMemory::automatic;
  bool started = false;
  std::shared_ptr<Device> device{};  ///< The last one used, until the element goes to NULL.
  /// What has been posted since the last frame. Negotiation tries several times over.
  std::set<std::string> posted{};
  /// Properties that were given a bad value while stopped.
  std::map<std::string, Error> refused{};
};

struct Element {
  GstBaseTransform parent;
  State* state;
};

inline State& state_of(gpointer element) { return *static_cast<Element*>(element)->state; }

}  // namespace clcam::gst
