#include "graph/run.hpp"

#include <algorithm>

#include "device/process.hpp"
#include "graph/intermediate.hpp"
#include "logging.hpp"

namespace clcam {
namespace {

constexpr std::uint64_t most_frames_in_flight = 8;
/// Results are fetched early while the host has mapped one within this many frames.
constexpr std::uint64_t prefetch_memory = 8;

bool wait_until_built(const PendingProgram& program, const KeepWaiting& keep_waiting) {
  while (!is_ready(program)) {
    if (keep_waiting && !keep_waiting()) return false;
    program.wait_for(std::chrono::milliseconds(5));
  }
  return true;
}

void prefetch_if_likely_mapped(const Frame& frame, const Statistics& statistics) {
  const std::uint64_t mapped = statistics.last_mapped;
  DeviceStorage& storage = DeviceStorage::of(*frame.planes[0].storage);
  if (mapped != 0 && statistics.frames <= mapped + prefetch_memory && !storage.lent)
    storage.prefetch();
}

}  // namespace

Run::Run(Graph& graph, const Job& job, Timing timing, bool is_watched)
    : graph_(graph), timing_(timing), is_watched_(is_watched) {
  refuse_forked_child();
  const std::lock_guard lock(graph.mutex_);
  schedule_ = graph.known_schedule(job).schedule;
  progress_.resize(schedule_->tasks.size());
}

bool Run::plan_task(std::size_t index) {
  const Task& task = schedule_->tasks[index];
  Progress& progress = progress_[index];
  if (task.role == Task::input || progress.error) return false;
  try {
    if (graph_.state_for(task).stage.plan(task.params, task.ports)) return false;
  } catch (...) {
    progress.error = current_error();
  }
  progress.awaited = graph_.queue_->take_awaited();
  if (progress.error) progress.awaited.clear();
  return !progress.error;
}

bool Run::prepare(const KeepWaiting& keep_waiting) {
  for (;;) {
    for (Progress& progress : progress_) {
      for (; !progress.awaited.empty(); progress.awaited.pop_back()) {
        if (!wait_until_built(progress.awaited.back(), keep_waiting)) return false;
        try {
          progress.awaited.back().get();
        } catch (...) {
          progress.error = std::current_exception();
        }
      }
    }
    const std::lock_guard lock(graph_.mutex_);
    bool must_wait = false;
    for (std::size_t i = 0; i < progress_.size(); ++i) must_wait |= plan_task(i);
    if (must_wait) continue;
    for (auto& [delivered, known] : graph_.schedules_) {
      if (known.schedule != schedule_) continue;
      known.is_prepared =
          std::ranges::none_of(progress_, [](auto& each) { return each.error != nullptr; });
    }
    return true;
  }
}

void Run::check() const {
  for (const Progress& progress : progress_) {
    if (progress.error) std::rethrow_exception(progress.error);
  }
}

void Run::preallocate() try {
  const std::lock_guard lock(graph_.mutex_);
  for (int index = 0; index < std::ssize(schedule_->tasks); ++index) {
    const Task& task = schedule_->tasks[index];
    if (task.role == Task::input) continue;
    Graph::TaskState& state = graph_.state_for(task);
    if (std::ranges::count(schedule_->last_tasks, index) == 0 && !task.only_measures())
      allocate_now(*state.frames.acquire(task.ports.output).planes[0].storage, *graph_.queue_);
    // The results of frames in flight stay. And another thread may have planned the stage anew.
    if (task.role == Task::operation && graph_.in_flight_.empty() && !plan_task(index) &&
        !progress_[index].error)
      task.node->publish(
          Results(std::make_shared<Results::Contents>(state.stage.planned_results())));
  }
} catch (const cl::Error& error) {
  throw to_error(error);
}

void Run::give(int step, const Frame& input) {
  for (std::size_t i = 0; i < progress_.size(); ++i) {
    if (schedule_->tasks[i].step == step) progress_[i].frame = input;
  }
}

const Events& Run::make(int output, const Frame& target) try {
  const std::lock_guard lock(graph_.mutex_);
  if (!number_) {
    graph_.retire(most_frames_in_flight - 1);
    number_ = graph_.frames_++;
  }
  const int last = schedule_->last_tasks.at(output);
  const Progress& progress = run_task(last, &target);
  if (!schedule_->tasks[last].only_measures())
    prefetch_if_likely_mapped(target, *schedule_->tasks[last].node->statistics);
  return progress.commands;
} catch (const cl::Error& error) {
  throw to_error(error);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain is long.
const Run::Progress& Run::run_task(int index, const Frame* target) {
  const Task& task = schedule_->tasks.at(index);
  Progress& progress = progress_.at(index);
  if (progress.error) std::rethrow_exception(progress.error);
  if (progress.frame) return progress;
  if (task.role == Task::input) fail(Errc::invalid_argument, "input ", task.step, " has no frame");
  try {
    for (const int source : task.sources) {
      const Events& earlier = run_task(source, nullptr).commands;
      progress.commands.insert(progress.commands.end(), earlier.begin(), earlier.end());
    }
    if (task.only_measures()) target = &progress_.at(task.sources[0]).frame.value();
    enqueue_task(index, target != nullptr
                            ? *target
                            : graph_.state_for(task).frames.acquire(task.ports.output));
  } catch (...) {
    progress.error = current_error();
    std::rethrow_exception(progress.error);
  }
  return progress;
}

void Run::enqueue_task(int index, const Frame& target) {
  const Task& task = schedule_->tasks[index];
  Progress& progress = progress_[index];
  Queue& queue = *graph_.queue_;
  Stage& stage = graph_.state_for(task).stage;
  // Since prepare(), the stage may have served another schedule. A Kernel keeps 32 variants, so
  // this waits for a program, with the lock held, only if ours has been evicted meanwhile.
  while (!stage.plan(task.params, task.ports)) {
    for (const PendingProgram& program : queue.take_awaited()) program.get();
  }

  std::vector<Frame> inputs;
  inputs.reserve(task.sources.size());
  for (const int source : task.sources) inputs.push_back(progress_[source].frame.value());
  const bool is_profiled = task.node->is_profiled;
  const std::shared_ptr<Statistics>& statistics = task.node->statistics;
  Batch batch(queue, statistics, is_profiled);
  const auto results = std::make_shared<Results::Contents>();
  try {
    *results = stage.enqueue(batch, std::move(inputs), target, timing_);
    queue.flush();
  } catch (...) {
    // Its history may be half updated.
    stage.reset();
    throw;
  }
  progress.frame = target;
  progress.results = results;
  progress.commands.insert(progress.commands.end(), batch.events().begin(), batch.events().end());

  const bool is_operation = task.role == Task::operation;
  const Size size = (task.sources.empty() ? target.info : task.ports.inputs.front().info).size();
  graph_.in_flight_.push_back({number_.value(), batch.events(), is_watched_,
                               is_profiled ? statistics : nullptr,
                               is_operation ? std::uint64_t{1} * size.width * size.height : 0});
  if (!is_operation) return;
  for (int i = 0; i < std::ssize(task.sources); ++i) {
    const int source = task.sources[i];
    if (schedule_->tasks[source].role >= Task::copy_of_first_input)
      results->crops[i] = progress_[source].results->notes;
  }
  task.node->publish(Results(results));
  const std::uint64_t frames = ++statistics->frames;
  Log{LogLevel::frame}(task.node->type.name, " enqueued frame ", frames, " as ",
                       batch.events().size(), " commands");
}

void Run::visit_results(const std::function<void(int, const Results&)>& visit) const {
  for (std::size_t i = 0; i < progress_.size(); ++i) {
    if (progress_[i].results && schedule_->tasks[i].role == Task::operation)
      visit(schedule_->tasks[i].step, Results(progress_[i].results));
  }
}

}  // namespace clcam
