#include "clcam/handler_type.hpp"

#include <algorithm>
#include <utility>

#include "text.hpp"

namespace clcam {
namespace {

template <class Named>
const Named& find_named(std::span<const Named> all, std::string_view name, std::string_view owner,
                        std::string_view what) {
  std::string wanted = lower_case(trimmed(name));
  std::ranges::replace(wanted, '_', '-');
  if (const auto found = std::ranges::find(all, wanted, &Named::name); found != all.end()) {
    return *found;
  }
  std::vector<std::string> names;
  for (const Named& each : all) names.push_back(each.name);
  fail(Errc::unknown_name, owner, " has no ", what, " \"", name, "\"; it has ", joined(names));
}

}  // namespace

const HandlerType& handler_type(std::string_view name) {
  return find_named(handler_types(), name, "clcam", "handler");
}

const Parameter& HandlerType::parameter(std::string_view wanted) const {
  return find_named<Parameter>(parameters, wanted, name, "parameter");
}

const Parameter* HandlerType::parameter_for(Parameter::Role role) const {
  const auto found = std::ranges::find(parameters, role, &Parameter::role);
  return found != parameters.end() ? &*found : nullptr;
}

bool HandlerType::accepts(const Format& format) const {
  if (!abilities.takes_raw)
    return format.model == Model::bayer ? abilities.keeps_raw : format.model != Model::data;
  return format.model == Model::bayer ||
         (format.model == Model::gray && format.sample != Sample::le32);
}

void HandlerType::check_input_count(std::size_t count) const {
  const int fewest = abilities.fewest_inputs;
  const int most = abilities.most_inputs;
  if (std::cmp_greater_equal(count, fewest) && std::cmp_less_equal(count, most)) return;
  fail(Errc::invalid_argument, name, " takes ", fewest, fewest < most ? text(" to ", most) : "",
       most == 1 ? " input" : " inputs", ", not ", count);
}

}  // namespace clcam
