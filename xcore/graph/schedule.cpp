#include "graph/schedule.hpp"

#include <algorithm>

namespace clcam {
namespace {

/// Parameters that do not suit the frames count as a no. Their own task reports the error.
template <class Question>
bool false_on_error(const Question& question) try {
  return question();
} catch (const Error&) {
  return false;
}

/// The bytes of a mosaic as a picture, which the copier can take.
FrameInfo as_grey(const FrameInfo& mosaic) {
  const bool has_words = mosaic.format->sample_bits() == 16;
  const auto bytes = static_cast<int>(mosaic.row_bytes(0));
  return {&format_named(has_words ? "GRAY16_LE" : "GRAY8"), has_words ? mosaic.width : bytes,
          mosaic.height};
}

// NOLINTBEGIN(misc-no-recursion): as deep as the chain is long.
class Planner {
 public:
  Planner(const Job& job, std::vector<Task>& tasks)
      : steps_(job.steps),
        outputs_(job.outputs),
        tasks_(tasks),
        readers_(job.count_readers()),
        made_by_(steps_.size()) {}

  /// An output's buffer is the caller's, who may take it back at any time. So a step writes into it
  /// only if nothing else reads that step, and otherwise the output is a copy.
  int deliver(const Job::Output& output) {
    const Job::Step& step = steps_.at(output.step);
    const Abilities& can = step.node->type.abilities;
    if (!output.has_buffer) return make(output.step);
    if (output.crop ? can.crops && step.edges.size() == 1
                    : readers_.at(output.step) == 1 && !can.only_measures)
      return add_operation(output.step, output.crop);
    return add_copy(output.step, Task::copy_of_output, make(output.step), {step.info, output.crop},
                    step.info);
  }

 private:
  int add(Task task) {
    tasks_.push_back(std::move(task));
    return static_cast<int>(tasks_.size()) - 1;
  }

  int add_copy(int step, int role, int source, InputPort from, FrameInfo to) {
    if (to.format->model == Model::bayer && !from.area) from.info = to = as_grey(to);
    return add({step, role, steps_.at(step).node, copier_type().defaults, {{from}, to}, {source}});
  }

  /// The task after which a step's frame exists.
  int make(int number) {
    std::optional<int>& task = made_by_.at(number);
    if (task) return *task;
    const Job::Step& step = steps_.at(number);
    if (step.node == nullptr) return task.emplace(add({number}));
    return task.emplace(is_idle(step) ? make(step.edges.front().from) : add_operation(number, {}));
  }

  int add_operation(int wanted, const std::optional<Area>& crop) {
    // A cropped output needs the parent's own frame, and the parent must not run twice.
    const bool is_cropped = std::ranges::any_of(outputs_, [wanted](const Job::Output& output) {
      return output.step == wanted && output.crop;
    });
    const bool fuses = !is_cropped && false_on_error([&] { return can_fuse(steps_.at(wanted)); });
    const int number = fuses ? steps_.at(wanted).edges.front().from : wanted;
    const Job::Step& step = steps_.at(number);
    const Reach reach = step.edges.empty() ? Reach() : step.params->reach(input_of(step));
    const bool keeps_inputs = reach.before + reach.after > 0 && step.params->part() == 0;
    Task task{number, Task::operation, step.node, step.params, {{}, steps_.at(wanted).info}};
    for (const Job::Edge& edge : step.edges) {
      int source = make(edge.from);
      InputPort port{steps_.at(edge.from).info, crop ? crop : edge.area, edge.number};
      // An input of the graph goes back to its owner after each frame.
      const bool must_outlast = keeps_inputs && shows_an_input(source);
      if (must_outlast || (port.area && !step.node->type.abilities.crops)) {
        FrameInfo copy = port.info;
        // Otherwise every frame that is kept would be unpacked again for each call.
        if (must_outlast) copy.format = &copy.format->unpacked();
        if (port.area && edge.area)
          std::tie(copy.width, copy.height) = std::pair(edge.size.width, edge.size.height);
        const int role = Task::copy_of_first_input + static_cast<int>(task.sources.size());
        source = add_copy(number, role, source, {port.info, edge.area}, copy);
        port = {copy, crop, edge.number};
        if (edge.area)
          port.scaled_from =
              Size{static_cast<int>(edge.area->width), static_cast<int>(edge.area->height)};
      }
      task.ports.inputs.push_back(port);
      task.sources.push_back(source);
    }
    return add(std::move(task));
  }

  [[nodiscard]] bool shows_an_input(int index) const {
    const Task& task = tasks_.at(index);
    return task.role == Task::input || (task.only_measures() && shows_an_input(task.sources[0]));
  }

  [[nodiscard]] const FrameInfo& input_of(const Job::Step& step) const {
    return steps_.at(step.edges.front().from).info;
  }
  static Snapshot snapshot_of(const Job::Step& step) { return {step.node->type, step.params}; }

  [[nodiscard]] bool is_idle(const Job::Step& step) const {
    return step.edges.size() == 1 && !step.edges.front().area &&
           false_on_error([&] { return snapshot_of(step).is_idle(input_of(step), step.info); });
  }

  /// Whether a step only converts its parent's RGB, which nobody else sees. The parent can then
  /// write the final format at once.
  [[nodiscard]] bool can_fuse(const Job::Step& step) const {
    if (step.edges.size() != 1) return false;
    const Job::Edge& edge = step.edges.front();
    const Job::Step& parent = steps_.at(edge.from);
    if (parent.node == nullptr || readers_.at(edge.from) != 1 || edge.area) return false;
    const Abilities& can = parent.node->type.abilities;
    const FrameInfo& between = parent.info;
    const FrameInfo& out = step.info;
    if (!can.converts || can.resizes || between.format->model != Model::rgb || is_idle(parent))
      return false;
    const auto shape = [](const FrameInfo& info) {
      return std::tuple(info.size(), info.pixel_aspect, info.interlaced);
    };
    // A step that encodes linear light takes its curve from the label of what it writes.
    const bool keeps_curve =
        between.colorimetry.transfer == out.colorimetry.transfer ||
        snapshot_of(parent).propose(input_of(parent)).colorimetry.same_light(between.colorimetry);
    return keeps_curve && between.colorimetry.same_light(out.colorimetry) &&
           between.format->depth >= out.format->depth &&
           between.format->alpha >= out.format->alpha && shape(between) == shape(out) &&
           step.params->interpret(between) == between && step.params->only_converts(between);
  }

  const std::vector<Job::Step>& steps_;
  const std::vector<Job::Output>& outputs_;
  std::vector<Task>& tasks_;
  std::vector<int> readers_;
  std::vector<std::optional<int>> made_by_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<int> Job::count_readers() const {
  std::vector<int> readers(steps.size());
  for (const Output& output : outputs) ++readers.at(output.step);
  for (std::size_t step = steps.size(); step-- > 0;) {
    if (readers[step] == 0) continue;
    for (const Edge& edge : steps[step].edges) ++readers.at(edge.from);
  }
  return readers;
}

Schedule::Schedule(Job job) : job(std::move(job)) {
  Planner planner(this->job, tasks);
  for (const Job::Output& output : this->job.outputs) last_tasks.push_back(planner.deliver(output));
}

}  // namespace clcam
