#include "frames/words.hpp"

#include <numeric>

namespace clcam {
namespace {

/// Samples that follow each other from the lowest bit up.
Word in_order(int bytes, std::initializer_list<int> widths, bool is_bit_stream = false) {
  Word word{.bytes = bytes, .samples = 0, .is_bit_stream = is_bit_stream};
  int at = 0;
  for (const int bits : widths) {
    word.fields.at(word.samples++) = {at, bits};
    at += bits;
  }
  return word;
}

/// The samples' high bytes, and then their low bits.
Word mipi(int samples, int low_bits) {
  Word word{.bytes = samples * (8 + low_bits) / 8, .samples = samples};
  for (int i = 0; i < samples; ++i)
    word.fields.at(i) = {8 * i, 8, 8 * samples + i * low_bits, low_bits};
  return word;
}

}  // namespace

Word word_of(const Format& format) {
  switch (format.sample) {
    case Sample::u16_big_endian:
      return {2, 1, {{{0, format.depth - 8, 8, 8}}}};
    case Sample::le24:
      return in_order(3, {12, 12}, true);
    case Sample::le40:
      return in_order(5, {10, 10, 10, 10}, true);
    case Sample::le32:
      return in_order(4, {10, 10, 10});
    case Sample::u10_10_10_2:
      return in_order(4, {10, 10, 10, 2});
    case Sample::u5_6_5:
      return in_order(2, {5, 6, 5});
    case Sample::mipi10:
      return mipi(4, 2);
    case Sample::mipi12:
      return mipi(2, 4);
    case Sample::mipi14:
      return mipi(4, 6);
    case Sample::gige12:
      return {3, 2, {{{0, 8, 8, 4}, {16, 8, 12, 4}}}};
    default:
      return {format.sample_bits() / 8, 1, {{{format.shift, format.depth}}}};
  }
}

int pixels_per_group(const Format& format) {
  const int samples = word_of(format).samples;
  return std::lcm(1 << format.chroma_shift_x,
                  samples / std::gcd(samples, format.component[0].step));
}

}  // namespace clcam
