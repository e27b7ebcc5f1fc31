#include "clcam/chain.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "device/runtime.hpp"
#include "frames/overlap.hpp"
#include "graph/graph.hpp"

namespace clcam {
namespace {

/// Whether what a buffer says of its colour agrees with what the step reads or writes.
bool has_label(const FrameInfo& buffer, const FrameInfo& step) {
  const Colorimetry wanted = step.with_defaults().colorimetry;
  const Colorimetry stated = buffer.colorimetry.or_else(wanted);
  const Model model = step.format->model;
  return model == Model::bayer || buffer.colorimetry == step.colorimetry ||
         (stated.range == wanted.range && stated.same_light(wanted) &&
          (model != Model::yuv || stated.matrix == wanted.matrix));
}

/// Throws if an output would overwrite the input or another output.
void check_apart(const Request& request) {
  const auto footprint = [](const Port& port) {
    return std::visit([](const auto& buffer) { return Footprint(buffer); }, port.buffer);
  };
  std::vector<Footprint> earlier{footprint(request.input)};
  for (const auto& output : request.outputs) {
    const Footprint own = footprint(output.port);
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      if (!own.overlaps(earlier[i])) continue;
      fail(Errc::invalid_argument,
           i == 0 ? "the input" : text("the output of step ", request.outputs[i - 1].step),
           " and the output of step ", output.step, " are the same memory, in whole or in part");
    }
    earlier.push_back(own);
  }
}

void check_port(const Port& port, const FrameInfo& wanted, const Device& device, int step) {
  const FrameInfo& info = std::visit(
      [](const auto& b) -> auto& { return b.info; }, port.buffer);
  if (const auto* frame = std::get_if<Frame>(&port.buffer)) {
    frame->validate();
    if (frame->planes[0].storage->device().get() != &device) {
      fail(Errc::invalid_argument, "the frame belongs to another device than the chain");
    }
  } else {
    validate(std::get<ExternalFrame>(port.buffer));
  }
  if (info.format != wanted.format || info.size() != wanted.size()) {
    fail(Errc::invalid_argument, "step ", step, " has ", wanted.format->name, " of ", wanted.width,
         'x', wanted.height, ", but its buffer is ", info.format->name, " of ", info.width, 'x',
         info.height);
  }
  if (!has_label(info, wanted)) {
    fail(Errc::invalid_argument, "step ", step, " has the colorimetry ",
         wanted.with_defaults().colorimetry.to_string(), ", but its buffer is labelled ",
         info.colorimetry.to_string(), "; give the step that label when you add it");
  }
}

/// The steps and crops that a request asks for.
using Route = std::vector<std::pair<int, std::optional<Rect>>>;

Route route_of(const Request& request) {
  Route route;
  for (const auto& output : request.outputs) route.emplace_back(output.step, output.crop);
  return route;
}

/// Whether the device can take the buffer with no wait for a fence or a copy.
bool is_at_hand(const Port& port, const Device& device) {
  const auto* external = std::get_if<ExternalFrame>(&port.buffer);
  return !port.fence &&
         (external == nullptr || (device.info().host_memory == HostMemoryPath::in_place &&
                                  std::holds_alternative<HostMemory>(external->planes[0].memory)));
}

}  // namespace

struct Chain::State {
  /// A request, or a change of settings that must wait for the requests before it.
  using Task = std::variant<Request, std::function<void()>>;

  Graph graph;
  UniqueFd cancel{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  /// Serialises the callers. The worker never takes it, and the steps are fixed once it has work.
  std::mutex api{};
  bool prepared = false;
  bool ending = false;
  Route planned{};  ///< That of the last request, unless a setting has changed since.

  std::mutex mutex{};  ///< Guards what follows. Take it after `api`.
  std::condition_variable changed{};
  std::deque<Task> tasks{};  ///< The first stays in place while the worker runs it.
  std::size_t requests = 0;
  bool closing = false;
  std::thread worker{};

  void work() {
    std::unique_lock lock(mutex);
    while (changed.wait(lock, [this] { return closing || !tasks.empty(); }), !tasks.empty()) {
      Task task = std::move(tasks.front());
      lock.unlock();
      auto* request = std::get_if<Request>(&task);
      request != nullptr ? graph.run(*request, cancel.get()) : std::get<1>(task)();
      lock.lock();
      requests -= request != nullptr ? 1 : 0;
      tasks.pop_front();
      changed.notify_all();
    }
  }

  void in_order(const std::function<void()>& change) {
    planned.clear();
    const std::lock_guard lock(mutex);
    tasks.empty() ? change() : void(tasks.emplace_back(change));
  }

  /// A request that cannot wait for anything, the compiler included, is quicker to run than to
  /// hand to the worker.
  bool runs_at_once(const Request& request) {
    const auto at_hand = [this](const Port& port) { return is_at_hand(port, *graph.device); };
    const std::lock_guard lock(mutex);
    return tasks.empty() && route_of(request) == planned && at_hand(request.input) &&
           std::ranges::all_of(request.outputs, at_hand, &Request::Output::port) &&
           graph.device->runtime().waiter.is_idle();
  }

  void wait_for_worker() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return tasks.empty(); });
  }

  void fix_steps() {
    if (prepared) return;
    if (graph.steps.empty()) fail(Errc::invalid_argument, "the chain has no handler");
    for (int number = 1; std::cmp_less_equal(number, graph.steps.size()); ++number) {
      graph.step(number).info = graph.resolve(number);
    }
    prepared = true;
  }

  FrameInfo info(int step) {
    return prepared && step != input ? graph.step(step).info : graph.resolve(step);
  }
};

Chain::Chain(const std::shared_ptr<Device>& device, const FrameInfo& input_info) {
  input_info.validate();
  state_.reset(new State{Graph(device, input_info)});
  if (!state_->cancel) fail_with_errno("cannot create an eventfd");
  state_->worker = std::thread(&State::work, state_.get());
}

Chain::~Chain() {
  {
    const std::lock_guard api(state_->api);
    state_->ending = true;
  }
  flush();
  {
    const std::lock_guard lock(state_->mutex);
    state_->closing = true;
  }
  state_->changed.notify_all();
  state_->worker.join();
}

int Chain::add(int parent, std::string_view handler, const FrameInfo& output) {
  const std::lock_guard lock(state_->api);
  if (state_->prepared) fail(Errc::invalid_argument, "a chain cannot grow once it is prepared");
  Graph& graph = state_->graph;
  if (parent != input) graph.step(parent);
  if (output.width != 0 || output.height != 0) {
    FrameInfo{graph.input_info.format, output.width, output.height}.validate();
  }
  graph.steps.emplace_back(graph.device, parent, handler, output);
  return static_cast<int>(graph.steps.size());
}

void Chain::set(int step, std::string_view name, const Value& value) {
  const auto change = handler(step).stage(name, value);
  const std::lock_guard lock(state_->api);
  state_->in_order(change);
}

Handler& Chain::handler(int step) const {
  const std::lock_guard lock(state_->api);
  return state_->graph.step(step).handler;
}

int Chain::steps() const {
  const std::lock_guard lock(state_->api);
  return static_cast<int>(state_->graph.steps.size());
}

const Statistics& Chain::input_statistics() const { return *state_->graph.input_statistics; }

FrameInfo Chain::info(int step) const {
  const std::lock_guard lock(state_->api);
  return state_->info(step);
}

void Chain::prepare() {
  const std::lock_guard lock(state_->api);
  const bool was_prepared = state_->prepared;
  state_->fix_steps();
  try {
    for (Step& step : state_->graph.steps) {
      step.handler.configure(state_->info(step.parent), step.info);
      // A step with a reader gives its own output through the copier.
      if (step.parent == input) continue;
      Step& parent = state_->graph.step(step.parent);
      parent.copier.configure(parent.info, parent.info);
      if (&state_->graph.writer(step) == &parent) {
        parent.handler.configure(state_->info(parent.parent), step.info);
      }
    }
  } catch (const Error&) {
    // The caller may mend a parameter, and with it a step's size.
    state_->prepared = was_prepared;
    throw;
  }
}

void Chain::submit(Request request) {
  const std::lock_guard api(state_->api);
  if (state_->ending) fail(Errc::cancelled, "the chain is being destroyed");
  state_->fix_steps();
  Graph& graph = state_->graph;
  if (request.outputs.empty()) fail(Errc::invalid_argument, "the request has no output");
  check_port(request.input, graph.input_info, *graph.device, input);
  for (const auto& output : request.outputs) {
    const Step& step = graph.step(output.step);
    check_port(output.port, step.info, *graph.device, output.step);
    const bool of_input = step.handler.type().abilities.crops;
    if (output.crop) state_->info(of_input ? step.parent : output.step).validate_area(*output.crop);
  }
  check_apart(request);
  if (state_->runs_at_once(request)) return graph.run(request, -1);
  const std::lock_guard lock(state_->mutex);
  if (state_->requests >= most_waiting_requests) {
    fail(Errc::limit, most_waiting_requests, " requests are waiting already, which is the limit");
  }
  ++state_->requests;
  state_->planned = route_of(request);
  state_->tasks.emplace_back(std::move(request));
  state_->changed.notify_all();
}

void Chain::flush() {
  Graph& graph = state_->graph;
  const auto drained = std::make_shared<std::promise<void>>();
  {
    const std::lock_guard api(state_->api);
    eventfd_write(state_->cancel.get(), 1);
    state_->wait_for_worker();
    eventfd_t count = 0;
    eventfd_read(state_->cancel.get(), &count);
    graph.inputs.forget();
    for (Step& step : graph.steps) step.outputs.forget();
    // A cancelled request has planned nothing.
    state_->planned.clear();
    // Completions run in order, so this one comes after those of every request.
    graph.device->runtime().waiter.after({}, [drained](const auto&) { drained->set_value(); });
  }
  // Without the lock, since a completion may call the chain.
  drained->get_future().wait();
}

void Chain::reset() {
  const std::lock_guard api(state_->api);
  for (Step& step : state_->graph.steps) state_->in_order([&step] { step.handler.reset(); });
}

}  // namespace clcam
