// What the public Results hold.
#pragma once

#include "clcam/results.hpp"
#include "graph/operation.hpp"

namespace clcam {

/// What is the same for every frame of a plan.
struct PlanNotes {
  std::vector<std::string> warnings;
  std::vector<std::optional<PointMap>> point_maps;  ///< For each input.
};

struct Results::Contents {
  const HandlerType* type = nullptr;
  std::shared_ptr<const PlanNotes> notes;
  /// For each input that the graph cropped on its way in, the notes of that crop.
  std::map<int, std::shared_ptr<const PlanNotes>> crops{};
  Timing timing{};
  /// One for each read-only parameter. Those with a `count` are at their `offset` in `measured`,
  /// which is null before any frame.
  std::vector<ResultValue> values{};
  std::shared_ptr<Storage> measured{};

  [[nodiscard]] std::size_t measured_bytes() const;
};

}  // namespace clcam
