// The side of a handler that users see while a graph runs it.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "clcam/results.hpp"
#include "clcam/statistics.hpp"
#include "graph/params.hpp"

namespace clcam {

/// Parameters go in, and results, warnings and statistics come out. Thread-safe, and nothing here
/// ever waits for the device or the compiler.
class Node {
 public:
  explicit Node(const HandlerType& type) : type(type), params_(type.defaults) {}

  [[nodiscard]] SharedParams params() const {
    const std::lock_guard lock(mutex_);
    return params_;
  }

  void apply(const Change& change) {
    const std::lock_guard lock(mutex_);
    params_ = change(params_);
  }

  [[nodiscard]] std::optional<Results> latest() const {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

  /// A warning is news if the results before did not have it.
  void publish(std::optional<Results> results) {
    const std::lock_guard lock(mutex_);
    if (results) {
      for (const std::string& warning : results->warnings()) {
        if (!latest_ || std::ranges::count(latest_->warnings(), warning) == 0) add_news(warning);
      }
    }
    latest_.swap(results);
  }

  void warn(const std::string& warning) {
    const std::lock_guard lock(mutex_);
    add_news(warning);
  }

  std::vector<std::string> take_warnings() {
    const std::lock_guard lock(mutex_);
    return std::exchange(news_, {});
  }

  const HandlerType& type;
  const std::shared_ptr<Statistics> statistics = std::make_shared<Statistics>();
  std::atomic<bool> is_profiled = false;

 private:
  void add_news(const std::string& warning) {
    if (std::ranges::count(news_, warning) == 0) news_.push_back(warning);
  }

  mutable std::mutex mutex_;
  SharedParams params_;
  std::optional<Results> latest_;
  std::vector<std::string> news_;
};

}  // namespace clcam
