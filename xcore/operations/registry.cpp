#include <algorithm>

#include "clcam/handler.hpp"
#include "text.hpp"

namespace clcam {

// Each is defined beside its operation.
#define CLCAM_HANDLERS(X) \
  X(denoise)              \
  X(convertscale)         \
  X(warp)                 \
  X(convolve)             \
  X(median)               \
  X(sobel)                \
  X(canny)                \
  X(program)              \
  X(tonemap)              \
  X(lut)                  \
  X(debayer)

#define DECLARE(name) HandlerType describe_##name();
CLCAM_HANDLERS(DECLARE)

std::span<const HandlerType> handler_types() {
#define CALL(name) describe_##name(),
  static const std::vector<HandlerType> types{CLCAM_HANDLERS(CALL)};
  return types;
}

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

bool HandlerType::accepts(const Format& format) const {
  if (!abilities.takes_raw) return format.model != Model::bayer;
  return format.model == Model::bayer ||
         (format.model == Model::gray && format.sample != Sample::le32);
}

}  // namespace clcam
