#include "graph/graph.hpp"

#include <algorithm>
#include <map>

#include "frames/device_storage.hpp"

namespace clcam {
namespace {

/// The first failure on the way to a frame. Only the completion thread touches it.
using Verdict = std::shared_ptr<std::exception_ptr>;

/// Returns the index of a fence that has signalled. -1 is a fence that always has.
std::size_t wait_for_any(const std::vector<int>& fences, int cancel_fd) {
  const auto absent = std::ranges::find(fences, -1);
  std::vector<pollfd> fds{{cancel_fd, POLLIN, 0}};
  for (const int fence : fences) fds.push_back({fence, POLLIN, 0});
  poll_fds(fds, absent == fences.end() ? -1 : 0);
  if (fds[0].revents != 0) fail(Errc::cancelled, "the request was flushed");
  const auto ready = std::find_if(fds.begin(), fds.end(), [](auto fd) { return fd.revents != 0; });
  return ready != fds.end() ? ready - fds.begin() - 1 : absent - fences.begin();
}

/// A port's buffer as a frame. Its end tells the port's owner, once the device has finished.
class Binding {
 public:
  Binding(Runtime& runtime, Port& port) : runtime_(runtime), port_(port) {}

  ~Binding() {
    loan_.reset();
    Events last;
    if (const auto* own = std::get_if<Frame>(&port_.buffer)) {
      last = existing({DeviceStorage::of(*own->planes[0].storage).last_use()});
    }
    runtime_.waiter.after(last, [done = std::move(port_.done), error = error_, verdict = verdict_,
                                 transfer = transfer_](const std::exception_ptr& own_error) {
      if (done) done(error ? error : *verdict ? *verdict : *transfer ? *transfer : own_error);
    });
  }

  Frame open(Importer& importer, FrameInfo info, Access access) {
    if (const auto* own = std::get_if<Frame>(&port_.buffer)) {
      return {info, own->planes};
    }
    const auto& external = std::get<ExternalFrame>(port_.buffer);
    loan_ = importer.borrow({info, external.planes}, access,
                            [transfer = transfer_](const auto& error) { *transfer = error; });
    return loan_->frame();
  }

  void deliver(Verdict verdict) {
    verdict_ = std::move(verdict);
    if (loan_) loan_->deliver();
  }
  void abandon(std::exception_ptr error) { error_ = std::move(error); }

 private:
  Runtime& runtime_;
  Port& port_;
  std::unique_ptr<Loan> loan_;
  std::exception_ptr error_;
  Verdict verdict_ = std::make_shared<std::exception_ptr>();
  Verdict transfer_ = std::make_shared<std::exception_ptr>();
};

/// One request's way through the graph.
class Run {
 public:
  Run(Graph& graph, const Request& request) : graph_(graph) {
    for (const auto& output : request.outputs) {
      Step& step = graph.step(output.step);
      step.wanted = true;
      if (output.crop && step.parent != Chain::input) graph.step(step.parent).wanted = true;
      for (int at = output.step; at != Chain::input; at = graph.step(at).parent) ++readers_[at];
    }
  }

  void start(const Frame& input) {
    results_[Chain::input] = {input, std::make_shared<std::exception_ptr>()};
  }

  void make(const Request::Output& output, Binding& binding) {
    Step& step = graph_.step(output.step);
    const Frame target = binding.open(step.outputs, step.info, Access::write);
    const bool crops = step.handler.type().abilities.crops;
    const bool direct = output.crop ? crops : readers_[output.step] == 1;
    Step& writer = graph_.writer(step);
    const Result source = result(direct ? writer.parent : output.step);
    binding.deliver(apply(direct ? writer.handler : step.copier, source, output.crop, target));
  }

 private:
  struct Result {
    Frame frame;
    Verdict verdict;
    std::exception_ptr error{};
  };

  static Verdict apply(Handler& handler, const Result& source, const std::optional<Rect>& crop,
                       const Frame& target) {
    Frame in = source.frame;
    in.info.window = crop.value_or(Rect());
    handler.process(in, target);
    auto verdict = std::make_shared<std::exception_ptr>();
    handler.when_done([verdict, earlier = source.verdict](const std::exception_ptr& error) {
      *verdict = *earlier ? *earlier : error;
    });
    return verdict;
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the chain is long.
  Result result(int number) {
    if (!results_.contains(number)) {
      Step& step = graph_.step(number);
      Step& writer = graph_.writer(step);
      Result made = result(writer.parent);
      try {
        if (!writer.handler.is_idle(made.frame.info, step.info)) {
          const Frame target = step.results.acquire(step.info);
          made = {target, apply(writer.handler, made, std::nullopt, target)};
        }
        made.frame.info = step.info;
      } catch (...) {
        made.error = current_error();
      }
      results_[number] = made;
    }
    if (results_[number].error) std::rethrow_exception(results_[number].error);
    return results_[number];
  }

  Graph& graph_;
  std::map<int, int> readers_;  ///< The outputs at or below each step.
  std::map<int, Result> results_;
};

}  // namespace

Step::Step(const std::shared_ptr<Device>& device, int parent, std::string_view type,
           const FrameInfo& wish)
    : parent(parent),
      wish(wish),
      handler(type, device),
      copier("convertscale", device),
      results(device),
      outputs(device, handler.statistics()) {}

Graph::Graph(const std::shared_ptr<Device>& device, const FrameInfo& input_info)
    : device(device), input_info(input_info), inputs(device, input_statistics) {}

Step& Graph::step(int number) {
  if (number < 1 || std::cmp_greater(number, steps.size())) {
    fail(Errc::invalid_argument, "step ", number, " is no handler of this chain, which has ",
         steps.size());
  }
  return steps[number - 1];
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain is long.
FrameInfo Graph::resolve(int number) {
  if (number == Chain::input) return input_info;
  const FrameInfo& wish = step(number).wish;
  const FrameInfo proposal = step(number).handler.propose(resolve(step(number).parent));
  FrameInfo info = proposal;
  if (wish.format != nullptr) info.format = wish.format;
  if (wish.width != 0 || wish.height != 0) {
    info.width = wish.width;
    info.height = wish.height;
    info.pixel_aspect = wish.pixel_aspect;
    info.interlaced &= wish.interlaced;
  }
  info.colorimetry = wish.colorimetry;
  info.chroma_site = wish.chroma_site;
  info.validate();
  return info.derived_from(proposal);
}

Step& Graph::writer(Step& step) {
  if (step.parent == Chain::input || step.handler.type().name != "convertscale") return step;
  Step& parent = this->step(step.parent);
  const Abilities& can = parent.handler.type().abilities;
  const FrameInfo& between = parent.info;
  FrameInfo unconverted = between;
  unconverted.width = step.info.width;
  unconverted.height = step.info.height;
  unconverted.pixel_aspect = step.info.pixel_aspect;
  unconverted.interlaced = step.info.interlaced;
  // A step that encodes linear light takes its curve from the label of what it writes.
  const bool keeps_curve =
      between.colorimetry.transfer == step.info.colorimetry.transfer ||
      parent.handler.propose(resolve(parent.parent)).colorimetry.same_light(between.colorimetry);
  const bool fuses =
      keeps_curve && can.converts && !can.resizes && !parent.wanted &&
      std::ranges::count(steps, step.parent, &Step::parent) == 1 &&
      between.format->model == Model::rgb && between.format->depth >= step.info.format->depth &&
      between.format->alpha >= step.info.format->alpha &&
      between.colorimetry.same_light(step.info.colorimetry) &&
      step.handler.is_idle(between, unconverted) && step.handler.get("dither") == Value(0.0);
  return fuses ? parent : step;
}

void Graph::run(Request& request, int cancel_fd) {
  Run run(*this, request);
  std::optional<Binding> input(std::in_place, device->runtime(), request.input);
  std::exception_ptr stopped;
  try {
    wait_for_any({request.input.fence.get()}, cancel_fd);
    // Raw data may have longer rows than its label says.
    const Step& first = steps.front();
    const FrameInfo info =
        first.handler.type().abilities.takes_raw ? first.handler.interpret(input_info) : input_info;
    run.start(input->open(inputs, info, Access::read));
    ++input_statistics->frames;
  } catch (...) {
    stopped = current_error();
  }

  auto& outputs = request.outputs;
  while (!outputs.empty()) {
    auto next = outputs.begin();
    try {
      std::vector<int> fences;
      fences.reserve(outputs.size());
      for (const auto& output : outputs) fences.push_back(output.port.fence.get());
      if (!stopped) next += static_cast<std::ptrdiff_t>(wait_for_any(fences, cancel_fd));
    } catch (...) {
      stopped = current_error();
    }
    {
      Binding binding(device->runtime(), next->port);
      try {
        if (stopped) std::rethrow_exception(stopped);
        run.make(*next, binding);
      } catch (...) {
        binding.abandon(current_error());
      }
      if (outputs.size() == 1) input.reset();
    }
    outputs.erase(next);
  }
}

}  // namespace clcam
