// Takes a chain's requests through its graph: fences, the caller's memory and callbacks.
#pragma once

#include <condition_variable>

#include "clcam/chain.hpp"
#include "graph/graph.hpp"

namespace clcam {

struct RequestResults::State {
  std::atomic<bool> is_submitted = false;
  std::mutex mutex;  ///< Guards what follows.
  std::condition_variable changed;
  std::map<int, Results> by_step;
  bool is_complete = false;  ///< Whether no more will come.
};

/// A request that has been checked, with the parameters that it had when it was submitted.
struct Submission {
  Request request;
  Job job;
  Timing timing;
  bool resets = false;  ///< Whether earlier frames are to be forgotten first.
};

/// One thread at a time, except for cancel().
class RequestRunner {
 public:
  explicit RequestRunner(Graph& graph);

  /// Enqueues a request's work as its fences signal, and sees to it that every `done` is called.
  void run(Submission& submission) noexcept;

  /// Until resume(), outputs that have not started are cancelled.
  void cancel();
  void resume();
  /// Lets go of the dma-bufs that it remembers.
  void forget_buffers() {
    for (auto& [step, importer] : importers_) importer.forget();
  }

  const std::shared_ptr<Statistics> input_statistics = std::make_shared<Statistics>();

 private:
  void throw_if_cancelled() const;
  /// Returns the index of a fence that has signalled. -1 is a fence that always has.
  [[nodiscard]] std::size_t wait_for_any(const std::vector<int>& fences) const;
  Importer& importer_for(int step, const Job& job);

  Graph& graph_;
  std::map<int, Importer> importers_;  ///< By step.
  std::atomic<bool> is_cancelling_ = false;
  UniqueFd cancel_signal_;  ///< The same, for poll().
};

}  // namespace clcam
