#include "clcam/colorimetry.hpp"

#include <map>

#include "text.hpp"

namespace clcam {
namespace {

Transfer family(Transfer transfer) {
  using enum Transfer;
  for (const auto like_bt709 :
       {unknown, gamma22, gamma28, smpte240m, srgb, bt2020_10, bt2020_12, bt601}) {
    if (transfer == like_bt709) return bt709;
  }
  return transfer;
}

Primaries family(Primaries primaries) {
  using enum Primaries;
  for (const auto like_bt709 : {unknown, bt470m, bt470bg, smpte170m, smpte240m, ebu3213}) {
    if (primaries == like_bt709) return bt709;
  }
  return primaries;
}

template <class Part>
Part known_or(Part part, Part fallback) {
  return part == Part::unknown ? fallback : part;
}

template <class Part>
bool read_part(std::string_view written, Part last, Part& part) {
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    part = static_cast<Part>(number);
    if (written == std::to_string(number)) return true;
  }
  return false;
}

}  // namespace

Colorimetry Colorimetry::parse(std::string_view written) {
  using enum Range;
  static const std::map<std::string, Colorimetry> named = {
      {"", {}},
      {"bt601", {limited, Matrix::bt601, Transfer::bt601, Primaries::smpte170m}},
      {"bt709", {limited, Matrix::bt709, Transfer::bt709, Primaries::bt709}},
      {"smpte240m", {limited, Matrix::smpte240m, Transfer::smpte240m, Primaries::smpte240m}},
      {"srgb", {full, Matrix::rgb, Transfer::srgb, Primaries::bt709}},
      {"bt2020", {limited, Matrix::bt2020, Transfer::bt2020_12, Primaries::bt2020}},
      {"bt2020-10", {limited, Matrix::bt2020, Transfer::bt2020_10, Primaries::bt2020}},
      {"bt2100-pq", {limited, Matrix::bt2020, Transfer::pq, Primaries::bt2020}},
      {"bt2100-hlg", {limited, Matrix::bt2020, Transfer::hlg, Primaries::bt2020}}};
  if (const auto found = named.find(lower_case(trimmed(written))); found != named.end()) {
    return found->second;
  }
  const auto parts = split(written, ":");
  Colorimetry result;
  if (parts.size() != 4 || !read_part(parts[0], limited, result.range) ||
      !read_part(parts[1], Matrix::bt2020, result.matrix) ||
      !read_part(parts[2], Transfer::bt601, result.transfer) ||
      !read_part(parts[3], Primaries::ebu3213, result.primaries)) {
    fail(Errc::invalid_argument, '"', written,
         "\" is not a colorimetry; write a name such as bt709, or four numbers such as 1:4:0:0");
  }
  return result;
}

std::string Colorimetry::to_string() const {
  return text(static_cast<int>(range), ':', static_cast<int>(matrix), ':',
              static_cast<int>(transfer), ':', static_cast<int>(primaries));
}

Colorimetry Colorimetry::or_else(const Colorimetry& fallback) const {
  return {known_or(range, fallback.range), known_or(matrix, fallback.matrix),
          known_or(transfer, fallback.transfer), known_or(primaries, fallback.primaries)};
}

bool Colorimetry::same_light(const Colorimetry& other) const {
  return family(transfer) == family(other.transfer) && family(primaries) == family(other.primaries);
}

}  // namespace clcam
