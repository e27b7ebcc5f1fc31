#include "kit/convolution.hpp"

#include <cmath>
#include <numeric>

#include "kit/colour.hpp"
#include "kit/convolve_weights.h"

namespace clcam {
namespace {

constexpr std::size_t most_side = 2 * most_reach + 1;

static_assert(sizeof(Weights::weights) == most_side * most_side * sizeof(float));

using Half = std::array<cl_short, most_reach + 1>;

/// A row or a column as blur_fixed.h takes it, scaled to a sum of 1, if it is symmetric and has no
/// negative weight.
std::optional<Half> half_of_blur(const std::vector<double>& line) {
  const double sum = std::reduce(line.begin(), line.end());
  const std::size_t reach = line.size() / 2;
  Half half{};
  // Rounding the running sum, from the outside in, keeps the total exact.
  double outer = 0;
  for (int t = static_cast<int>(reach); t >= 0; --t) {
    const double share = line[reach + t] / sum;
    if (!(share >= 0) || std::abs(share - line[reach - t] / sum) > 1e-6) return std::nullopt;
    const double before = std::exchange(outer, t == 0 ? 32768 : outer + 65536 * share);
    half.at(t) = static_cast<cl_short>(std::lround(before) - std::lround(outer));
  }
  return half;
}

/// A column and a row whose product is the kernel, to within a tenth of a 16-bit code.
std::optional<std::pair<std::vector<double>, std::vector<double>>> separate(const Coefficients& k) {
  const auto size = [](double v) { return std::abs(v); };
  const auto& row = *std::ranges::max_element(
      k, {}, [&](const auto& each) { return size(std::ranges::max(each, {}, size)); });
  const auto pivot = std::ranges::max_element(row, {}, size) - row.begin();
  std::vector<double> column;
  double error = 0;
  for (const auto& each : k) {
    column.push_back(row[pivot] == 0 ? 0 : each[pivot] / row[pivot]);
    for (std::size_t x = 0; x < row.size(); ++x) error += size(each[x] - column.back() * row[x]);
  }
  if (error * 65535 > 0.1) return std::nullopt;
  return std::pair(column, row);
}

}  // namespace

Coefficients as_coefficients(NumberRows rows) {
  if (rows.empty()) return rows;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    if (rows[r].size() != rows[0].size()) {
      fail(Errc::invalid_argument, "row ", r + 1, " has ", rows[r].size(),
           " numbers, but row 1 has ", rows[0].size());
    }
  }
  if (rows.size() > most_side || rows[0].size() > most_side) {
    fail(Errc::limit, rows.size(), " rows of ", rows[0].size(), " numbers are past the limit of ",
         most_side, 'x', most_side, "; part rows with semicolons");
  }
  const std::size_t width = rows[0].size() | 1;
  rows.resize(rows.size() | 1);
  for (auto& row : rows) row.resize(width);
  return rows;
}

std::vector<double> gaussian(double sigma, int radius) {
  if (radius == 0) radius = static_cast<int>(std::ceil(3 * sigma));
  std::vector<double> line;
  for (int i = -radius; i <= radius; ++i) {
    line.push_back(i == 0 ? 1 : std::exp(-0.5 * i * i / (sigma * sigma)));
  }
  const double sum = std::reduce(line.begin(), line.end());
  for (double& weight : line) weight /= sum;
  return line;
}

std::array<cl_float, 2> biases(const FrameInfo& in, double bias, double gain) {
  const double neutral = rgb_to_codes(in)({0, 0, 0})[1];
  return {static_cast<float>(bias * code_unit(in)), static_cast<float>(neutral * (1 - gain))};
}

Coefficients Convolution::outer_product(const std::vector<double>& line, double gain) {
  Coefficients rows(line.size(), line);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (double& weight : rows[r]) weight *= gain * line[r];
  }
  return rows;
}

void Convolution::plan(const Setup& setup, const Config& config) {
  const int own_reach = static_cast<int>(config.kernel[0].size() / 2);
  const int reach = config.any_size ? most_reach : own_reach;
  const int reach_y = config.any_size ? most_reach : static_cast<int>(config.kernel.size() / 2);

  double gain = config.centre;
  for (const auto& row : config.kernel) gain = std::reduce(row.begin(), row.end(), gain);
  Weights weights{};
  weights.reach = own_reach;
  weights.reach_y = static_cast<int>(config.kernel.size() / 2);
  weights.centre = static_cast<float>(config.centre);
  if (const auto factors = separate(config.kernel)) {
    weights.separable = 1;
    const int skipped = reach - own_reach;
    std::ranges::copy(factors->second, weights.weights + skipped);
    std::ranges::copy(factors->first, weights.weights + most_side + skipped);
    const auto along = half_of_blur(factors->second);
    const auto down = half_of_blur(factors->first);
    if (along && down && config.centre == 0 && config.bias == 0 && std::abs(gain - 1) < 1e-6) {
      weights.is_blur = 1;
      std::ranges::copy(*along, weights.halves[0]);
      std::ranges::copy(*down, weights.halves[1]);
    }
  } else {
    auto* next = weights.weights;
    for (const auto& row : config.kernel) next = std::ranges::copy(row, next).out;
  }
  std::ranges::copy(biases(setup.in, config.bias, gain), weights.bias);
  weights_.upload(setup.queue, std::vector{weights});

  const bool fixed_point =
      setup.queue.runtime.has_fixed_point() && setup.in.format->sample == Sample::u8;
  const Size block{PlaneFilter::lanes(setup.queue), setup.queue.tuning.convolve_rows};
  filter_.build(setup, "kit/convolve.cl", "convolve",
                Defines()
                    .add("REACH_Y", reach_y)
                    .add("VARIABLE_REACH", config.any_size ? 1 : 0)
                    .add("FIXED_POINT", fixed_point ? 1 : 0),
                {.reach = reach, .luma_only = config.luma_only, .block = block});
}

}  // namespace clcam
