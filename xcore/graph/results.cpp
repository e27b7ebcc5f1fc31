#include "graph/results.hpp"

#include <algorithm>
#include <cstring>

namespace clcam {
namespace {

/// The mappings on an input's way to the output. Each may be null.
std::array<const Mapping*, 2> mappings_of(const Results::Contents& contents, int input) {
  const auto of = [](const PlanNotes& notes, int index) -> const Mapping* {
    if (index < 0 || index >= std::ssize(notes.mappings))
      fail(Errc::invalid_argument, "the frame had no input ", index);
    const auto& mapping = notes.mappings[index];
    return mapping ? &*mapping : nullptr;
  };
  return {contents.crops.contains(input) ? of(*contents.crops.at(input), 0) : nullptr,
          of(*contents.notes, input)};
}

template <class Place, class Move>
std::optional<Place> follow(const std::array<const Mapping*, 2>& mappings, Place start, Move move) {
  std::optional<Place> place = start;
  for (const Mapping* mapping : mappings) {
    if (mapping != nullptr && place) place = move(*mapping, *place);
  }
  return place;
}

}  // namespace

std::size_t Results::Contents::measured_bytes() const {
  std::size_t floats = 0;
  for (const ResultValue& value : values) floats += value.count;
  return floats * sizeof(float);
}

Timing Results::timing() const { return contents_->timing; }
const std::vector<std::string>& Results::warnings() const { return contents_->notes->warnings; }

std::vector<double> Results::numbers(std::string_view name) const {
  const Parameter& parameter = contents_->type->parameter(name);
  if (!parameter.read_only())
    fail(Errc::invalid_argument, parameter.name, " is a setting, not a result");
  const ResultValue& value = contents_->values.at(std::count_if(
      contents_->type->parameters.data(), &parameter, std::mem_fn(&Parameter::read_only)));
  if (value.count == 0) return value.known;
  std::vector<float> floats(value.count);
  if (const auto& storage = contents_->measured) {
    std::memcpy(floats.data(), storage->map(Access::read) + value.offset,
                floats.size() * sizeof(float));
    storage->unmap(Access::read);
  }
  return {floats.begin(), floats.end()};
}

double Results::number(std::string_view name) const {
  const std::vector<double> all = numbers(name);
  if (all.size() != 1) fail(Errc::invalid_argument, name, " has ", all.size(), " numbers, not one");
  return all.front();
}

std::optional<Rect> Results::map_region(const Rect& region, int input) const {
  return follow(mappings_of(*contents_, input), region, std::mem_fn(&Mapping::map_region));
}

std::optional<Point> Results::to_output(Point point, int input) const {
  return follow(mappings_of(*contents_, input), point,
                [](const Mapping& mapping, Point at) { return mapping.to_output(at); });
}

std::optional<Point> Results::to_input(Point point, int input) const {
  const auto [crop, own] = mappings_of(*contents_, input);
  return follow({own, crop}, point,
                [](const Mapping& mapping, Point at) { return mapping.to_input(at); });
}

}  // namespace clcam
