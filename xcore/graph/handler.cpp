// A Handler is a graph of one node.
#include "clcam/handler.hpp"

#include <algorithm>

#include "frames/device_storage.hpp"
#include "graph/run.hpp"

namespace clcam {
namespace {

void check_frame(const Device& device, const Frame& frame) {
  frame.validate();
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    if (frame.planes.at(p).storage->device().get() != &device)
      fail(Errc::invalid_argument, "a frame belongs to another device than the handler");
  }
}

void check_apart(const Frame& in, const Frame& out) {
  for (int p = 0; p < in.info.format->planes(); ++p) {
    for (int q = 0; q < out.info.format->planes(); ++q) {
      if (in.planes.at(p).storage == out.planes.at(q).storage)
        fail(Errc::invalid_argument, "input and output share their storage");
    }
  }
  const auto& read = DeviceStorage::of(*in.planes[0].storage).origin;
  const auto& written = DeviceStorage::of(*out.planes[0].storage).origin;
  if (read && written && read->overlaps(*written)) {
    fail(Errc::invalid_argument, "input and output overlap in the caller's memory");
  }
}

/// An input as the graph takes it. A visible part becomes a view where one can express it, which
/// costs nothing, and otherwise the area of an edge.
std::pair<Frame, Job::Edge> as_source(const Handler::Input& input, const Snapshot& parameters) {
  Frame frame = input.frame;
  frame.info.validate();
  const Rect visible = input.visible.value_or(Rect{0, 0, frame.info.width, frame.info.height});
  const Size size = input.size == Size() ? visible.size() : input.size;
  frame.info.validate_area(visible);
  if (visible.size() == frame.info.size() && size == visible.size()) return {frame, {}};
  // The defaults of colour depend on the size, which must be that of the whole frame.
  frame.info.colorimetry = parameters.interpret(frame.info).colorimetry;
  frame.info = frame.info.with_defaults();
  if (frame.can_view(visible) && size == visible.size()) return {frame.view(visible), {}};
  return {frame, {0, Area::of(visible), size}};
}

bool wants_only_results(const HandlerType& type, const Handler::Request& request) {
  return type.abilities.only_measures && !request.output.planes[0].storage;
}

/// The inputs are the first steps, and `frames` receives theirs.
Job job_of(Node& node, const Handler::Request& request, std::vector<Frame>& frames) {
  if (&request.parameters.type() != &node.type)
    fail(Errc::invalid_argument, "the parameters are those of ", request.parameters.type().name);
  node.type.check_input_count(request.inputs.size());
  request.output.info.validate();
  Job job;
  job.steps.reserve(request.inputs.size() + 1);
  Job::Step own{request.output.info, &node, request.parameters.params()};
  for (const Handler::Input& input : request.inputs) {
    auto [frame, edge] = as_source(input, request.parameters);
    edge.from = static_cast<int>(job.steps.size());
    edge.number = input.number.value_or(edge.from);
    if (std::ranges::count(own.edges, edge.number, &Job::Edge::number) > 0)
      fail(Errc::invalid_argument, "two inputs have the number ", edge.number);
    own.edges.push_back(edge);
    job.steps.push_back({frame.info});
    frames.push_back(std::move(frame));
  }
  job.outputs.push_back(
      {static_cast<int>(job.steps.size()), {}, !wants_only_results(node.type, request)});
  job.steps.push_back(std::move(own));
  return job;
}

Job job_of(Node& node, const Handler::Request& request) {
  std::vector<Frame> unused;
  return job_of(node, request, unused);
}

/// What working_parameters() remembers.
struct Trials {
  std::optional<Snapshot> working;
  /// The last parameters that did not work, and the inputs that they did not work for.
  std::optional<std::pair<Snapshot, std::vector<FrameInfo>>> rejected;
  /// The run that waits for the programs of other parameters, and its graph.
  std::shared_ptr<Graph> graph;
  std::optional<Run> run;
  std::optional<Snapshot> tried;  ///< The parameters of the last trial.

  /// Returns false if it gave up. Throws if the run's parameters do not work.
  bool wait_for_run(const KeepWaiting& keep_waiting) {
    if (!run.value().prepare(keep_waiting)) return false;
    const Run ended = std::move(run.value());
    run.reset();
    ended.check();
    return true;
  }
};

}  // namespace

struct Handler::State {
  Node node;
  std::atomic<bool> is_forgiving = false;

  std::mutex mutex{};  ///< Guards these two.
  std::shared_ptr<Device> device{};
  std::shared_ptr<Graph> graph{};  ///< Made at the first use. A Chain's handlers never need one.

  std::mutex trying{};  ///< Guards `trials`. Take it before `mutex`.
  std::unique_ptr<Trials> trials = std::make_unique<Trials>();

  std::shared_ptr<Graph> existing_graph() {
    const std::lock_guard lock(mutex);
    return graph;
  }

  std::shared_ptr<Graph> open_graph() {
    const std::lock_guard lock(mutex);
    if (!device) fail(Errc::invalid_argument, node.type.name, " has no device");
    if (!graph) graph = std::make_shared<Graph>(*device, Priority::normal);
    return graph;
  }
};

Handler::Handler(std::string_view type, const std::shared_ptr<Device>& device)
    : state_(new State{Node(handler_type(type))}) {
  state_->device = device;
}

Handler::~Handler() = default;

void Handler::open(const std::shared_ptr<Device>& device) {
  // They are destroyed after the locks, since that waits for callbacks.
  std::shared_ptr<Graph> graph;
  auto trials = std::make_unique<Trials>();
  const std::scoped_lock lock(state_->trying, state_->mutex);
  state_->trials.swap(trials);
  state_->graph.swap(graph);
  state_->device = device;
  node().publish(std::nullopt);
}

std::shared_ptr<Device> Handler::device() const {
  const std::lock_guard lock(state_->mutex);
  return state_->device;
}

Node& Handler::node() const { return state_->node; }
const HandlerType& Handler::type() const { return node().type; }
const std::shared_ptr<Statistics>& Handler::statistics() const { return node().statistics; }
void Handler::set_forgiving(bool enabled) { state_->is_forgiving = enabled; }
void Handler::set_profiling(bool enabled) { node().is_profiled = enabled; }
std::vector<std::string> Handler::take_warnings() { return node().take_warnings(); }

void Handler::set(std::string_view name, const Value& value) { stage(name, value)(); }

void Handler::set_numbers(std::string_view name, const NumberRows& numbers) {
  node().apply(parse_change(type(), name, numbers));
}

std::function<void()> Handler::stage(std::string_view name, const Value& value) {
  const auto parse = [&](const auto& each) { return parse_change(type(), name, each); };
  return [&node = node(), change = std::visit(parse, value)] { node.apply(change); };
}

Snapshot Handler::parameters() const { return {type(), node().params()}; }

Value Handler::get(std::string_view name) const {
  const auto latest = node().latest();
  const bool is_result = !name.ends_with(']') && type().parameter(name).read_only();
  return is_result && latest ? latest->number(name) : parameters().get(name);
}

FrameInfo Handler::interpret(const FrameInfo& in) const { return parameters().interpret(in); }
FrameInfo Handler::propose(const FrameInfo& in) const { return parameters().propose(in); }
bool Handler::is_idle(const FrameInfo& in, const FrameInfo& out) const {
  return parameters().is_idle(in, out);
}

void Handler::configure(const FrameInfo& in, const FrameInfo& out) {
  prepare({parameters(), {{{in}}}, {out}});
}

bool Handler::prepare(const Request& request) {
  const auto graph = state_->open_graph();
  Run run(*graph, job_of(node(), request));
  const bool is_ready = run.prepare(request.keep_waiting);
  run.check();
  if (is_ready) run.preallocate();
  return is_ready;
}

void Handler::process(const Frame& in, const Frame& out) {
  process(in, {0, 0, in.info.width, in.info.height}, in.info.size(), out);
}

void Handler::process(const Frame& in, const Rect& visible, Size size, const Frame& out) {
  Request request{parameters(), {{in, visible, size}}, out};
  if (state_->is_forgiving)
    request.parameters = working_parameters(request, [&out](const Snapshot&) { return out.info; });
  process(request);
}

Results Handler::process(const Request& request) {
  const auto graph = state_->open_graph();
  const auto device = graph->queue()->device();
  for (const Input& input : request.inputs) check_frame(*device, input.frame);
  if (!wants_only_results(type(), request)) {
    check_frame(*device, request.output);
    for (const Input& input : request.inputs) check_apart(input.frame, request.output);
  }
  std::vector<Frame> frames;
  Run run(*graph, job_of(node(), request, frames), {statistics()->frames, request.timestamp_ns});
  if (!run.prepare(request.keep_waiting)) fail(Errc::cancelled, "the frame was given up");
  for (int step = 0; step < std::ssize(frames); ++step) run.give(step, frames[step]);
  run.make(0, request.output);
  std::optional<Results> own;
  run.visit_results([&own](int /*step*/, const Results& results) { own = results; });
  return own.value();
}

Snapshot Handler::working_parameters(Request request,
                                     const std::function<FrameInfo(const Snapshot&)>& output_for) {
  const std::lock_guard lock(state_->trying);
  Trials& trials = *state_->trials;
  request.parameters = parameters();
  if (!trials.working || trials.working == request.parameters || type().abilities.fails_closed) {
    trials.run.reset();
    return trials.working.emplace(request.parameters);
  }
  std::pair attempt(request.parameters, std::vector<FrameInfo>());
  for (const Input& input : request.inputs) attempt.second.push_back(input.frame.info);
  if (trials.rejected == attempt) return *trials.working;
  try {
    // An earlier trial is seen to its end. Otherwise a value that changes on each frame would hide
    // for ever that another does not compile.
    if (trials.run && !trials.wait_for_run(request.keep_waiting)) return *trials.working;
    trials.tried = request.parameters;
    request.output.info = output_for(request.parameters);
    if (request.inputs.size() != 1 ||
        !request.parameters.is_idle(request.inputs[0].frame.info, request.output.info)) {
      trials.graph = state_->open_graph();
      trials.run.emplace(*trials.graph, job_of(node(), request));
      if (!trials.wait_for_run(request.keep_waiting)) return *trials.working;
    }
    trials.working = request.parameters;
  } catch (const Error& error) {
    if (error.code() == Errc::driver) throw;
    node().warn(text(error.what(), " (keeping the last values that worked)"));
    // What failed may have been an older trial.
    if (trials.tried == request.parameters) trials.rejected = attempt;
  }
  return *trials.working;
}

Importer Handler::importer() { return {state_->open_graph()->queue(), statistics()}; }

void Handler::when_done(Completion done) {
  const auto graph = state_->open_graph();
  graph->queue()->completions.after(graph->watch_last_frame(), std::move(done));
}

void Handler::finish() {
  if (const auto graph = state_->existing_graph()) graph->finish();
}

void Handler::reset() {
  if (const auto graph = state_->existing_graph()) graph->reset();
}

std::optional<Rect> Handler::map_region(const Rect& region) const {
  const auto latest = node().latest();
  return latest ? latest->map_region(region) : region;
}

std::optional<Point> Handler::to_output(Point input) const {
  const auto latest = node().latest();
  return latest ? latest->to_output(input) : input;
}

std::optional<Point> Handler::to_input(Point output) const {
  const auto latest = node().latest();
  return latest ? latest->to_input(output) : output;
}

}  // namespace clcam
