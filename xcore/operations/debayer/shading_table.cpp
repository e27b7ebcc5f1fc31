#include "operations/debayer/shading_table.hpp"

#include <cmath>

#include "arithmetic.hpp"

namespace clcam::debayer {

void ShadingTable::plan(Queue& queue, const std::shared_ptr<const ShadingGrid>& grid, Size size) {
  if (!grid || (grid == grid_ && size == size_)) return;
  grid_ = nullptr;
  // A vector may be loaded from any pair.
  const int pitch = round_up(divide_up(size.width, 2), queue.info.lanes) + queue.info.lanes;
  std::vector<double> across(pitch);
  for (int pair = 0; pair < pitch; ++pair)
    across[pair] = place_among(grid->columns, (2.0 * pair + 1) / size.width);
  const auto columns = std::ssize(grid->columns);
  const std::size_t floats = grid->sets.size() * grid->rows.size() * 4 * pitch;
  std::vector<float> table;
  table.reserve(floats);
  for (const auto& [temperature, set] : grid->sets) {
    for (int row = 0; row < std::ssize(grid->rows); ++row) {
      for (const std::vector<double>& site : set) {
        const auto line = std::span(site).subspan(row * columns, columns);
        for (const double place : across)
          table.push_back(static_cast<float>(interpolate(line, place)));
      }
    }
  }
  std::vector<float> down(size.height);
  for (int y = 0; y < size.height; ++y)
    down[y] = static_cast<float>(place_among(grid->rows, (y + 0.5) / size.height));
  gains.upload(queue, std::move(table));
  places.upload(queue, std::move(down));
  shape = {{pitch, static_cast<int>(grid->rows.size()), static_cast<int>(grid->sets.size())}};
  grid_ = grid;
  size_ = size;
}

}  // namespace clcam::debayer
