#include "operations/lut/cube.hpp"

#include <cmath>
#include <optional>
#include <span>

#include "clcam/error.hpp"
#include "text.hpp"

namespace clcam {
namespace {

using Words = std::span<const std::string_view>;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(Errc::invalid_argument, parts...);
}

std::array<double, 3> numbers(Words words, std::size_t count) {
  if (words.size() != count) refuse("expected ", count, " numbers, found ", words.size());
  std::array<double, 3> result{};
  for (std::size_t i = 0; i < count; ++i) {
    const auto number = to_number(words[i]);
    if (!number || !std::isfinite(static_cast<float>(*number))) {
      refuse('"', words[i].substr(0, 40), "\" is not a finite number with a decimal point");
    }
    result.at(i) = *number;
  }
  return result;
}

class Parser {
 public:
  void read_line(std::string_view line) {
    const auto words = split(line.substr(0, line.find('#')), " \t");
    if (words.empty()) return;
    if (std::isalpha(words[0][0], std::locale::classic())) {
      read_keyword(words[0], Words(words).subspan(1));
      return;
    }
    if (expected() == 0) refuse("data comes before LUT_1D_SIZE or LUT_3D_SIZE");
    if (result_.entries.size() == expected())
      refuse("there are more than ", expected(), " entries");
    const auto [r, g, b] = numbers(words, 3);
    result_.entries.push_back(
        {static_cast<float>(r), static_cast<float>(g), static_cast<float>(b)});
  }

  Cube finish() {
    if (expected() == 0) refuse("there is no LUT_1D_SIZE or LUT_3D_SIZE");
    if (result_.entries.size() < expected()) {
      refuse("the file ends after ", result_.entries.size(), " of ", expected(), " entries");
    }
    // The domain is that of whichever table comes first.
    Cube::Table& first = result_.curves.size > 0 ? result_.curves : result_.cube;
    first.low = domain_low_.value_or(first.low);
    first.high = domain_high_.value_or(first.high);
    check_domain(first.low, first.high);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t expected() const {
    const std::size_t side = result_.cube.size;
    return result_.curves.size + side * side * side;
  }

  static void check_domain(const std::array<double, 3>& low, const std::array<double, 3>& high) {
    for (int c = 0; c < 3; ++c) {
      if (!(high.at(c) - low.at(c) > 1e-20))
        refuse("the domain's maximum is not above its minimum");
    }
  }

  void read_size(Cube::Table& table, Words values, int limit) const {
    const double size = numbers(values, 1)[0];
    if (table.size != 0 || !result_.entries.empty()) refuse("the size comes twice or after data");
    if (size < 2 || size > limit || size != std::floor(size)) {
      refuse("the size is ", size, ", but must be a whole number from 2 to ", limit);
    }
    table.size = static_cast<int>(size);
  }

  static void read_range(Cube::Table& table, Words values) {
    const auto range = numbers(values, 2);
    table.low.fill(range[0]);
    table.high.fill(range[1]);
    check_domain(table.low, table.high);
  }

  void read_keyword(std::string_view word, Words values) {
    const std::string keyword = lower_case(word);
    if (keyword == "lut_1d_size") {
      read_size(result_.curves, values, 65536);
    } else if (keyword == "lut_3d_size") {
      read_size(result_.cube, values, 256);
    } else if (keyword == "lut_1d_input_range") {
      read_range(result_.curves, values);
    } else if (keyword == "lut_3d_input_range") {
      read_range(result_.cube, values);
    } else if (keyword == "domain_min" || keyword == "domain_max") {
      (keyword == "domain_min" ? domain_low_ : domain_high_) = numbers(values, 3);
      if (domain_low_ && domain_high_) check_domain(*domain_low_, *domain_high_);
    } else if (keyword == "lut_in_video_range") {
      result_.video_range_in = true;
    } else if (keyword == "lut_out_video_range") {
      result_.video_range_out = true;
    } else if (!keyword.starts_with("title")) {
      refuse('"', word.substr(0, 40), "\" is neither a keyword nor a finite number");
    }
  }

  Cube result_;
  std::optional<std::array<double, 3>> domain_low_;
  std::optional<std::array<double, 3>> domain_high_;
};

}  // namespace

Cube parse_cube(std::string_view contents) {
  Parser parser;
  std::size_t line = 0;
  try {
    contents = without_bom(contents);
    do {
      ++line;
      const auto end = std::min(contents.find_first_of("\r\n"), contents.size());
      if (contents.substr(0, end).find('\0') != std::string_view::npos) {
        refuse("there are NUL bytes; save the file as UTF-8");
      }
      parser.read_line(contents.substr(0, end));
      contents.remove_prefix(end);
      contents.remove_prefix(
          contents.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, contents.size()));
    } while (!contents.empty());
    return parser.finish();
  } catch (const Error& error) {
    fail(error.cause(), "line ", line, ": ", error.what());
  }
}

}  // namespace clcam
