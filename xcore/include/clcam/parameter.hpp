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

/// Text parameters hold a string and all others a number: 0 or 1 for a flag, an index for a choice.
using Value = std::variant<double, std::string>;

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

  /// For the library's own use. A setting has `parse`, and a read-only result has `read`.
  using Assignment = std::function<void(Operation&)>;
  std::function<Assignment(const Value&)> parse{};
  std::function<double(const Operation&)> read{};

  [[nodiscard]] bool read_only() const { return !parse; }
  /// The value as this parameter holds it. Any kind may be given as text, such as "1.5", "true",
  /// "0xff000000" or a choice's name. Throws if it is malformed or out of range.
  [[nodiscard]] Value checked(const Value& given) const;
};

}  // namespace clcam
