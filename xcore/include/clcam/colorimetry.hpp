// What a frame's codes mean. The numbers are those of GStreamer's colorimetry strings.
#pragma once

#include <string>
#include <string_view>

#include "clcam/error.hpp"

namespace clcam {

enum class Range { unknown, full, limited };

enum class Matrix { unknown, rgb, fcc, bt709, bt601, smpte240m, bt2020 };

enum class Transfer {
  unknown,
  linear,
  gamma18,
  gamma20,
  gamma22,
  bt709,
  smpte240m,
  srgb,
  gamma28,
  log100,
  log316,
  bt2020_12,
  adobe_rgb,
  bt2020_10,
  pq,
  hlg,
  bt601
};

enum class Primaries {
  unknown,
  bt709,
  bt470m,
  bt470bg,
  smpte170m,
  smpte240m,
  film,
  bt2020,
  adobe_rgb,
  xyz,
  dci_p3,
  display_p3,
  ebu3213
};

/// Where a chroma sample sits among the luma samples that it covers.
enum class ChromaSite { unknown, center, left, top_left, top };

struct CLCAM_EXPORT Colorimetry {
  Range range = Range::unknown;
  Matrix matrix = Matrix::unknown;
  Transfer transfer = Transfer::unknown;
  Primaries primaries = Primaries::unknown;

  /// Reads bt601, bt709, bt2020, bt2020-10, bt2100-pq, bt2100-hlg, smpte240m, sRGB, or
  /// "range:matrix:transfer:primaries" in numbers. Empty text leaves all unknown.
  static Colorimetry parse(std::string_view written);
  /// The numeric form.
  [[nodiscard]] std::string to_string() const;

  /// This, with its unknown parts taken from `fallback`.
  [[nodiscard]] Colorimetry or_else(const Colorimetry& fallback) const;
  /// Whether both encode light alike. BT.601, BT.709, sRGB and unknown count as equal.
  [[nodiscard]] bool same_light(const Colorimetry& other) const;
  [[nodiscard]] bool is_hdr() const {
    return transfer == Transfer::pq || transfer == Transfer::hlg;
  }

  bool operator==(const Colorimetry&) const = default;
};

}  // namespace clcam
