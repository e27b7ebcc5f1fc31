// What a handler found in one frame, and did to it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clcam/frame.hpp"

namespace clcam {

/// Which frame something belongs to.
struct Timing {
  std::uint64_t sequence = 0;     ///< It counts from 0 in its handler or chain.
  std::int64_t timestamp_ns = 0;  ///< The caller's.
};

/// They never change, are cheap to copy, and outlive their handler. Thread-safe.
class CLCAM_EXPORT Results {
 public:
  struct Contents;
  /// For the library's own use.
  explicit Results(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  /// Of the input that the output shows. A handler that looks ahead shows an earlier one.
  [[nodiscard]] Timing timing() const;

  /// A read-only parameter. If the device measures it, this waits for that frame and no later one.
  [[nodiscard]] std::vector<double> numbers(std::string_view name) const;
  /// The same for one that is a single number.
  [[nodiscard]] double number(std::string_view name) const;
  /// What the handler worked around.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  /// Where a region of an input's visible part lies in the output, if any of it does.
  [[nodiscard]] std::optional<Rect> map_region(const Rect& region, int input = 0) const;
  /// The same for a point, and the way back. The result may lie outside the frame. There is none
  /// for what a virtual camera cannot see.
  [[nodiscard]] std::optional<Point> to_output(Point point, int input = 0) const;
  [[nodiscard]] std::optional<Point> to_input(Point point, int input = 0) const;

 private:
  std::shared_ptr<const Contents> contents_;
};

}  // namespace clcam
