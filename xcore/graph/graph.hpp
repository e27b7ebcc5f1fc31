// The steps of a chain, and how one request runs through them.
#pragma once

#include <atomic>
#include <deque>

#include "clcam/chain.hpp"
#include "clcam/pool.hpp"

namespace clcam {

struct Step {
  Step(const std::shared_ptr<Device>& device, int parent, std::string_view type,
       const FrameInfo& wish);

  int parent;
  FrameInfo wish;
  FrameInfo info;
  Handler handler;
  /// Makes an output from a result that others need too, or that is to be cropped.
  Handler copier;
  Pool results;
  Importer outputs;
  /// Whether a request has asked for its result, or for a crop of it.
  std::atomic<bool> wanted = false;
};

struct Graph {
  Graph(const std::shared_ptr<Device>& device, const FrameInfo& input_info);

  /// Throws if there is no such step.
  Step& step(int number);
  /// The output of a step, given the present parameters.
  FrameInfo resolve(int number);

  /// The step whose kernel writes a step's result. That is its parent if the step only converts
  /// the parent's RGB, which nobody else sees: the parent then writes the final format at once.
  Step& writer(Step& step);

  /// Enqueues a request's work as its fences signal, and sees to it that every `done` is called.
  /// Outputs that have not started are cancelled once `cancel_fd` is readable.
  void run(Request& request, int cancel_fd);

  std::shared_ptr<Device> device;
  FrameInfo input_info;
  std::shared_ptr<Statistics> input_statistics = std::make_shared<Statistics>();
  Importer inputs;
  std::deque<Step> steps;
};

}  // namespace clcam
