// A Chain is a graph, the steps that describe it, and a thread for requests that must wait.
#include "clcam/chain.hpp"

#include <algorithm>
#include <future>

#include "device/process.hpp"
#include "graph/request_checks.hpp"
#include "graph/request_runner.hpp"
#include "graph/run.hpp"

namespace clcam {
namespace {

/// A step as the caller added it.
struct Step {
  std::unique_ptr<Handler> handler;  ///< Null for an input.
  std::vector<int> parents;
  FrameInfo stated;   ///< What the caller said of its frames.
  FrameInfo fixed{};  ///< All about them, once the chain is prepared.

  [[nodiscard]] bool crops_its_input() const {
    return handler->type().abilities.crops && parents.size() == 1;
  }
};

/// What the caller has stated, and for the rest what the handler proposes.
FrameInfo complete(const FrameInfo& stated, const FrameInfo& proposal) {
  FrameInfo info = proposal;
  if (stated.format != nullptr) info.format = stated.format;
  if (stated.width != 0 || stated.height != 0) {
    info.width = stated.width;
    info.height = stated.height;
    info.outer = stated.outer;
    info.pixel_aspect = stated.pixel_aspect;
    info.interlaced &= stated.interlaced;
  }
  info.colorimetry = stated.colorimetry;
  info.chroma_site = stated.chroma_site;
  info.validate();
  return info.derived_from(proposal);
}

/// Whether the device can take the buffer with no wait for a fence or a copy.
bool is_at_hand(const Port& port, const DeviceInfo& device) {
  const auto* external = std::get_if<ExternalFrame>(&port.buffer);
  return !port.fence &&
         (external == nullptr || (device.host_memory == HostMemoryPath::in_place &&
                                  std::holds_alternative<HostMemory>(external->planes[0].memory)));
}

}  // namespace

struct Chain::State {
  State(const std::shared_ptr<Device>& device, Priority priority)
      : device(device), graph(*device, priority), runner(graph) {}

  std::shared_ptr<Device> device;

  /// Serialises the callers, and guards what follows. The worker never takes it.
  std::mutex api;
  std::vector<Step> steps;
  bool is_fixed = false;
  bool refuses_requests = false;
  bool resets = false;  ///< Whether the next request is to forget earlier frames.
  std::uint64_t submitted = 0;

  Graph graph;
  RequestRunner runner;

  std::mutex mutex;  ///< Guards what follows. Take it after `api`.
  std::condition_variable changed;
  std::deque<Submission> waiting;  ///< The first stays in place while the worker runs it.
  bool worker_must_stop = false;
  std::thread worker;

  Step& step(int number) {
    if (number < 0 || number >= std::ssize(steps))
      fail(Errc::invalid_argument, "step ", number, " is not in this chain, whose last is ",
           steps.size() - 1);
    return steps[number];
  }

  Handler& handler(int number) {
    if (!step(number).handler)
      fail(Errc::invalid_argument, "step ", number, " is an input, not a handler");
    return *step(number).handler;
  }

  int add(Step step) {
    if (is_fixed) fail(Errc::invalid_argument, "a chain cannot grow once it is prepared");
    steps.push_back(std::move(step));
    return static_cast<int>(steps.size()) - 1;
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the chain is long.
  FrameInfo info(int number) {
    const Step& own = step(number);
    if (is_fixed) return own.fixed;
    if (!own.handler) return own.stated;
    std::vector<FrameInfo> inputs;
    inputs.reserve(own.parents.size());
    for (const int parent : own.parents) inputs.push_back(info(parent));
    return complete(own.stated, own.handler->parameters().propose(inputs));
  }

  void fix_steps() {
    if (is_fixed) return;
    if (std::ranges::none_of(steps, [](const Step& each) { return each.handler != nullptr; }))
      fail(Errc::invalid_argument, "the chain has no handler");
    for (int number = 0; number < std::ssize(steps); ++number) steps[number].fixed = info(number);
    is_fixed = true;
  }

  /// The steps with their present parameters, and what the request asks of them.
  Job job_of(const Request& request) {
    fix_steps();
    Job job;
    job.steps.reserve(steps.size());
    for (const Step& each : steps) {
      Job::Step& own = job.steps.emplace_back(Job::Step{each.fixed});
      if (!each.handler) continue;
      own.node = &each.handler->node();
      own.params = own.node->params();
      for (const int parent : each.parents)
        own.edges.push_back({.from = parent, .number = static_cast<int>(own.edges.size())});
    }
    for (const auto& [number, name, value] : request.controls) {
      const Change change = parse_change(handler(number).type(), name, value);
      job.steps[number].params = change(job.steps[number].params);
    }
    for (const Request::Output& output : request.outputs) {
      std::optional<Area> crop = output.fine_crop;
      if (!crop && output.crop) crop = Area::of(*output.crop);
      const Abilities& can = handler(output.step).type().abilities;
      if (crop) {
        const Step& own = steps[output.step];
        info(own.crops_its_input() ? own.parents.front() : output.step).validate_crop(*crop);
      }
      const auto* frame = std::get_if<Frame>(&output.port.buffer);
      const bool is_empty = frame != nullptr && !frame->planes[0].storage;
      job.outputs.push_back({output.step, crop, !(is_empty && can.only_measures)});
    }
    return job;
  }

  /// The compiler works without `api`, so that requests go on.
  void prepare(const std::function<std::vector<Job>()>& list_jobs) {
    std::unique_lock lock(api);
    const bool was_fixed = is_fixed;
    try {
      const std::vector<Job> jobs = list_jobs();
      lock.unlock();
      std::vector<Run> runs;
      runs.reserve(jobs.size());
      // Start all of their programs before waiting for any.
      for (const Job& job : jobs) runs.emplace_back(graph, job).prepare([] { return false; });
      for (Run& run : runs) {
        run.prepare({});
        run.check();
        run.preallocate();
      }
    } catch (const Error&) {
      // The caller may mend a parameter, and with it a step's size.
      if (!lock) lock.lock();
      is_fixed = was_fixed || submitted > 0;
      throw;
    }
  }

  /// A request that cannot wait for anything, the compiler included, is quicker to run than to
  /// hand to the worker.
  bool runs_at_once(const Submission& submission) {
    const Request& request = submission.request;
    const Queue& queue = *graph.queue();
    const auto at_hand = [&queue](const Port& port) { return is_at_hand(port, queue.info); };
    if (const std::lock_guard lock(mutex); !waiting.empty()) return false;
    return at_hand(request.input) &&
           std::ranges::all_of(request.further_inputs, at_hand, &Request::Input::port) &&
           std::ranges::all_of(request.outputs, at_hand, &Request::Output::port) &&
           !queue.gives_way() && queue.completions.is_idle() &&
           graph.is_prepared_for(submission.job);
  }

  void hand_to_worker(Submission submission) {
    const std::lock_guard lock(mutex);
    if (waiting.size() >= most_waiting_requests)
      fail(Errc::limit, most_waiting_requests, " requests are waiting already, which is the limit");
    if (!worker.joinable()) worker = start_thread("clcam-chain", [this] { work(); });
    submission.request.results.state().is_submitted = true;
    waiting.push_back(std::move(submission));
    changed.notify_all();
  }

  void work() {
    std::unique_lock lock(mutex);
    while (changed.wait(lock, [this] { return worker_must_stop || !waiting.empty(); }),
           !waiting.empty()) {
      {
        Submission submission = std::move(waiting.front());
        lock.unlock();
        runner.run(submission);
      }
      lock.lock();
      waiting.pop_front();
      changed.notify_all();
    }
  }

  /// Whether the caller is a callback of this chain.
  bool is_own_thread() {
    const std::lock_guard lock(mutex);
    return graph.queue()->completions.is_current() || worker.get_id() == std::this_thread::get_id();
  }

  void flush() {
    const auto drained = std::make_shared<std::promise<void>>();
    {
      const std::lock_guard callers(api);
      runner.cancel();
      std::unique_lock lock(mutex);
      changed.wait(lock, [this] { return waiting.empty(); });
      runner.resume();
      runner.forget_buffers();
      // Callbacks run in order, so this one comes after those of every request.
      graph.queue()->completions.after({}, [drained](const auto&) { drained->set_value(); });
    }
    // Without the lock, since a callback may call the chain.
    drained->get_future().wait();
  }

  void close() {
    std::unique_lock lock(api);
    refuses_requests = true;
    lock.unlock();
    flush();
    lock = std::unique_lock(mutex);
    worker_must_stop = true;
    lock.unlock();
    changed.notify_all();
    if (worker.joinable()) worker.join();
  }
};

Chain::Chain(const std::shared_ptr<Device>& device, const FrameInfo& input_info,
             Priority priority) {
  if (!device) fail(Errc::invalid_argument, "a chain needs a device");
  state_ = std::make_shared<State>(device, priority);
  add_input(input_info);
}

Chain::~Chain() {
  if (is_forked_child()) {
    // Its threads are not in this process, so it cannot be taken down.
    std::ignore = new (std::nothrow) std::shared_ptr(std::move(state_));
  } else if (state_->is_own_thread()) {
    start_detached_thread("clcam-release", [state = std::move(state_)] { state->close(); });
  } else {
    state_->close();
  }
}

int Chain::add(int parent, std::string_view handler, const FrameInfo& output) {
  return add_joining({parent}, handler, output);
}

int Chain::add_joining(const std::vector<int>& parents, std::string_view handler,
                       const FrameInfo& output) {
  const std::lock_guard lock(state_->api);
  for (const int parent : parents) state_->step(parent);
  if (output.width != 0 || output.height != 0) {
    const Format* format = output.is_data() ? output.format : state_->steps.front().stated.format;
    FrameInfo{format, output.width, output.height}.validate();
  }
  auto own = std::make_unique<Handler>(handler, state_->device);
  own->type().check_input_count(parents.size());
  return state_->add({std::move(own), parents, output});
}

int Chain::add_input(const FrameInfo& info) {
  info.validate();
  const std::lock_guard lock(state_->api);
  return state_->add({nullptr, {}, info});
}

void Chain::set(int step, std::string_view name, const Value& value) {
  handler(step).set(name, value);
}

Handler& Chain::handler(int step) const {
  const std::lock_guard lock(state_->api);
  return state_->handler(step);
}

int Chain::steps() const {
  const std::lock_guard lock(state_->api);
  return static_cast<int>(state_->steps.size()) - 1;
}

bool Chain::is_input(int step) const {
  const std::lock_guard lock(state_->api);
  return !state_->step(step).handler;
}

const Statistics& Chain::input_statistics() const { return *state_->runner.input_statistics; }

FrameInfo Chain::info(int step) const {
  const std::lock_guard lock(state_->api);
  return state_->info(step);
}

void Chain::prepare() {
  state_->prepare([this] {
    Job every_step = state_->job_of({});
    Job zoomed = every_step;
    Job leaves = every_step;  // These may be fused.
    const auto& steps = state_->steps;
    for (int number = 0; number < std::ssize(steps); ++number) {
      const Step& step = steps[number];
      if (!step.handler) continue;
      const auto reads_it = [number](const Step& other) {
        return std::ranges::count(other.parents, number) > 0;
      };
      every_step.outputs.push_back({number});
      if (std::ranges::none_of(steps, reads_it)) leaves.outputs.push_back({number});
      if (!step.crops_its_input()) continue;
      // A fractional offset selects the kernels that any zoom uses.
      Area moved = Area::of(steps[step.parents.front()].fixed.size());
      moved.x = 0.001;
      zoomed.outputs.push_back({number, moved});
    }
    // The likeliest goes last, so that the first request finds its plans in place.
    return std::vector{zoomed, every_step, leaves};
  });
}

void Chain::prepare(const Request& like) {
  if (like.outputs.empty()) fail(Errc::invalid_argument, "the request has no output");
  state_->prepare([&] { return std::vector{state_->job_of(like)}; });
}

void Chain::submit(Request request) {
  refuse_forked_child();
  const std::shared_ptr<State> state = state_;
  const std::lock_guard lock(state->api);
  if (state->refuses_requests) fail(Errc::cancelled, "the chain is being destroyed");
  if (request.outputs.empty()) fail(Errc::invalid_argument, "the request has no output");
  if (request.results.state().is_submitted)
    fail(Errc::invalid_argument, "the results are those of an earlier request");
  Job job = state->job_of(request);
  check_buffers(request, job, *state->device);
  const Timing timing{state->submitted, request.timestamp_ns};
  Submission submission{std::move(request), std::move(job), timing, state->resets};
  if (state->runs_at_once(submission)) {
    submission.request.results.state().is_submitted = true;
    state->runner.run(submission);
  } else {
    state->hand_to_worker(std::move(submission));
  }
  ++state->submitted;
  state->resets = false;
}

void Chain::flush() {
  refuse_forked_child();
  const std::shared_ptr<State> state = state_;
  if (state->is_own_thread())
    fail(Errc::invalid_argument,
         "a chain cannot be flushed from its own callback, for which it would wait");
  state->flush();
  state->graph.finish();
}

void Chain::reset() {
  const std::lock_guard lock(state_->api);
  state_->resets = true;
}

}  // namespace clcam
