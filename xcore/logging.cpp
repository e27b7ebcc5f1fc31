#include "logging.hpp"

#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace clcam {
namespace {

struct Listeners {
  std::shared_mutex mutex;
  std::vector<const LogListener*> all;
};

/// Never destroyed, since completion threads may log while the process exits.
Listeners& listeners() {
  static auto* instance = new Listeners;
  return *instance;
}

}  // namespace

LogListener::LogListener(LogLevel most_detailed, Callback callback)
    : LogListener([most_detailed](LogLevel level) { return level <= most_detailed; },
                  std::move(callback)) {}

LogListener::LogListener(Filter wants, Callback callback)
    : wants_(std::move(wants)), callback_(std::move(callback)) {
  if (!wants_ || !callback_) fail(Errc::invalid_argument, "a log listener needs its functions");
  const std::lock_guard lock(listeners().mutex);
  listeners().all.push_back(this);
}

LogListener::~LogListener() {
  const std::lock_guard lock(listeners().mutex);
  std::erase(listeners().all, this);
}

Log::operator bool() const {
  const std::shared_lock lock(listeners().mutex);
  return std::ranges::any_of(listeners().all,
                             [this](const LogListener* each) { return each->wants_(level_); });
}

void Log::deliver(std::string words) const {
  const LogMessage message{level_, std::move(words), place_};
  const std::shared_lock lock(listeners().mutex);
  for (const LogListener* each : listeners().all) {
    if (each->wants_(level_)) each->callback_(message);
  }
}

}  // namespace clcam
