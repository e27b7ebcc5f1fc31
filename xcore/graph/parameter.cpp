#include "clcam/parameter.hpp"

#include <algorithm>
#include <cmath>

#include "text.hpp"

namespace clcam {
namespace {

double number_from_text(const Parameter& parameter, const std::string& written) {
  const std::string word = lower_case(trimmed(written));
  const auto& choices = parameter.choices;
  if (const auto found = std::ranges::find(choices, word); found != choices.end()) {
    return static_cast<double>(found - choices.begin());
  }
  if (parameter.kind == Parameter::Kind::flag) {
    if (word == "true" || word == "yes" || word == "on") return 1;
    if (word == "false" || word == "no" || word == "off") return 0;
  }
  if (const auto number = to_number(word)) return *number;
  fail(Errc::invalid_argument, '"', written, "\" is not ",
       choices.empty() ? "a number" : "one of " + joined(choices));
}

}  // namespace

Value Parameter::checked(const Value& given) const {
  const auto* written = std::get_if<std::string>(&given);
  if (kind == Kind::text) {
    if (written == nullptr) fail(Errc::invalid_argument, "it takes text, not a number");
    return given;
  }
  const double number =
      written != nullptr ? number_from_text(*this, *written) : std::get<double>(given);
  if (!(number >= minimum && number <= maximum)) {
    fail(Errc::invalid_argument, number, " is outside ", minimum, " to ", maximum);
  }
  if (kind != Kind::real && number != std::floor(number)) {
    fail(Errc::invalid_argument, number, " is not a whole number");
  }
  return number;
}

}  // namespace clcam
