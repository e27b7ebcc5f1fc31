// The free buffers of a pool, and how many of them are worth keeping.
#pragma once

#include <chrono>
#include <deque>
#include <memory>

namespace clcam {

/// Not thread-safe.
template <class Buffer>
class Spares {
 public:
  /// The last one that was put, which is the likeliest to be in a cache, or null.
  std::unique_ptr<Buffer> take() {
    if (spares_.empty()) return nullptr;
    auto buffer = std::move(spares_.back().first);
    spares_.pop_back();
    return buffer;
  }

  /// Frees the buffers that have not been needed of late, and returns whether there were any.
  bool put(std::unique_ptr<Buffer> buffer) {
    const auto now = Clock::now();
    const auto is_stale = [&] {
      return spares_.size() > fewest && now - spares_.front().second > patience;
    };
    spares_.emplace_back(std::move(buffer), now);
    const std::size_t before = spares_.size();
    while (spares_.size() > most || is_stale()) spares_.pop_front();
    return spares_.size() < before;
  }

  void clear() { spares_.clear(); }

 private:
  using Clock = std::chrono::steady_clock;
  /// This many are always kept, so that a stream which pauses goes on without allocating.
  static constexpr std::size_t fewest = 4;
  /// Enough for an encoder that gives back a whole group of pictures at once.
  static constexpr std::size_t most = 16;
  static constexpr std::chrono::seconds patience{5};

  std::deque<std::pair<std::unique_ptr<Buffer>, Clock::time_point>> spares_;
};

}  // namespace clcam
