// What an element holds.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "session.hpp"

namespace clcam::gst {

struct State {
  Handler handler;
  std::optional<Session> session{};  ///< The streaming thread's.
  std::atomic<bool> posts_messages = true;

  std::mutex mutex{};  ///< Guards what follows. Only the handler may be locked while it is held.
  std::string selector{};
  bool profiling = false;
  OutputMemory output_memory = OutputMemory::automatic;
  bool started = false;
  std::shared_ptr<Device> device{};  ///< The last one used, until the element goes to NULL.
  /// What has been posted since the last frame. Negotiation tries several times over.
  std::set<std::string> posted{};
  /// Properties that were given a bad value while stopped, or at any time if the handler fails
  /// closed.
  std::map<std::string, Error> refused{};
  std::set<int> used_pads{};  ///< The numbers of the request pads that have had a stream.
};

State& state_of(gpointer element);

}  // namespace clcam::gst
