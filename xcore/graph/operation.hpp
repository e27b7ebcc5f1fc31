// What a handler's author writes. Handler adds locking, fields, cropping and statistics.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "clcam/handler.hpp"
#include "graph/batch.hpp"

namespace clcam {

/// The frames that an operation is to work on. Nothing about their colour is left unknown, their
/// formats are unpacked(), and for interlaced video they are one field, unless the operation
/// joins_fields().
struct Setup {
  const std::shared_ptr<Device>& device;
  FrameInfo in;
  FrameInfo out;

  [[nodiscard]] Runtime& runtime() const { return device->runtime(); }
};

/// Whether a frame is worked on as two fields. With fewer than three rows, the bottom field of
/// 4:2:0 has no chroma.
inline bool has_two_fields(const FrameInfo& info) { return info.interlaced && info.height >= 3; }

class Operation {
 public:
  virtual ~Operation() = default;
  virtual void copy_params(const Operation& from) = 0;

  /// Whether it takes an interlaced frame whole, and keeps its fields apart by itself.
  [[nodiscard]] virtual bool joins_fields() const { return false; }

  /// Whether it dithers, so that packing its output into fewer bits should too.
  [[nodiscard]] virtual bool dithers() const { return false; }

  // These three depend on the parameters alone.

  /// The input as the parameters say it really is.
  [[nodiscard]] virtual FrameInfo interpret(const FrameInfo& in) const { return in; }
  [[nodiscard]] virtual FrameInfo propose(const FrameInfo& in) const { return in; }
  /// Whether it changes nothing, given that the output is described like the input.
  [[nodiscard]] virtual bool is_idle(const FrameInfo& /*in*/) const { return false; }

  /// Validates, builds kernels and sizes buffers. It runs again after every change of a parameter,
  /// and Kernel and DeviceBuffer make that free where nothing differs.
  virtual void plan(const Setup& setup) = 0;
  /// Only launches kernels. It never writes to `in`.
  virtual void enqueue(Batch& batch, const Frame& in, const Frame& out) = 0;
  virtual void reset() {}
  [[nodiscard]] virtual std::optional<Rect> map_region(const Rect& region) const { return region; }
  [[nodiscard]] virtual std::optional<Point> to_output(Point input) const { return input; }
  [[nodiscard]] virtual std::optional<Point> to_input(Point output) const { return output; }

  std::vector<std::string> warnings;
  /// Set before plan(): the output is filtered and rounded once more as it is packed, so it has no
  /// accuracy to spare.
  bool is_rounded_again = false;

 protected:
  /// Warns when `holds` becomes true, and not again for each plan() in which it stays so.
  void warn_once(bool holds, const std::string& message) {
    if (!holds) {
      standing_warnings_.erase(message);
    } else if (standing_warnings_.insert(message).second) {
      warnings.push_back(message);
    }
  }

 private:
  std::set<std::string> standing_warnings_;
};

template <class P>
class OperationWith : public Operation {
 public:
  using Params = P;
  void copy_params(const Operation& from) final {
    params = static_cast<const OperationWith&>(from).params;
  }
  Params params;
};

/// Builds a HandlerType. Each parameter names a member of Op::Params, whose initialiser is its
/// default.
template <class Op>
class Describe {
  using Params = typename Op::Params;
  using Kind = Parameter::Kind;

 public:
  Describe(std::string name, std::string description, Abilities abilities = {})
      : type_{std::move(name),
              std::move(description),
              abilities,
              {},
              []() -> std::unique_ptr<Operation> { return std::make_unique<Op>(); }} {}

  /// An integer or a real number, as the member is.
  template <class T>
  Describe& number(const char* name, T Params::*member, double minimum, double maximum,
                   const char* description) {
    const Kind kind = std::is_integral_v<T> ? Kind::integer : Kind::real;
    return add({name, description, kind, 0.0, minimum, maximum}, member);
  }

  Describe& flag(const char* name, bool Params::*member, const char* description) {
    return add({name, description, Kind::flag, 0.0, 0, 1}, member);
  }

  Describe& color(const char* name, std::uint32_t Params::*member, const char* description) {
    return add({name, description, Kind::color, 0.0, 0, 0xffffffff}, member);
  }

  /// `choices` are in the order of the enumeration.
  template <class Enum>
  Describe& choice(const char* name, Enum Params::*member, const std::vector<std::string>& choices,
                   const char* description) {
    const auto last = static_cast<double>(choices.size() - 1);
    return add({name, description, Kind::choice, 0.0, 0, last, choices}, member);
  }

  /// Empty by default. `parse` turns the text into the member's value, or throws.
  template <class T, class Parse>
  Describe& text(const char* name, T Params::*member, Parse parse, const char* description) {
    type_.parameters.push_back({name, description, Kind::text, std::string()});
    type_.parameters.back().parse = [=](const Value& value) {
      return assignment<T>(member, parse(std::get<std::string>(value)));
    };
    return *this;
  }

  /// A read-only number. `read` takes the operation that processed the last frame.
  template <class Read>
  Describe& result(const char* name, Read read, const char* description) {
    constexpr double most = std::numeric_limits<double>::max();
    type_.parameters.push_back({name, description, Kind::real, 0.0, -most, most});
    type_.parameters.back().read = [=](const Operation& op) {
      return std::invoke(read, static_cast<const Op&>(op));
    };
    return *this;
  }

  /// Marks the last parameter.
  Describe& library_only() {
    type_.parameters.back().library_only = true;
    return *this;
  }

  operator HandlerType() const { return type_; }  // NOLINT(google-explicit-constructor)

 private:
  template <class T>
  static Parameter::Assignment assignment(T Params::*member, T value) {
    return [member, value = std::move(value)](Operation& op) {
      static_cast<Op&>(op).params.*member = value;
    };
  }

  template <class T>
  Describe& add(Parameter parameter, T Params::*member) {
    using Number = std::conditional_t<std::is_enum_v<T>, int, T>;
    static const Params defaults;
    parameter.initial = static_cast<double>(static_cast<Number>(defaults.*member));
    parameter.parse = [member](const Value& value) {
      return assignment(member, static_cast<T>(static_cast<Number>(std::get<double>(value))));
    };
    type_.parameters.push_back(std::move(parameter));
    return *this;
  }

  HandlerType type_;
};

}  // namespace clcam
