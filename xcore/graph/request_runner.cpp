#include "graph/request_runner.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <list>

#include "frames/device_storage.hpp"
#include "graph/run.hpp"

namespace clcam {
namespace {

/// A port's buffer as a frame. Its destructor schedules the port's `done`.
class Binding {
 public:
  Binding(Queue& queue, int step, Port& port) : step(step), queue_(queue), port_(port) {}
  Binding(const Binding&) = delete;

  ~Binding() {
    give_release_fence();
    loan_.reset();
    if (const auto* own = std::get_if<Frame>(&port_.buffer); own && own->planes[0].storage) {
      // Other chains may be reading an input too, and for them this one does not wait.
      for (cl::Event& use : DeviceStorage::of(*own->planes[0].storage).last_uses(&queue_.kernels))
        commands.push_back(std::move(use));
    }
    queue_.completions.after(std::move(commands),
                             [done = std::move(port_.done), error = error,
                              transfer = transfer_](const std::exception_ptr& late) {
                               if (done) done(error ? error : late ? late : *transfer);
                             });
  }

  [[nodiscard]] int fence() const { return port_.fence.get(); }

  Frame open(Importer& importer, const FrameInfo& info, Access access) {
    if (const auto* own = std::get_if<Frame>(&port_.buffer)) return {info, own->planes};
    loan_ = importer.borrow({info, std::get<ExternalFrame>(port_.buffer).planes}, access,
                            [transfer = transfer_](const auto& failure) { *transfer = failure; });
    return loan_->frame();
  }

  void deliver() {
    if (loan_) loan_->deliver();
  }

  const int step;
  Events commands;           ///< Those that write the buffer, or lead to that.
  std::exception_ptr error;  ///< Why they could not be enqueued.

 private:
  void give_release_fence() noexcept {
    if (!port_.take_release_fence) return;
    UniqueFd fence;
    try {
      if (loan_ && !error) fence = loan_->release_fence();
    } catch (...) {
      error = current_error();
    }
    port_.take_release_fence(std::move(fence));
  }

  Queue& queue_;
  Port& port_;
  std::unique_ptr<Loan> loan_;
  /// Only the completion thread touches it.
  std::shared_ptr<std::exception_ptr> transfer_ = std::make_shared<std::exception_ptr>();
};

/// An input as read by the step that needs the longest rows. Raw data may have longer ones than its
/// label says, and each step interprets it for itself.
FrameInfo widest_reading(const Job& job, int input) {
  FrameInfo widest = job.steps.at(input).info;
  for (const Job::Step& step : job.steps) {
    if (std::ranges::count(step.edges, input, &Job::Edge::from) == 0) continue;
    try {
      const FrameInfo own = step.params->interpret(job.steps.at(input).info);
      if (own.row_bytes(0) > widest.row_bytes(0)) widest = own;
    } catch (const Error&) {
      // That step's own task will fail.
    }
  }
  return widest;
}

void publish(const Run* run, RequestResults::State& results, bool is_complete) {
  const std::lock_guard lock(results.mutex);
  if (run != nullptr)
    run->visit_results(
        [&](int step, const Results& own) { results.by_step.try_emplace(step, own); });
  results.is_complete = is_complete;
  results.changed.notify_all();
}

}  // namespace

RequestResults::RequestResults() : state_(std::make_shared<State>()) {}

Results RequestResults::of(int step) const {
  if (!state_->is_submitted) fail(Errc::invalid_argument, "the request has not been submitted");
  std::unique_lock lock(state_->mutex);
  state_->changed.wait(lock, [&] { return state_->is_complete || state_->by_step.contains(step); });
  if (state_->by_step.contains(step)) return state_->by_step.at(step);
  fail(Errc::invalid_argument, "step ", step,
       " has no results: the request failed, did not need it, or had nothing for it to do");
}

RequestRunner::RequestRunner(Graph& graph)
    : graph_(graph), cancel_signal_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!cancel_signal_) fail_with_errno("cannot create an eventfd");
}

void RequestRunner::cancel() {
  is_cancelling_ = true;
  eventfd_write(cancel_signal_.get(), 1);
}

void RequestRunner::resume() {
  eventfd_t count = 0;
  eventfd_read(cancel_signal_.get(), &count);
  is_cancelling_ = false;
}

void RequestRunner::throw_if_cancelled() const {
  if (is_cancelling_) fail(Errc::cancelled, "the request was flushed");
}

std::size_t RequestRunner::wait_for_any(const std::vector<int>& fences) const {
  std::size_t ready = std::ranges::find(fences, -1) - fences.begin();
  if (ready > 0) {
    std::vector<pollfd> fds{{cancel_signal_.get(), POLLIN, 0}};
    for (const int fence : fences) fds.push_back({fence, POLLIN, 0});
    poll_fds(fds, ready == fences.size() ? -1 : 0);
    const auto signalled =
        std::find_if(fds.begin() + 1, fds.end(), [](auto fd) { return fd.revents != 0; });
    if (signalled != fds.end()) ready = signalled - fds.begin() - 1;
  }
  throw_if_cancelled();
  return ready;
}

Importer& RequestRunner::importer_for(int step, const Job& job) {
  const Node* node = job.steps.at(step).node;
  return importers_
      .try_emplace(step, graph_.queue(), node != nullptr ? node->statistics : input_statistics)
      .first->second;
}

void RequestRunner::run(Submission& submission) noexcept {
  Request& request = submission.request;
  const Job& job = submission.job;
  Queue& queue = *graph_.queue();
  std::list<Binding> inputs;
  inputs.emplace_back(queue, Chain::input, request.input);
  for (auto& [step, port] : request.further_inputs) inputs.emplace_back(queue, step, port);

  std::optional<Run> run;
  std::exception_ptr stopped;  // What fails every output that has not started.
  try {
    if (submission.resets) graph_.reset();
    throw_if_cancelled();
    run.emplace(graph_, job, submission.timing, true);
    while (!run->prepare([this] { return !is_cancelling_; })) throw_if_cancelled();
    for (Binding& input : inputs) {
      std::ignore = wait_for_any({input.fence()});
      if (input.fence() != -1) check_signalled(input.fence());
      const Frame frame =
          input.open(importer_for(input.step, job), widest_reading(job, input.step), Access::read);
      run->give(input.step, {job.steps.at(input.step).info, frame.planes});
    }
    ++input_statistics->frames;
  } catch (...) {
    stopped = current_error();
  }

  std::vector<int> waiting;  // Indices of outputs,
  std::vector<int> fences;   // and their fences.
  for (const Request::Output& output : request.outputs) {
    waiting.push_back(static_cast<int>(waiting.size()));
    fences.push_back(output.port.fence.get());
  }
  while (!waiting.empty()) {
    std::size_t next = 0;
    try {
      if (!stopped) next = wait_for_any(fences);
    } catch (...) {
      stopped = current_error();
    }
    const int index = waiting.at(next);
    waiting.erase(waiting.begin() + next);
    fences.erase(fences.begin() + next);

    Binding output(queue, request.outputs[index].step, request.outputs[index].port);
    try {
      if (stopped) std::rethrow_exception(stopped);
      const Frame target = output.open(importer_for(output.step, job),
                                       job.steps.at(output.step).info, Access::write);
      output.commands = run.value().make(index, target);
      output.deliver();
    } catch (...) {
      output.error = current_error();
    }
    publish(run ? &*run : nullptr, request.results.state(), waiting.empty());
    if (waiting.empty()) inputs.clear();
  }
}

}  // namespace clcam
