#include "operations/debayer/tuning_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "device/opencl.hpp"
#include "document.hpp"
#include "text.hpp"
// It needs OpenCL's types.
#include "debayer/controls.h"

namespace clcam::debayer {
namespace {

using Node = DocumentNode;
using Numbers = std::vector<double>;

/// Both kinds of file give levels in 16 bits.
constexpr double full_scale = 65536;

const Node* find(const Node& node, std::string_view key) {
  const auto found = std::ranges::find(node.children, lower_case(key),
                                       [](const Node& child) { return lower_case(child.key); });
  return found != node.children.end() ? &*found : nullptr;
}

const std::vector<Node>& items(const Node& node, std::string_view key) {
  static const std::vector<Node> none;
  const Node* list = find(node, key);
  return list != nullptr ? list->children : none;
}

double to_checked_number(const Node& node, std::string_view key) {
  if (const auto number = to_number(node.text)) return *number;
  fail(Errc::invalid_argument, key, ": \"", node.text.substr(0, 40), "\" is not a finite number");
}

double number(const Node& node, std::string_view key, std::optional<double> otherwise = {}) {
  if (const Node* value = find(node, key)) return to_checked_number(*value, key);
  if (!otherwise) fail(Errc::invalid_argument, key, " is missing");
  return *otherwise;
}

/// With `lengths`, the list must be there and have one of them.
Numbers numbers(const Node& node, std::string_view key,
                std::initializer_list<std::size_t> lengths = {}) {
  Numbers list;
  for (const Node& item : items(node, key)) list.push_back(to_checked_number(item, key));
  if (lengths.size() == 0 || std::ranges::count(lengths, list.size()) > 0) return list;
  std::string expected;
  for (const std::size_t length : lengths) expected += text(expected.empty() ? "" : " or ", length);
  fail(Errc::invalid_argument, key, " has ", list.size(), " numbers; it takes ", expected);
}

/// Reads each item of a list whose items have a temperature.
template <class Read>
auto by_temperature(const Node& node, std::string_view key, const Read& read) {
  ByTemperature<decltype(read(node))> all;
  for (const Node& item : items(node, key)) all[number(item, "ct")] = read(item);
  return all;
}

// Sections that both kinds of file have

void read_black(const Node& node, SensorTuning& tuning) {
  std::optional<double> common;
  for (const char* key : {"black_level", "blackLevel"}) {
    if (find(node, key) != nullptr) common = number(node, key);
  }
  const bool is_rockchip = find(node, "Gr") != nullptr;
  if (!common && !is_rockchip && find(node, "black_level_g") == nullptr) return;
  const auto keys =
      is_rockchip ? std::array{"R", "Gr", "Gb", "B"}
                  : std::array{"black_level_r", "black_level_g", "black_level_g", "black_level_b"};
  std::ranges::transform(keys, tuning.black.emplace().begin(), [&](const char* key) {
    const double level = number(node, key, common) / full_scale;
    if (level < 0 || level >= 1) fail(Errc::invalid_argument, "a level is outside 16 bits");
    return level;
  });
}

void read_matrices(const Node& node, SensorTuning& tuning) {
  tuning.matrices =
      by_temperature(node, "ccms", [](const Node& item) { return numbers(item, "ccm", {9}); });
}

void read_greys(const Node& node, SensorTuning& tuning) {
  tuning.greys = by_temperature(node, "colourGains", [](const Node& item) {
    const Numbers gains = numbers(item, "gains", {2});
    return std::array{1 / gains[0], 1 / gains[1]};
  });
  const Numbers curve = numbers(node, "ct_curve");
  if (curve.size() % 3 != 0) fail(Errc::invalid_argument, "ct_curve is not made of triples");
  for (std::size_t i = 0; i < curve.size(); i += 3) {
    tuning.greys[curve[i]] = {curve[i + 1] / number(node, "sensitivity_r", 1),
                              curve[i + 2] / number(node, "sensitivity_b", 1)};
  }
  for (const auto& [temperature, grey] : tuning.greys) {
    if (!std::ranges::all_of(grey, [](double ratio) { return ratio > 0.01 && ratio < 100; }))
      fail(Errc::invalid_argument, "the gains at ", temperature, " K are not between 0.01 and 100");
  }
}

// Raspberry Pi

/// The table at any temperature, scaled so that its least gain is 1. The rest is white balance.
Numbers colour_table(const ByTemperature<Numbers>& tables, double temperature, std::size_t cells) {
  if (tables.empty()) return Numbers(cells, 1);
  auto above = tables.lower_bound(temperature);
  if (above == tables.end()) --above;
  const auto below = above == tables.begin() ? above : std::prev(above);
  const double span = above->first - below->first;
  const double share = span > 0 ? std::min((temperature - below->first) / span, 1.0) : 0;
  Numbers table(cells);
  std::ranges::transform(below->second, above->second, table.begin(),
                         [share](double a, double b) { return std::lerp(a, b, share); });
  check_shading_gains(table);
  const double least = std::ranges::min(table);
  for (double& gain : table) gain /= least;
  return table;
}

/// A file may describe the loss of light by one number, in place of a table.
Numbers corner_table(const Node& node, const ShadingGrid& grid) {
  const double strength = number(node, "corner_strength", 1);
  const double across = 1.0 * grid.columns.size();
  const double down = grid.rows.size() * number(node, "asymmetry", 1);
  Numbers table;
  for (const double y : grid.rows) {
    for (const double x : grid.columns) {
      const double radius = std::hypot((2 * x - 1) * across, (2 * y - 1) * down);
      const double share = std::pow(radius / std::hypot(across, down), 2);
      table.push_back(std::pow(1 + (std::sqrt(strength) - 1) * share, 2));
    }
  }
  return table;
}

void read_pi_shading(const Node& node, SensorTuning& tuning) {
  // The first table says which it is: 16x12 cells up to the Pi 4, and 32x32 on the Pi 5.
  std::size_t cells = 0;
  const auto read = [&cells](const Node& parent, std::string_view key) {
    Numbers table = cells == 0 ? numbers(parent, key, {192, 1024}) : numbers(parent, key, {cells});
    cells = table.size();
    return table;
  };
  const auto read_item = [&read](const Node& item) { return read(item, "table"); };
  const auto reds = by_temperature(node, "calibrations_Cr", read_item);
  const auto blues = by_temperature(node, "calibrations_Cb", read_item);
  Numbers green = find(node, "luminance_lut") != nullptr ? read(node, "luminance_lut") : Numbers();

  const auto grid = std::make_shared<ShadingGrid>();
  grid->columns = even_places(cells == 1024 ? 32 : 16, true);
  grid->rows = even_places(cells == 1024 ? 32 : 12, true);
  if (green.empty()) green = corner_table(node, *grid);
  for (double& gain : green) gain = (gain - 1) * number(node, "luminance_strength", 1) + 1;

  std::set<double> temperatures;
  for (const auto* tables : {&reds, &blues}) {
    for (const auto& [temperature, table] : *tables) temperatures.insert(temperature);
  }
  if (temperatures.empty()) temperatures.insert(0);
  for (const double temperature : temperatures) {
    const auto with_colour = [&](const ByTemperature<Numbers>& tables) {
      Numbers table = colour_table(tables, temperature, green.size());
      std::ranges::transform(table, green, table.begin(), std::multiplies());
      return table;
    };
    grid->sets[temperature] = {with_colour(reds), green, green, with_colour(blues)};
  }
  tuning.shading = grid;
}

void read_pi_defects(const Node& node, SensorTuning& tuning) {
  tuning.mends_defects = number(node, "strength", 1) > 0;
}

void read_pi_greens(const Node& node, SensorTuning& tuning) {
  tuning.unevenness = {number(node, "offset", 0) / full_scale, number(node, "slope", 0)};
}

void read_pi_contrast(const Node& node, SensorTuning& tuning) {
  tuning.tone_curve = to_tone_curve(numbers(node, "gamma_curve"), full_scale - 1);
}

// libcamera

/// The file has the widths of the sectors in one half of the frame, and the other mirrors them.
Numbers sector_edges(const Node& node, std::string_view key) {
  Numbers widths = numbers(node, key, {8});
  if (std::ranges::min(widths) <= 0) fail(Errc::invalid_argument, key, " must be positive");
  const Numbers mirrored(widths.rbegin(), widths.rend());
  widths.insert(widths.end(), mirrored.begin(), mirrored.end());
  Numbers edges{0};
  const double sum = std::reduce(widths.begin(), widths.end());
  for (const double width : widths) edges.push_back(edges.back() + width / sum);
  return edges;
}

void read_rockchip_shading(const Node& node, SensorTuning& tuning) {
  if (const Node* type = find(node, "type"); type != nullptr && type->text != "table") {
    tuning.warnings.push_back(text("the tuning file's lens shading is skipped, since it is ",
                                   type->text.substr(0, 40), " and no table"));
    return;
  }
  const auto grid = std::make_shared<ShadingGrid>();
  grid->sets = by_temperature(node, "sets", [](const Node& item) {
    std::array<Numbers, 4> set;
    std::ranges::transform(std::array{"r", "gr", "gb", "b"}, set.begin(), [&item](const char* key) {
      Numbers table = numbers(item, key, {std::size_t{17} * 17});
      for (double& gain : table) gain /= 1024;
      return table;
    });
    return set;
  });
  if (grid->sets.empty()) return;
  grid->columns = sector_edges(node, "x-size");
  grid->rows = sector_edges(node, "y-size");
  tuning.shading = grid;
}

void read_section(const Node& section, SensorTuning& tuning) try {
  static const std::map<std::string, void (*)(const Node&, SensorTuning&)> readers{
      {"rpi.black_level", read_black},
      {"rpi.dpc", read_pi_defects},
      {"rpi.geq", read_pi_greens},
      {"rpi.alsc", read_pi_shading},
      {"rpi.awb", read_greys},
      {"rpi.ccm", read_matrices},
      {"rpi.contrast", read_pi_contrast},
      {"blacklevel", read_black},
      {"blacklevelcorrection", read_black},
      {"lensshadingcorrection", read_rockchip_shading},
      {"awb", read_greys},
      {"ccm", read_matrices}};
  const auto reader = readers.find(lower_case(section.key));
  const Node* enabled = find(section, "enabled");
  if (reader == readers.end() ||
      (enabled != nullptr && (lower_case(enabled->text) == "false" || enabled->text == "0")))
    return;
  reader->second(section, tuning);
  const std::size_t sets = tuning.shading ? tuning.shading->sets.size() : 0;
  if (std::max({sets, tuning.greys.size(), tuning.matrices.size()}) > MOST_TEMPERATURES)
    fail(Errc::limit, "it is past the limit of ", int{MOST_TEMPERATURES}, " temperatures");
  if (sets == 0) return;
  for (const auto& [temperature, set] : tuning.shading->sets)
    std::ranges::for_each(set, check_shading_gains);
} catch (const Error& error) {
  fail(error.cause(), section.key, ": ", error.what());
}

}  // namespace

std::vector<double> even_places(std::size_t count, bool are_centres) {
  Numbers places;
  for (double i = 0; places.size() < count; ++i)
    places.push_back(are_centres ? (i + 0.5) / count : i / std::max(count - 1.0, 1.0));
  return places;
}

std::vector<Point> to_tone_curve(const std::vector<double>& numbers, double top) {
  if (numbers.size() % 2 != 0 || numbers.size() == 2)
    fail(Errc::invalid_argument, "a curve takes two points or more, each of two numbers");
  std::vector<Point> points;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    const Point point{numbers[i] / top, numbers[i + 1] / top};
    if (std::min(point.x, point.y) < 0 || std::max(point.x, point.y) > 1.001)
      fail(Errc::invalid_argument, "a curve's numbers must be from 0 to ", top);
    if (!points.empty() && point.x <= points.back().x)
      fail(Errc::invalid_argument, "a curve's inputs must rise from point to point");
    points.push_back(point);
  }
  return points;
}

void check_shading_gains(const std::vector<double>& gains) {
  if (!std::ranges::all_of(gains, [](double gain) { return gain > 0 && gain <= 64; }))
    fail(Errc::invalid_argument, "a gain must be above 0 and at most 64");
}

std::shared_ptr<const SensorTuning> read_tuning_file(const std::string& path) {
  if (path.empty()) return nullptr;
  const Node root = read_document(path);
  // In the Pi's first version, the sections are the keys of the file.
  const bool is_flat = std::ranges::any_of(
      root.children, [](const Node& child) { return child.key.starts_with("rpi."); });
  if (!is_flat && items(root, "algorithms").empty())
    fail(Errc::invalid_argument, path, " is no tuning file: it has no list of algorithms");
  const auto tuning = std::make_shared<SensorTuning>();
  try {
    for (const Node& item : is_flat ? root.children : items(root, "algorithms")) {
      if (item.key.empty()) {
        for (const Node& section : item.children) read_section(section, *tuning);
      } else {
        read_section(item, *tuning);
      }
    }
  } catch (const Error& error) {
    fail(error.cause(), path, ": ", error.what());
  }
  return tuning;
}

}  // namespace clcam::debayer
