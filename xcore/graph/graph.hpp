// The one thing that runs operations, under Handler, Chain and the elements alike.
#pragma once

#include <deque>

#include "clcam/handler.hpp"
#include "graph/schedule.hpp"
#include "graph/stage.hpp"

namespace clcam {

/// Holds what lasts from frame to frame: a queue, schedules, and a Stage for each kind of task. A
/// Run takes one frame through it. Thread-safe, and a Run does not hold its lock while it waits for
/// programs.
class Graph {
 public:
  Graph(const Device& device, Priority priority);

  [[nodiscard]] const std::shared_ptr<Queue>& queue() const { return queue_; }
  /// Whether such a job has run or been prepared, so that a Run of it will compile nothing.
  [[nodiscard]] bool is_prepared_for(const Job& job);

  /// The commands of the last frame. From now on their failure is the caller's to report.
  Events watch_last_frame();
  /// Waits for every frame in flight, and throws if one failed that nobody watches.
  void finish();
  /// Forgets earlier frames.
  void reset();

 private:
  friend class Run;

  struct KnownSchedule {
    std::shared_ptr<const Schedule> schedule;
    bool is_prepared = false;
  };
  struct TaskState {
    Stage stage;
    Pool frames;  ///< For what it makes for other tasks.
  };
  /// The commands of one task, until they are known to have ended.
  struct InFlight {
    std::uint64_t frame;
    Events commands;
    bool is_watched;
    std::shared_ptr<Statistics> profiled_for;  ///< Null unless it is profiled.
    std::uint64_t pixels;
  };

  // These need the lock.
  KnownSchedule& known_schedule(const Job& job);
  TaskState& state_for(const Task& task);
  /// Forgets what has ended, and waits while more than `allowed` frames are in flight.
  void retire(std::uint64_t allowed);

  std::shared_ptr<Queue> queue_;
  std::mutex mutex_;  ///< Guards what follows, and the queue.
  std::map<std::vector<int>, KnownSchedule>
      schedules_;  ///< The latest, by the steps that it delivers.
  std::map<std::pair<Node*, int>, TaskState> task_states_;  ///< By node and role.
  std::deque<InFlight> in_flight_;
  std::uint64_t frames_ = 0;
};

}  // namespace clcam
