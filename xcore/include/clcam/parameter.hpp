// A handler's parameters, declared once for every interface.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "clcam/error.hpp"

namespace clcam {

class Operation;
struct Params;
struct ResultValue;

/// Text parameters hold a string and all others a number: 0 or 1 for a flag, an index for a choice.
using Value = std::variant<double, std::string>;

/// A list or a matrix. A parameter that reads numbers from its text also takes them as they are.
using NumberRows = std::vector<std::vector<double>>;
using ValueOrNumbers = std::variant<double, std::string, NumberRows>;

struct CLCAM_EXPORT Parameter {
  enum class Kind { flag, integer, real, color, choice, text };

  std::string name;
  std::string description;
  Kind kind = Kind::real;
  Value initial = 0.0;
  double minimum = 0;
  double maximum = 0;
  std::vector<std::string> choices{};
  bool library_only = false;  ///< It concerns formats that GStreamer does not have.
  /// Each input has a value of its own. That of input 2 is named like "weight[2]".
  bool is_per_input = false;
  bool takes_numbers = false;   ///< It is text that may also be given as NumberRows.
  bool is_list = false;         ///< It is a result of many numbers, which only Results can give.
  bool is_balance = false;      ///< It is one of a display's knobs, such as brightness or hue.
  bool is_orientation = false;  ///< Its choices are the eight of Orientation, and then "auto".

  /// For the library's own use. A setting has `parse`, and a read-only result has `read`.
  using Assignment = std::function<void(Params&, int input)>;
  std::function<Assignment(const ValueOrNumbers&)> parse{};
  std::function<void(const Operation&, ResultValue&)> read{};

  [[nodiscard]] bool read_only() const { return !parse; }
  /// The value as this parameter holds it. Any kind may be given as text, such as "1.5", "true",
  /// "0xff000000" or a choice's name. Throws if it is malformed or out of range.
  [[nodiscard]] Value checked(const Value& given) const;
};

}  // namespace clcam
