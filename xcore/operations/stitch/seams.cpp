#include "operations/stitch/seams.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "arithmetic.hpp"

namespace clcam {
namespace {

/// Cameras are compared within this many radians of a seam. Further off, vignetting would mislead.
constexpr double compared_width = 0.5;
/// The sine of the angle from a plane's normal at which a camera no longer counts as facing it.
constexpr double least_slant = 0.4;

/// The angle from a place in the output to the limits of what a camera sees, negative outside them.
double margin_at(const Seams::Camera& camera, Point at) {
  const auto& [sight, size] = camera;
  const Vector3 ray = sight.ray_at(at);
  const double limit =
      sight.lens.model == LensModel::fisheye ? sight.field : std::atan(sight.field);
  const double to_limit = limit - std::atan2(std::hypot(ray[0], ray[1]), ray[2]);
  const auto pixel = sight.lens.pixel_of(ray, sight.field);
  if (!pixel)
    return std::min(to_limit, 0.0) -
           (sight.lens.model == LensModel::fisheye ? 0 : std::numbers::pi);
  const double across =
      std::min(pixel->x + 0.5, size.width - 0.5 - pixel->x) / sight.lens.intrinsics[0];
  const double down =
      std::min(pixel->y + 0.5, size.height - 0.5 - pixel->y) / sight.lens.intrinsics[1];
  // Along a side that two cameras share, the other axis decides between them.
  const double least = std::min({to_limit, across, down});
  return std::max(least + 0.01 * std::abs(least) * std::tanh(std::max(across, down)),
                  -std::numbers::pi);
}

/// A fisheye that looks out over a plane is on a vehicle or a wall, which it sees where it looks
/// back. So it gives way there to any other camera that sees the place.
double preferred_margin_at(const Seams::Camera& camera, Point at) {
  const Sight& sight = camera.sight;
  const double margin = margin_at(camera, at);
  if (margin <= 0 || sight.projection != Projection::rectilinear ||
      sight.lens.model != LensModel::fisheye)
    return margin;
  // The last row of the map from rays to the plane is that plane's normal.
  const auto [x, y, z, unused] = sight.homography.inverse().rows[2];
  const double length = std::hypot(x, y, z);
  const double aside = std::hypot(x, y);
  if (aside < least_slant * length) return margin;
  const Vector3 ray = sight.ray_at(at);
  const double ahead = (ray[2] * aside * aside - z * (ray[0] * x + ray[1] * y)) / length;
  const double to_side = std::atan2(ahead, std::abs(ray[0] * y - ray[1] * x));
  return std::clamp(to_side, margin / 50, margin);
}

/// The angle across a cell's diagonal.
double cell_angle(const Sight& sight, Point at, int cell) {
  const auto [x, y, z] = sight.ray_at(at);
  const auto [u, v, w] = sight.ray_at({at.x + cell, at.y + cell});
  return std::acos(
      std::min((x * u + y * v + z * w) / (std::hypot(x, y, z) * std::hypot(u, v, w)), 1.0));
}

Probe probe_at(const Sight& sight, Point at, int cell) {
  const Point here = sight.to_input(at).value();
  const Point right = sight.to_input({at.x + 1, at.y}).value_or(here);
  const Point below = sight.to_input({at.x, at.y + 1}).value_or(here);
  const auto step = [cell](double to, double from) {
    return std::clamp<double>(cell * (to - from), -max_frame_side, max_frame_side);
  };
  return {floats(here.x, here.y, 1, 0), floats(step(right.x, here.x), step(right.y, here.y),
                                               step(below.x, here.x), step(below.y, here.y))};
}

}  // namespace

Seams::Seams(std::span<const Camera> cameras, Size out, double width) {
  // There are between 96 and 192 cells along the longer side.
  const int cell = static_cast<int>(
      std::bit_ceil(std::max(divide_up(std::max(out.width, out.height), 192) + 0U, 4U)));
  grid = {std::countr_zero(cell + 0U), (round_up<int>(out.width, STRIP_WIDTH) - 1) / cell + 2,
          (out.height - 1) / cell + 2, static_cast<int>(cameras.size())};
  const std::size_t count = index(grid.cameras, 0, 0);
  weights.resize(count);
  probes.resize(count);
  std::vector<double> margins(count);
  for (int j = 0; j < grid.down; ++j) {
    for (int i = 0; i < grid.across; ++i) weigh_node(cameras, i, j, width, margins);
  }
  find_strips(out, margins);
  find_pairs();
}

void Seams::weigh_node(std::span<const Camera> cameras, int i, int j, double width,
                       std::vector<double>& margins) {
  const Point at{1.0 * (i << grid.bits), 1.0 * (j << grid.bits)};
  int best = 0;
  for (int c = 0; c < grid.cameras; ++c) {
    margins[index(c, i, j)] = preferred_margin_at(cameras[c], at);
    if (margins[index(c, i, j)] > margins[index(best, i, j)]) best = c;
  }
  const double most = margins[index(best, i, j)];
  // A weight falls to zero where another camera is better by the width, and a cell before the
  // camera's own limit. A node that none sees goes to the nearest, whose edge may lie in its cells.
  std::array<double, MOST_CAMERAS> shares{};
  for (int c = 0; c < grid.cameras; ++c) {
    const double margin = margins[index(c, i, j)];
    if (margin > std::max(most - width, 0.0))
      shares.at(c) = std::max(
          margin - std::max(most - width, cell_angle(cameras[c].sight, at, 1 << grid.bits)), 0.0);
  }
  if (shares.at(best) == 0) shares.at(best) = 1;
  const auto is_compared = [&](int c) {
    return margins[index(c, i, j)] > std::max(most - compared_width, 0.0);
  };
  double sum = 0;
  int compared = 0;
  for (int c = 0; c < grid.cameras; ++c) sum += shares.at(c), compared += is_compared(c) ? 1 : 0;
  double before = 0;
  for (int c = 0; c < grid.cameras; ++c) {
    weights[index(c, i, j)] = floats(shares.at(c) / sum, before / sum, 0, 0);
    before += shares.at(c);
    if (compared > 1 && is_compared(c))
      probes[index(c, i, j)] = probe_at(cameras[c].sight, at, 1 << grid.bits);
  }
}

void Seams::find_strips(Size out, const std::vector<double>& margins) {
  const int across = divide_up<int>(out.width, STRIP_WIDTH);
  strips.assign(static_cast<std::size_t>(grid.cameras) * grid.down * across, ABSENT);
  for (int j = 0; j + 1 < grid.down; ++j) {
    for (int strip = 0; strip < across; ++strip) {
      const auto anywhere = [&](int c, const auto& holds) {
        for (int i = strip * STRIP_WIDTH >> grid.bits;
             i <= ((strip * STRIP_WIDTH + STRIP_WIDTH - 1) >> grid.bits) + 1; ++i) {
          if (holds(index(c, i, j)) || holds(index(c, i, j + 1))) return true;
        }
        return false;
      };
      bool is_seen = false;
      for (int c = 0; c < grid.cameras; ++c)
        is_seen |= anywhere(c, [&](std::size_t node) { return margins[node] > 0; });
      has_gaps |= !is_seen;
      cl_uchar part = ALONE;
      for (int c = 0; c < grid.cameras && is_seen; ++c) {
        if (anywhere(c, [this](std::size_t node) { return weights[node].s[0] > 0; }))
          strips[(c * grid.down + j) * across + strip] = std::exchange(part, MIXES);
      }
    }
  }
}

void Seams::find_pairs() {
  const std::size_t nodes = index(1, 0, 0);
  for (int first = 0; first < grid.cameras; ++first) {
    for (int second = first + 1; second < grid.cameras; ++second) {
      for (std::size_t n = 0; n < nodes; ++n) {
        if (probes[first * nodes + n].place.s[2] == 0 || probes[second * nodes + n].place.s[2] == 0)
          continue;
        pairs.push_back({{first, second}});
        break;
      }
    }
  }
}

}  // namespace clcam
