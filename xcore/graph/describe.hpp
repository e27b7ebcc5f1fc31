// Declares an operation and its parameters, once for every interface.
#pragma once

#include <limits>
#include <type_traits>

#include "graph/operation.hpp"
#include "text.hpp"

namespace clcam {

/// Builds a HandlerType. Each parameter names a member of the operation's Params, whose
/// initialiser is its default. A member that is a PerInput gives each input a value of its own.
template <class Op>
class Describe {
  using P = typename Op::OwnParams;
  using Kind = Parameter::Kind;

 public:
  Describe(std::string name, std::string description, Abilities abilities = {})
      : type_{std::move(name), std::move(description), abilities, {}} {
    type_.create = []() -> std::unique_ptr<Operation> { return std::make_unique<Op>(); };
    defaults_->copy = [](const Params& params) -> std::shared_ptr<Params> {
      return std::make_shared<P>(static_cast<const P&>(params));
    };
    type_.defaults = defaults_;
  }

  /// An integer or a real number, as the member is.
  template <class T>
  Describe& number(const char* name, T P::*member, double minimum, double maximum,
                   const char* description) {
    const bool is_whole = std::is_integral_v<decltype(initial_of(std::declval<T>()))>;
    return add({name, description, is_whole ? Kind::integer : Kind::real, 0.0, minimum, maximum},
               member);
  }

  template <class T>
  Describe& flag(const char* name, T P::*member, const char* description) {
    return add({name, description, Kind::flag, 0.0, 0, 1}, member);
  }

  template <class T>
  Describe& color(const char* name, T P::*member, const char* description) {
    return add({name, description, Kind::color, 0.0, 0, 0xffffffff}, member);
  }

  /// `choices` are in the order of the enumeration.
  template <class T>
  Describe& choice(const char* name, T P::*member, const std::vector<std::string>& choices,
                   const char* description) {
    const auto last = static_cast<double>(choices.size() - 1);
    return add({name, description, Kind::choice, 0.0, 0, last, choices}, member);
  }

  /// Empty by default. `parse` turns the text into the member's value, or throws.
  template <class T, class Parse>
  Describe& text(const char* name, T P::*member, Parse parse, const char* description) {
    return add_parsed({name, description, Kind::text, std::string()}, member,
                      [parse](const auto& value) { return parse(std::get<std::string>(value)); });
  }

  /// Rows of numbers, as text or as they are. `convert` turns them into the member's value, or
  /// throws. `read` may take the place of parse_rows(), to refuse more.
  template <class T, class Convert>
  Describe& numbers(const char* name, T P::*member, Convert convert, const char* description,
                    NumberRows (*read)(std::string_view) = parse_rows) {
    Parameter parameter{name, description, Kind::text, std::string()};
    parameter.takes_numbers = true;
    return add_parsed(parameter, member, [convert, read](const auto& value) {
      const auto* written = std::get_if<std::string>(&value);
      return convert(written != nullptr ? read(*written) : std::get<NumberRows>(value));
    });
  }

  /// A read-only parameter. `read` asks the operation, just after a frame is enqueued, for a
  /// number or a ResultValue.
  template <class Read>
  Describe& result(const char* name, Read read, const char* description) {
    constexpr double most = std::numeric_limits<double>::max();
    type_.parameters.push_back({name, description, Kind::real, 0.0, -most, most});
    type_.parameters.back().read = [read](const Operation& operation, ResultValue& value) {
      auto answer = std::invoke(read, static_cast<const Op&>(operation));
      if constexpr (std::is_same_v<decltype(answer), ResultValue>) {
        value = std::move(answer);
      } else {
        value.known = {answer};
      }
    };
    return *this;
  }

  /// The same for a result of many numbers.
  template <class Read>
  Describe& results(const char* name, Read read, const char* description) {
    return result(name, read, description).marked(&Parameter::is_list);
  }

  /// Sets a flag of the last parameter, such as &Parameter::library_only.
  Describe& marked(bool Parameter::*flag) {
    type_.parameters.back().*flag = true;
    return *this;
  }

  /// Gives the last parameter a role. One that the element sets itself has no property.
  Describe& in_role(Parameter::Role role) {
    type_.parameters.back().role = role;
    type_.parameters.back().library_only =
        role != Parameter::Role::region_types && role != Parameter::Role::sources;
    return *this;
  }

  operator HandlerType() const { return type_; }  // NOLINT(google-explicit-constructor)

 private:
  template <class T>
  static T initial_of(const T& member) {
    return member;
  }
  template <class T>
  static T initial_of(const PerInput<T>& member) {
    return member.initial;
  }
  template <class T>
  static T initial_of(const IfSet<T>& /*member*/) {
    return T{};
  }
  template <class T>
  static T& place_of(T& member, int /*input*/) {
    return member;
  }
  template <class T>
  static T& place_of(PerInput<T>& member, int input) {
    return member.given[input];
  }

  template <class T, class Parse>
  Describe& add_parsed(Parameter parameter, T P::*member, Parse parse) {
    parameter.is_per_input = requires(T values) { values.given; };
    parameter.parse = [member, parse](const ValueOrNumbers& value) -> Parameter::Assignment {
      return [member, parsed = parse(value)](Params& params, int input) {
        place_of(static_cast<P&>(params).*member, input) = parsed;
      };
    };
    type_.parameters.push_back(std::move(parameter));
    return *this;
  }

  template <class T>
  Describe& add(Parameter parameter, T P::*member) {
    using Own = decltype(initial_of(std::declval<T>()));
    using Number = std::conditional_t<std::is_enum_v<Own>, int, Own>;
    parameter.initial = static_cast<double>(static_cast<Number>(initial_of((*defaults_).*member)));
    return add_parsed(std::move(parameter), member, [](const ValueOrNumbers& value) {
      return static_cast<Own>(static_cast<Number>(std::get<double>(value)));
    });
  }

  HandlerType type_;
  std::shared_ptr<P> defaults_ = std::make_shared<P>();
};

}  // namespace clcam
