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
  /// What an element does with a parameter. It sets most of these itself, from its pads and
  /// buffers, and a user of the library sets them like any other.
  enum class Role {
    none,
    inputs,        ///< The numbers of all inputs, also of those that have no frame now.
    regions,       ///< A row "x y width height input" for each region of interest,
    region_types,  ///< if it is of one of the types that the user lists here.
    overlays,      ///< A row "x y width height" for each input after the first.
    part,          ///< Which of the outputs for these inputs is to be made: see Snapshot::parts.
    field_order,   ///< Of the frame that the output shows: top first, bottom first or progressive.
    refusal,       ///< A flag that is set while a property has a value that was refused.
    sources,       ///< A result: the input that each part of the data came from, or -1.
  };

  std::string name;
  std::string description;
  Kind kind = Kind::real;
  Value initial = 0.0;
  double minimum = 0;
  double maximum = 0;
  std::vector<std::string> choices{};
  bool library_only = false;  ///< An element has no property for it.
  /// Each input has a value of its own. That of input 2 is named like "weight[2]".
  bool is_per_input = false;
  bool takes_numbers = false;   ///< It is text that may also be given as NumberRows.
  bool is_list = false;         ///< It is a result of many numbers, which only Results can give.
  bool is_balance = false;      ///< It is one of a display's knobs, such as brightness or hue.
  bool is_orientation = false;  ///< Its choices are the eight of Orientation, and then "auto".
  Role role = Role::none;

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
