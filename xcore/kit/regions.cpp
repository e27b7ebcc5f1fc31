#include "kit/regions.hpp"

#include <algorithm>

#include "kit/geometry.hpp"
#include "text.hpp"

namespace clcam {
namespace {

/// Sums of such numbers still fit an int.
constexpr double largest = 1 << 24;

int as_input_number(double number) {
  if (number < 0 || number > largest || number != static_cast<int>(number))
    fail(Errc::invalid_argument, number, " is not the number of an input");
  return static_cast<int>(number);
}

}  // namespace

std::vector<Region> as_regions(const NumberRows& rows) {
  std::vector<Region> regions;
  for (const auto& row : rows) {
    if (row.size() != 4 && row.size() != 5)
      fail(Errc::invalid_argument, "a row needs \"x y width height\", not ", row.size(),
           " numbers");
    if (row[2] < 0 || row[3] < 0) fail(Errc::invalid_argument, "a size is negative");
    if (std::ranges::any_of(row, [](double number) { return std::abs(number) > largest; }))
      fail(Errc::limit, "a number is past the limit of ", static_cast<int>(largest));
    regions.push_back(
        {{row[0], row[1], row[2], row[3]}, row.size() == 5 ? as_input_number(row[4]) : 0});
  }
  return regions;
}

Area area_in(const InputPort& port, const Area& area) {
  if (!port.scaled_from)
    return {port.visible().x + area.x, port.visible().y + area.y, area.width, area.height};
  Geometry geometry{Area::of(*port.scaled_from), Orientation::identity, {}};
  geometry.letterbox(port.info.pixel_aspect, port.info);
  const Point first = geometry.to_output({area.x, area.y});
  const Point last = geometry.to_output({area.x + area.width, area.y + area.height});
  return {first.x, first.y, last.x - first.x, last.y - first.y};
}

bool names_a_type(const std::string& list) {
  // A list in another syntax would match nothing, and a mask would then hide nothing.
  const auto types = split(list, ",; \t\n");
  for (const std::string_view type : types) {
    if (type != "*" && type.find_first_of("*|<>{}[]\"'") != std::string_view::npos)
      fail(Errc::invalid_argument, "write types as in face,plate or * for all, and not ", type);
  }
  return !types.empty();
}

std::vector<int> as_input_numbers(const NumberRows& rows) {
  std::vector<int> numbers;
  for (const auto& row : rows)
    std::ranges::transform(row, std::back_inserter(numbers), as_input_number);
  return numbers;
}

std::vector<int> all_input_numbers(const std::vector<int>& listed,
                                   std::span<const InputPort> present) {
  if (!listed.empty()) return listed;
  std::vector<int> numbers(present.size());
  std::ranges::transform(present, numbers.begin(), &InputPort::number);
  std::ranges::sort(numbers);
  return numbers;
}

std::optional<int> find_input(std::span<const InputPort> ports, int number) {
  const auto found = std::ranges::find(ports, number, &InputPort::number);
  if (found == ports.end()) return std::nullopt;
  return static_cast<int>(found - ports.begin());
}

}  // namespace clcam
