// Small numerical helpers.
#pragma once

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

}  // namespace clcam
