#include "clcam/snapshot.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "graph/params.hpp"
#include "text.hpp"

namespace clcam {
namespace {

constexpr int most_input_number = 65535;

/// A parameter, and for one that each input has, which input's.
struct Address {
  const Parameter& parameter;
  int input = 0;

  [[nodiscard]] std::string name() const {
    return parameter.is_per_input ? text(parameter.name, '[', input, ']') : parameter.name;
  }
};

Address address_of(const HandlerType& type, std::string_view name) {
  name = trimmed(name);
  const std::size_t bracket = name.ends_with(']') ? name.find('[') : std::string_view::npos;
  const Parameter& parameter = type.parameter(name.substr(0, bracket));
  if (!parameter.is_per_input) {
    if (bracket == std::string_view::npos) return {parameter};
    fail(Errc::invalid_argument, parameter.name, " is the same for all inputs");
  }
  const auto input = bracket == std::string_view::npos
                         ? std::nullopt
                         : to_number(name.substr(bracket + 1, name.size() - bracket - 2));
  if (!input || *input < 0 || *input > most_input_number || *input != std::floor(*input)) {
    fail(Errc::invalid_argument, parameter.name, " needs the number of an input, as in ",
         parameter.name, "[0]");
  }
  return {parameter, static_cast<int>(*input)};
}

ValueOrNumbers widened(const Value& value) {
  return std::visit([](const auto& each) -> ValueOrNumbers { return each; }, value);
}

ValueOrNumbers checked(const Parameter& parameter, const ValueOrNumbers& value) {
  if (parameter.read_only()) fail(Errc::invalid_argument, "it is read-only");
  if (const auto* number = std::get_if<double>(&value)) return widened(parameter.checked(*number));
  if (const auto* words = std::get_if<std::string>(&value))
    return widened(parameter.checked(*words));
  if (!parameter.takes_numbers) fail(Errc::invalid_argument, "it takes no list of numbers");
  NumberRows rows = std::get<NumberRows>(value);
  std::erase_if(rows, [](const auto& row) { return row.empty(); });
  for (const auto& row : rows) {
    if (!std::ranges::all_of(row, [](double number) { return std::isfinite(number); }))
      fail(Errc::invalid_argument, "a number is not finite");
  }
  return rows;
}

std::string as_text(const NumberRows& rows) {
  std::string written;
  for (const auto& row : rows) {
    const char* separator = written.empty() ? "" : "; ";
    for (const double number : row)
      written += text(std::exchange(separator, " "), std::setprecision(15), number);
  }
  return written;
}

std::vector<InputPort> ports_of(const Snapshot& parameters, std::span<const FrameInfo> inputs) {
  std::vector<InputPort> ports;
  ports.reserve(inputs.size());
  for (const FrameInfo& in : inputs)
    ports.push_back({parameters.interpret(in).with_defaults(), {}, static_cast<int>(ports.size())});
  return ports;
}

}  // namespace

Change parse_change(const HandlerType& type, std::string_view name, const ValueOrNumbers& value) {
  const Address address = address_of(type, name);
  const Parameter& parameter = address.parameter;
  try {
    ValueOrNumbers valid = checked(parameter, value);
    Parameter::Assignment assign = parameter.parse(valid);
    return [address, valid = std::move(valid),
            assign = std::move(assign)](const SharedParams& old) -> SharedParams {
      const Parameter& parameter = address.parameter;
      const std::string key = address.name();
      const auto held = old->given.find(key);
      const bool is_same = held != old->given.end() && held->second == valid;
      // The same text may name a file that has changed.
      if (is_same && (parameter.kind != Parameter::Kind::text || parameter.takes_numbers))
        return old;
      const std::shared_ptr<Params> params = old->copy(*old);
      assign(*params, address.input);
      params->given[key] = valid;
      return params;
    };
  } catch (const Error& error) {
    fail(error.cause(), parameter.name, ": ", error.what());
  }
}

Snapshot Snapshot::with(std::string_view name, const ValueOrNumbers& value) const {
  return {*type_, parse_change(*type_, name, value)(params_)};
}

Value Snapshot::get(std::string_view name) const {
  const Address address = address_of(*type_, name);
  const auto found = params_->given.find(address.name());
  if (found == params_->given.end()) return address.parameter.initial;
  if (const auto* rows = std::get_if<NumberRows>(&found->second)) return as_text(*rows);
  if (const auto* number = std::get_if<double>(&found->second)) return *number;
  return std::get<std::string>(found->second);
}

FrameInfo Snapshot::interpret(const FrameInfo& in) const {
  in.validate();
  return params_->interpret(in);
}

FrameInfo Snapshot::propose(std::span<const FrameInfo> inputs, std::span<const int> numbers) const {
  type_->check_input_count(inputs.size());
  std::vector<InputPort> ports = ports_of(*this, inputs);
  for (std::size_t i = 0; i < numbers.size(); ++i) ports.at(i).number = numbers[i];
  return params_->propose_for_all(ports);
}

int Snapshot::parts(std::span<const FrameInfo> inputs) const {
  return params_->parts(ports_of(*this, inputs));
}

bool Snapshot::is_idle(const FrameInfo& in, const FrameInfo& out) const {
  out.validate();
  const FrameInfo from = interpret(in).with_defaults();
  if (!params_->is_idle(from)) return false;
  const FrameInfo to = out.derived_from(params_->propose(from));
  const auto pixels = [](const FrameInfo& info) {
    return std::tuple(info.format, info.size(), info.colorimetry.range, info.colorimetry.matrix,
                      info.chroma_site, info.pixel_aspect, info.interlaced);
  };
  return pixels(from) == pixels(to) && from.colorimetry.same_light(to.colorimetry);
}

Reach Snapshot::reach(const FrameInfo& in) const { return params_->reach(in); }
RawLayout Snapshot::raw_layout() const { return params_->raw_layout(); }

}  // namespace clcam
