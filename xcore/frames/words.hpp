// How the samples of a row are packed into bytes.
#pragma once

#include <array>

#include "clcam/format.hpp"

namespace clcam {

/// Where a sample's bits lie in a little-endian word. Some formats keep the low bits apart.
struct BitField {
  int at = 0;
  int bits = 0;
  int low_at = 0;
  int low_bits = 0;
};

/// The fewest samples that end on a byte. A row is one word after another.
struct Word {
  int bytes = 1;
  int samples = 1;
  std::array<BitField, 4> fields{};
  bool is_bit_stream = false;  ///< If so, a row may end within a word.
};

Word word_of(const Format& format);

/// The fewest pixels that end on a word in every plane.
int pixels_per_group(const Format& format);

}  // namespace clcam
