#include "kit/fixed_row.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "arithmetic.hpp"

namespace clcam {
namespace {

constexpr int window_shorts = 8;

/// Each output's negated weights, two to a word. Rounding their running sum keeps the total exact.
std::vector<cl_int> paired_weights(const FilterTaps& filter, int outputs, int pairs, int point) {
  std::vector<cl_int> words(static_cast<std::size_t>(outputs) * pairs);
  for (int i = 0; i < outputs; ++i) {
    double sum = 0.5;
    for (int t = 0; t < filter.taps; ++t) {
      const double before = std::floor(sum);
      sum -= std::ldexp(filter.weights[i * filter.taps + t], point);
      words[i * pairs + t / 2] |= (static_cast<int>(std::floor(sum) - before) & 0xffff)
                                  << (t % 2 * 16);
    }
  }
  return words;
}

/// The indices of the four bytes of two shorts.
cl_int bytes_of(int first, int second) {
  return (0x0100 + 0x0202 * first) | (0x0100 + 0x0202 * second) << 16;
}

}  // namespace

std::optional<FixedRow> append_fixed_row(std::vector<cl_int>& words, const FilterTaps& filter,
                                         RowShape shape, int lanes, int weight_point) {
  const int step = shape.step;
  const int block = 4 * lanes;
  const auto [least, most] = std::ranges::minmax(std::span(filter.first).first(shape.outputs));
  FixedRow row{};
  row.samples = std::max((most + filter.taps - least) * step, 2 * block);
  row.first_sample = std::min(least * step, shape.inputs * step - row.samples);
  row.outputs = shape.outputs * step;
  row.pairs = divide_up(filter.taps, 2);
  if (row.first_sample < 0 || row.outputs < block || filter.taps > MOST_FIXED_TAPS)
    return std::nullopt;

  const int vectors = 4 * divide_up(row.outputs, block);
  row.starts = static_cast<int>(words.size());
  row.vectors = round_up(row.starts + vectors * lanes / 4, lanes);
  words.resize(row.vectors + vectors * (1 + row.pairs) * lanes);
  const auto weights = paired_weights(filter, shape.outputs, row.pairs, weight_point);
  for (int quad = 0; quad < vectors * lanes / 4; ++quad) {
    // Narrowing a block's four vectors to bytes puts their first quads first, and so on.
    const int vector = quad / (lanes / 4);
    const int lane = quad % (lanes / 4) * 4;
    const int output = std::min(vector / 4 * block, row.outputs - block) + 4 * (lane + vector % 4);
    std::array<int, 4> firsts{};
    for (int i = 0; i < 4; ++i)
      firsts.at(i) = filter.first[(output + i) / step] * step + (output + i) % step;
    const auto [start, last] = std::ranges::minmax(firsts);
    row.windows = std::max(row.windows, (last + step - start) / window_shorts + 1);
    if (row.windows > 2) return std::nullopt;
    words[row.starts + quad] = start - row.first_sample;
    for (int i = 0; i < 4; ++i) {
      const int at = row.vectors + vector * (1 + row.pairs) * lanes + lane + i;
      words[at] = bytes_of(firsts.at(i) - start, firsts.at(i) - start + step);
      for (int pair = 0; pair < row.pairs; ++pair)
        words[at + (1 + pair) * lanes] = weights[(output + i) / step * row.pairs + pair];
    }
  }
  return row;
}

}  // namespace clcam
