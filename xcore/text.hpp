// Reading values as people type them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clcam {

inline constexpr std::string_view blanks = " \t\r\n\v\f";

std::string_view trimmed(std::string_view text);
std::string_view without_bom(std::string_view text);
/// ASCII letters in lower case, whatever the locale.
std::string lower_case(std::string_view text);
/// The non-blank pieces between any of the separators, trimmed.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string joined(const std::vector<std::string>& names);

/// One finite number, decimal with a point or hexadecimal after "0x", or nothing.
std::optional<double> to_number(std::string_view text);

/// Rows of numbers, which blanks and commas part. A semicolon or a closing bracket ends a row, and
/// so does a line end unless each row has brackets. NumPy's and OpenCV's printouts read as they
/// are.
std::vector<std::vector<double>> parse_rows(std::string_view text);
/// Rows as one list, which must be empty or have one of the `lengths`.
std::vector<double> as_list(const std::vector<std::vector<double>>& rows,
                            std::initializer_list<std::size_t> lengths);

/// An environment variable's value, or "".
std::string environment(const char* variable);

/// A regular file's contents. Throws if it cannot be read or has more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit);

}  // namespace clcam
