// Small numerical helpers.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace clcam {

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Where a rising function reaches `target`, between `low` and `high`, by bisection.
template <class Function>
double solve_rising(const Function& function, double target, double low, double high) {
  for (int step = 0; step < 48; ++step) {
    const double middle = (low + high) / 2;
    (function(middle) < target ? low : high) = middle;
  }
  return (low + high) / 2;
}

/// An index among rising steps, whose fraction says how far `value` lies towards the next. Beyond
/// the ends it is that of the end.
inline double place_among(std::span<const double> steps, double value) {
  const auto next = std::ranges::upper_bound(steps, value);
  if (next == steps.begin()) return 0;
  const auto index = static_cast<double>(next - steps.begin() - 1);
  return next == steps.end() ? index : index + (value - next[-1]) / (*next - next[-1]);
}

/// The value at such an index.
inline double interpolate(std::span<const double> values, double place) {
  const auto index = static_cast<std::size_t>(place);
  return std::lerp(values[index], values[std::min(index + 1, values.size() - 1)],
                   place - std::floor(place));
}

}  // namespace clcam
