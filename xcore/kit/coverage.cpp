#include "kit/coverage.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "arithmetic.hpp"

namespace clcam {
namespace {

/// A side that is meant to lie between two pixels may miss by the rounding of a fraction.
constexpr double slack = 1e-6;

using Interval = std::pair<double, double>;

template <class Visit>
void for_each_edge(std::span<const Point> polygon, const Visit& visit) {
  for (std::size_t i = 0; i < polygon.size(); ++i)
    visit(polygon[i], polygon[(i + 1) % polygon.size()]);
}

double column_at(Point a, Point b, double y) { return a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y); }

/// Where a horizontal line runs inside the polygon, by its winding number.
std::vector<Interval> interior(std::span<const Point> polygon, double y) {
  std::vector<std::pair<double, int>> crossings;
  for_each_edge(polygon, [&](Point a, Point b) {
    if ((a.y <= y) != (b.y <= y)) crossings.emplace_back(column_at(a, b, y), a.y < b.y ? 1 : -1);
  });
  std::ranges::sort(crossings);
  std::vector<Interval> intervals;
  int winding = 0;
  for (const auto& [x, turn] : crossings) {
    if (winding == 0) intervals.emplace_back(x, x);
    intervals.back().second = x;
    winding += turn;
  }
  return intervals;
}

/// The columns over which each edge runs between two heights.
std::vector<Interval> outline(std::span<const Point> polygon, double top, double bottom) {
  std::vector<Interval> intervals;
  for_each_edge(polygon, [&](Point a, Point b) {
    if (std::max(a.y, b.y) <= top + slack || std::min(a.y, b.y) >= bottom - slack) return;
    const auto clipped = [&](Point end) {
      return a.y == b.y ? end.x : column_at(a, b, std::clamp(end.y, top, bottom));
    };
    intervals.emplace_back(std::min(clipped(a), clipped(b)), std::max(clipped(a), clipped(b)));
  });
  return intervals;
}

}  // namespace

Coverage::Coverage(Size frame, Size block)
    : frame_(frame), block_(block), bands_(divide_up(frame.height, block.height)) {}

Coverage::Span Coverage::outwards(double left, double right) const {
  const auto column = [this](double blocks) {
    return static_cast<int>(std::clamp<double>(blocks * block_.width, 0, frame_.width));
  };
  return {column(std::floor((left + slack) / block_.width)),
          column(std::ceil((right - slack) / block_.width))};
}

void Coverage::add(std::span<const Point> polygon, double margin) {
  const auto [highest, lowest] = std::ranges::minmax(polygon, {}, &Point::y);
  for (int i = 0; i < std::ssize(bands_); ++i) {
    const double top = i * block_.height - margin;
    const double bottom = std::min((i + 1) * block_.height, frame_.height) + margin;
    if (bottom <= highest.y || top >= lowest.y) continue;
    // Between the edges, a band is all inside or all outside, like its middle line.
    Spans edges;
    for (const auto& [left, right] : outline(polygon, top, bottom))
      edges.push_back(outwards(left - margin, right + margin));
    edges = merged(edges);
    Band& band = bands_[i];
    band.touched.insert(band.touched.end(), edges.begin(), edges.end());
    for (const auto& [left, right] : interior(polygon, (top + bottom) / 2)) {
      Span rest = band.touched.emplace_back(outwards(left, right));
      for (const Span& edge : edges) {
        if (edge.end <= rest.first) continue;
        band.inside.push_back({rest.first, std::min(edge.first, rest.end)});
        rest.first = edge.end;
      }
      band.inside.push_back(rest);
    }
  }
}

void Coverage::add(const Area& area, double margin) {
  const double right = area.x + area.width;
  const double bottom = area.y + area.height;
  add(std::array<Point, 4>{{{area.x, area.y}, {right, area.y}, {right, bottom}, {area.x, bottom}}},
      margin);
}

void Coverage::invert() {
  for (Band& band : bands_) {
    band.touched = {{0, frame_.width}};
    for (const Span& spared : merged(std::exchange(band.inside, {}))) {
      band.touched.back().end = spared.first;
      band.touched.push_back({spared.end, frame_.width});
    }
  }
}

Coverage::Spans Coverage::merged(Spans spans) {
  std::ranges::sort(spans, {}, &Span::first);
  Spans result;
  for (const Span& span : spans) {
    if (span.end <= span.first) continue;
    if (result.empty() || span.first > result.back().end) result.push_back(span);
    result.back().end = std::max(result.back().end, span.end);
  }
  return result;
}

bool Coverage::is_empty() const {
  return std::ranges::all_of(bands_, [](const Band& band) { return merged(band.touched).empty(); });
}

std::vector<int> Coverage::table() const {
  std::vector<int> table(frame_.height + 1);
  Spans spans;
  for (int y = 0; y < frame_.height; ++y) {
    if (y % block_.height == 0) spans = merged(bands_[y / block_.height].touched);
    table[y] = static_cast<int>(table.size());
    for (const auto& [first, end] : spans) table.insert(table.end(), {first, end});
  }
  table[frame_.height] = static_cast<int>(table.size());
  return table;
}

}  // namespace clcam
