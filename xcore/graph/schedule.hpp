// From what a caller wants of one frame to the tasks that make it.
#pragma once

#include "graph/node.hpp"
#include "graph/operation.hpp"

namespace clcam {

/// The handler that the planner inserts to copy and to crop. The registry says which.
const HandlerType& copier_type();

/// What is wanted of one frame. It describes no memory, so equal jobs share a Schedule.
struct Job {
  /// What a step reads.
  struct Edge {
    int from = 0;                ///< An earlier step.
    std::optional<Area> area{};  ///< The part of it, if not all,
    Size size{};                 ///< and the size at which a handler that cannot crop gets that.
    int number = 0;              ///< For PerInput parameters.
    bool operator==(const Edge&) const = default;
  };
  /// A handler, or without a node an input.
  struct Step {
    FrameInfo info;
    Node* node = nullptr;
    SharedParams params{};
    std::vector<Edge> edges{};
    bool operator==(const Step&) const = default;
  };
  struct Output {
    int step = 0;
    /// Of the step's input if its handler crops, and otherwise of its result.
    std::optional<Area> crop{};
    bool has_buffer = true;  ///< A step that only measures may be wanted for its results alone.
    bool operator==(const Output&) const = default;
  };

  std::vector<Step> steps;
  std::vector<Output> outputs;

  /// For each step, the outputs and edges that need its frame.
  [[nodiscard]] std::vector<int> count_readers() const;
  bool operator==(const Job&) const = default;
};

/// The making of one frame.
struct Task {
  /// What a task does for its step. The copy of input i has the role `copy_of_first_input + i`.
  enum Role { input, operation, copy_of_output, copy_of_first_input };

  int step = 0;
  int role = input;
  Node* node = nullptr;
  SharedParams params{};
  Ports ports{};
  std::vector<int> sources{};  ///< The earlier task that makes each input.

  [[nodiscard]] const HandlerType& type() const {
    return role == operation ? node->type : copier_type();
  }
  /// Such a task writes nothing: its frame is that of its source.
  [[nodiscard]] bool only_measures() const { return type().abilities.only_measures; }
};

struct Schedule {
  /// Leaves out what is idle or not needed, fuses plain conversions, and inserts crops and copies.
  explicit Schedule(Job job);

  Job job;
  std::vector<Task> tasks;
  std::vector<int> last_tasks;  ///< For each output, the task that writes into its buffer.
};

}  // namespace clcam
