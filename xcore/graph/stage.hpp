// One operation at work on one stream of frames.
#pragma once

#include <array>
#include <deque>

#include "clcam/pool.hpp"
#include "graph/repacker.hpp"
#include "graph/results.hpp"

namespace clcam {

/// Gives an operation frames in the form that Ports promises: it splits fields, unpacks and packs
/// samples, and keeps neighbouring frames. Progressive frames and each field have an instance of
/// the operation, and so a history, of their own. Not thread-safe.
class Stage {
 public:
  Stage(const HandlerType& type, Queue& queue)
      : type_(type), queue_(queue), measurements_(queue.device()) {}

  /// Does nothing if that is the plan already. Returns false if the queue now awaits programs, and
  /// must then be called again once they are built.
  bool plan(const SharedParams& params, const Ports& ports);
  /// What is known before any frame.
  [[nodiscard]] Results::Contents planned_results() const;
  /// If the operation has a Reach, the inputs must be frames that nothing will write again.
  Results::Contents enqueue(Batch& batch, std::vector<Frame> inputs, const Frame& output,
                            Timing timing);
  void reset();

 private:
  struct Instance {
    std::unique_ptr<Operation> operation;
    Ports ports;
    std::vector<Repacker> unpackers;  ///< For each frame of a Call.
    Repacker packer;
  };
  struct Kept {
    std::vector<Frame> inputs;
    Timing timing;
  };

  Instance& instance(Field field) { return instances_.at(static_cast<int>(field)); }
  /// The instance that speaks for the frame.
  [[nodiscard]] const Operation& operation() const {
    return *instances_.at(static_cast<int>(fields_.front())).operation;
  }
  [[nodiscard]] std::size_t window() const { return reach_.before + 1 + reach_.after; }
  void plan_instance(Instance& each, const Params& params, const Ports& ports);
  void reserve_measurements();
  void set_measurements_aside(Batch& batch, Results::Contents& contents);

  const HandlerType& type_;
  Queue& queue_;
  std::array<Instance, 3> instances_;
  std::deque<Kept> kept_;  ///< The latest frames, oldest first.
  Pool measurements_;
  std::size_t reserved_bytes_ = 0;

  // The plan. `params_` is null while there is none.
  SharedParams params_;
  Ports ports_;
  Reach reach_;
  std::vector<Field> fields_;
  std::shared_ptr<const PlanNotes> notes_;
};

}  // namespace clcam
