#include "kit/filter_taps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace clcam {
namespace {

constexpr double tolerance = 1e-7;

/// Mitchell and Netravali's family.
double cubic(double x, double b, double c) {
  if (x < 1) return ((12 - 9 * b - 6 * c) * x + (-18 + 12 * b + 6 * c)) * x * x + (6 - 2 * b);
  return (((-b - 6 * c) * x + (6 * b + 30 * c)) * x - (12 * b + 48 * c)) * x + (8 * b + 24 * c);
}

double sinc(double x) {
  return x < tolerance ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// A filter at a given step. Distances are in input samples.
class Filter {
 public:
  Filter(ScaleMethod method, double step)
      : method_(method), step_(step), stretch_(std::max(step, 1.0)) {
    if (method == ScaleMethod::bilinear || method == ScaleMethod::sampler) stretch_ = 1;
  }

  [[nodiscard]] double radius() const {
    switch (method_) {
      case ScaleMethod::area:
        return (step_ + 1) / 2;
      case ScaleMethod::catrom:
      case ScaleMethod::mitchell:
        return 2 * stretch_;
      case ScaleMethod::lanczos:
        return 3 * stretch_;
      default:
        return stretch_;
    }
  }

  /// In any scale, for a distance within the radius.
  [[nodiscard]] double weight(double distance) const {
    const double x = distance / stretch_;
    switch (method_) {
      case ScaleMethod::nearest:
        return 1;
      case ScaleMethod::area:
        return std::min({radius() - distance, step_, 1.0});
      case ScaleMethod::catrom:
        return cubic(x, 0, 0.5);
      case ScaleMethod::mitchell:
        return cubic(x, 1 / 3.0, 1 / 3.0);
      case ScaleMethod::lanczos:
        return sinc(x) * sinc(x / 3);
      default:
        return 1 - x;
    }
  }

  /// The first and the last sample that count for a position.
  [[nodiscard]] std::pair<int, int> support(double position) const {
    if (method_ == ScaleMethod::nearest) {
      const auto nearest = static_cast<int>(std::floor(position + 0.5 + tolerance));
      return {nearest, nearest};
    }
    return {static_cast<int>(std::ceil(position - radius() + tolerance)),
            static_cast<int>(std::floor(position + radius() - tolerance))};
  }

 private:
  ScaleMethod method_;
  double step_;
  double stretch_;
};

}  // namespace

FilterTaps filter_taps(ScaleMethod method, const AxisMap& map) {
  const double step = std::abs(map.step);
  const bool copies =
      std::abs(step - 1) < tolerance && std::abs(map.origin - std::round(map.origin)) < tolerance;
  const Filter filter(copies ? ScaleMethod::nearest : method, step);
  // Positions in the border and past the frame get taps too, which the kernel then ignores.
  const auto position = [&map](int i) {
    return std::clamp<double>(map.origin + i * map.step, map.begin - 1, map.end);
  };
  const auto inside = [&map](int sample) { return std::clamp(sample, map.begin, map.end - 1); };

  FilterTaps result;
  for (int i = 0; i < map.outputs; ++i) {
    const auto [low, high] = filter.support(position(i));
    result.taps = std::max(result.taps, inside(high) - inside(low) + 1);
  }
  std::vector<double> weights(result.taps);
  for (int i = 0; i < map.outputs; ++i) {
    const auto [low, high] = filter.support(position(i));
    const int first = std::min(inside(low), map.end - result.taps);
    std::ranges::fill(weights, 0);
    double sum = 0;
    for (int sample = low; sample <= high; ++sample) {
      const int mirrored = sample < map.begin  ? 2 * map.begin - 1 - sample
                           : sample >= map.end ? 2 * map.end - 1 - sample
                                               : sample;
      const double weight = filter.weight(std::abs(sample - position(i)));
      weights[std::clamp(mirrored - first, 0, result.taps - 1)] += weight;
      sum += weight;
    }
    result.first.push_back(first);
    for (const double weight : weights) result.weights.push_back(static_cast<float>(weight / sum));
  }
  return result;
}

}  // namespace clcam
