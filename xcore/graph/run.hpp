// One frame's way through a graph.
#pragma once

#include "graph/graph.hpp"

namespace clcam {

/// First prepare(), and then give() the inputs and make() the outputs, in any order that gives each
/// output its inputs. A task that fails takes with it only the outputs that need it. One thread at
/// a time.
class Run {
 public:
  /// If it `is_watched`, the caller reports the failure of the commands that make() returns.
  Run(Graph& graph, const Job& job, Timing timing = {}, bool is_watched = false);

  /// Plans every task, and waits while all their programs are built at once. Returns false if it
  /// gave up waiting, and may then be called again.
  bool prepare(const KeepWaiting& keep_waiting);
  /// Throws what the first task that could not be prepared threw.
  void check() const;
  /// For a run that ends after check(): allocates what a frame would, and gives the nodes what
  /// their plans say.
  void preallocate();

  void give(int step, const Frame& input);
  /// Enqueues what an output of the job still needs. Returns all the commands that lead to it.
  const Events& make(int output, const Frame& target);
  /// Calls `visit` with the step and the Results of each operation that has been enqueued.
  void visit_results(const std::function<void(int, const Results&)>& visit) const;

 private:
  /// How far a task has come.
  struct Progress {
    std::vector<PendingProgram> awaited;
    std::exception_ptr error;
    std::optional<Frame> frame;
    Events commands;
    std::shared_ptr<const Results::Contents> results;
  };

  /// These need the graph's lock. The first returns whether it must wait for programs.
  bool plan_task(std::size_t index);
  const Progress& run_task(int index, const Frame* target);
  void enqueue_task(int index, const Frame& target);

  Graph& graph_;
  std::shared_ptr<const Schedule> schedule_;
  std::vector<Progress> progress_;
  Timing timing_;
  bool is_watched_;
  std::optional<std::uint64_t> number_;  ///< Among the graph's frames, from its first command on.
};

}  // namespace clcam
