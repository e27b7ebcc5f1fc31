#include "text.hpp"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <tuple>
#include <utility>

#include "clcam/error.hpp"

namespace clcam {
namespace {

/// "0,5 0,25" is two numbers in half the world and four in the other.
bool has_decimal_commas(std::string_view row) {
  const auto words = split(row, blanks);
  return words.size() > 1 && std::ranges::any_of(words, [](std::string_view word) {
           return std::ranges::count(word, ',') == 1 && split(word, ",[]()").size() == 2 &&
                  word.find('.') == std::string_view::npos;
         });
}

/// What Python prints as "array([...], dtype=float32)", without the call.
std::string_view without_array_call(std::string_view text) {
  const auto first = text.find('[');
  const auto last = text.rfind(']');
  if (last == std::string_view::npos || first > last) return text;
  return text.substr(0, first).ends_with("array(") ? text.substr(first, last - first + 1) : text;
}

/// Whether each row has brackets of its own, as in "[[1 2] [3 4]]".
bool is_nested(std::string_view text) {
  const auto opening = text.substr(0, text.find_first_not_of("[( \t\r\n"));
  return std::ranges::count(opening, '[') + std::ranges::count(opening, '(') > 1 &&
         std::ranges::count(text, '[') + std::ranges::count(text, '(') > 2;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = std::tolower(letter, std::locale::classic());
  return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of(separators), text.size());
    if (const auto piece = trimmed(text.substr(0, end)); !piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string joined(const std::vector<std::string>& names) {
  std::string result;
  for (const auto& name : names) result += (result.empty() ? "" : ", ") + name;
  return result;
}

std::optional<double> to_number(std::string_view text) {
  // Android's C++ library has no from_chars() for floating point.
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string word(trimmed(text));
  char* stop = nullptr;
  const double value = strtod_l(word.c_str(), &stop, plain);
  if (word.empty() || stop != word.c_str() + word.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::vector<std::vector<double>> parse_rows(std::string_view text) {
  std::vector<std::vector<double>> rows;
  text = without_array_call(without_bom(text));
  for (auto line : split(text, is_nested(text) ? ";])" : ";])\r\n")) {
    const auto words = split(line, " \t\r\n,[(");
    if (words.empty()) continue;
    line.remove_prefix(words[0].data() - line.data());
    auto& row = rows.emplace_back();
    if (has_decimal_commas(line)) {
      fail(Errc::invalid_argument, "row ", rows.size(), ": \"", line,
           "\" is ambiguous; write decimals with a point and part all numbers alike");
    }
    for (const auto word : words) {
      const auto number = to_number(word);
      if (!number || !std::isfinite(static_cast<float>(*number))) {
        fail(Errc::invalid_argument, "row ", rows.size(), ": \"", word,
             "\" is not a finite number");
      }
      row.push_back(*number);
    }
  }
  return rows;
}

std::vector<double> as_list(const std::vector<std::vector<double>>& rows,
                            std::initializer_list<std::size_t> lengths) {
  std::vector<double> list;
  for (const auto& row : rows) list.insert(list.end(), row.begin(), row.end());
  if (list.empty() || std::ranges::count(lengths, list.size()) > 0) return list;
  std::string expected;
  for (const auto length : lengths) expected += clcam::text(expected.empty() ? "" : " or ", length);
  fail(Errc::invalid_argument, "expected ", expected, " numbers, got ", list.size());
}

std::string environment(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

std::string read_file(const std::string& path, std::size_t limit) {
  std::error_code error;
  // This refuses folders, pipes and devices.
  std::ignore = std::filesystem::file_size(path, error);
  if (error) fail(Errc::io, "cannot read ", path, ": ", error.message());
  // The size is that of what was opened, which a rename may have put there just now.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::streamoff size = std::max<std::streamoff>(file.tellg(), 0);
  if (std::cmp_greater(size, limit))
    fail(Errc::limit, path, " has ", size, " bytes; the limit is ", limit);
  std::string contents(size, '\0');
  if (!file.seekg(0).read(contents.data(), size)) {
    fail(Errc::io, "cannot read ", path, ": ", std::generic_category().message(errno));
  }
  return contents;
}

}  // namespace clcam
