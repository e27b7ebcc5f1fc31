#include "graph/graph.hpp"

#include <algorithm>

#include "device/process.hpp"

namespace clcam {

Graph::Graph(const Device& device, Priority priority)
    : queue_(device.runtime().new_queue(priority)) {}

Graph::KnownSchedule& Graph::known_schedule(const Job& job) {
  std::vector<int> delivered(job.outputs.size());
  std::ranges::transform(job.outputs, delivered.begin(), &Job::Output::step);
  KnownSchedule& known = schedules_[delivered];
  if (!known.schedule || known.schedule->job != job)
    known = {std::make_shared<const Schedule>(job)};
  return known;
}

bool Graph::is_prepared_for(const Job& job) {
  const std::lock_guard lock(mutex_);
  return known_schedule(job).is_prepared;
}

Graph::TaskState& Graph::state_for(const Task& task) {
  const std::pair key(task.node, task.role);
  if (const auto known = task_states_.find(key); known != task_states_.end()) return known->second;
  return task_states_.emplace(key, TaskState{Stage(task.type(), *queue_), Pool(queue_->device())})
      .first->second;
}

void Graph::retire(std::uint64_t allowed) try {
  for (; !in_flight_.empty(); in_flight_.pop_front()) {
    const InFlight& oldest = in_flight_.front();
    if (!std::all_of(oldest.commands.rbegin(), oldest.commands.rend(), is_complete)) {
      if (in_flight_.back().frame - oldest.frame < allowed) return;
      wait_for(queue_->info, oldest.commands);
    }
    if (!oldest.profiled_for) continue;
    for (const cl::Event& command : oldest.commands) {
      oldest.profiled_for->kernel_ns += command.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                        command.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    }
    oldest.profiled_for->profiled_pixels += oldest.pixels;
  }
} catch (...) {
  // The history may come from the failed frame, and one failure is reported once.
  const bool is_watched = in_flight_.front().is_watched;
  in_flight_.clear();
  for (auto& [key, state] : task_states_) state.stage.reset();
  if (!is_watched) std::rethrow_exception(current_error());
}

Events Graph::watch_last_frame() {
  const std::lock_guard lock(mutex_);
  Events commands;
  for (InFlight& each : in_flight_) {
    if (each.frame != in_flight_.back().frame) continue;
    each.is_watched = true;
    commands.insert(commands.end(), each.commands.begin(), each.commands.end());
  }
  return commands;
}

void Graph::finish() {
  refuse_forked_child();
  const std::lock_guard lock(mutex_);
  retire(0);
}

void Graph::reset() {
  const std::lock_guard lock(mutex_);
  for (auto& [key, state] : task_states_) state.stage.reset();
}

}  // namespace clcam
