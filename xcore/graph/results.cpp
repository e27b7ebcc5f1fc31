#include "graph/results.hpp"

#include <algorithm>

#include "frames/device_storage.hpp"

namespace clcam {
namespace {

using PointMaps = std::array<std::optional<PointMap>, 2>;

/// The maps on an input's way to the output. Each may be absent.
PointMaps point_maps_of(const Results& results, const Results::Contents& contents, int input) {
  const auto of = [&results](const PlanNotes& notes, int index) -> std::optional<PointMap> {
    if (index < 0 || index >= std::ssize(notes.point_maps))
      fail(Errc::invalid_argument, "the frame had no input ", index);
    const auto& point_map = notes.point_maps[index];
    return point_map && point_map->measured ? point_map->measured(results) : point_map;
  };
  return {contents.crops.contains(input) ? of(*contents.crops.at(input), 0) : std::nullopt,
          of(*contents.notes, input)};
}

template <class Place, class Move>
std::optional<Place> follow(const PointMaps& point_maps, Place start, Move move) {
  std::optional<Place> place = start;
  for (const auto& point_map : point_maps) {
    if (point_map && place) place = move(*point_map, *place);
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
  if (contents_->measured)
    DeviceStorage::of(*contents_->measured)
        .read(value.offset, std::as_writable_bytes(std::span(floats)));
  return {floats.begin(), floats.end()};
}

double Results::number(std::string_view name) const {
  const std::vector<double> all = numbers(name);
  if (all.size() != 1) fail(Errc::invalid_argument, name, " has ", all.size(), " numbers, not one");
  return all.front();
}

std::optional<Rect> Results::map_region(const Rect& region, int input) const {
  return follow(point_maps_of(*this, *contents_, input), region,
                std::mem_fn(&PointMap::map_region));
}

std::optional<Point> Results::to_output(Point point, int input) const {
  return follow(point_maps_of(*this, *contents_, input), point,
                [](const PointMap& point_map, Point at) { return point_map.to_output(at); });
}

std::optional<Point> Results::to_input(Point point, int input) const {
  const auto [crop, own] = point_maps_of(*this, *contents_, input);
  return follow({own, crop}, point,
                [](const PointMap& point_map, Point at) { return point_map.to_input(at); });
}

}  // namespace clcam
