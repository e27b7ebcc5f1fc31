#include "graph/request_checks.hpp"

#include "frames/overlap.hpp"

namespace clcam {
namespace {

std::string shape_of(const FrameInfo& info) {
  return info.is_data() ? info.to_string()
                        : text(info.format->name, " of ", info.width, 'x', info.height);
}

/// Whether what a buffer says of its colour agrees with what the step reads or writes.
bool has_label(const FrameInfo& buffer, const FrameInfo& step) {
  const Colorimetry wanted = step.with_defaults().colorimetry;
  const Colorimetry stated = buffer.colorimetry.or_else(wanted);
  const Model model = step.format->model;
  return model == Model::bayer || model == Model::data || buffer.colorimetry == step.colorimetry ||
         (stated.range == wanted.range && stated.same_light(wanted) &&
          (model != Model::yuv || stated.matrix == wanted.matrix));
}

void check_port(const Port& port, const FrameInfo& wanted, const Device& device, int step) {
  const FrameInfo& info = std::visit(
      [](const auto& b) -> auto& { return b.info; }, port.buffer);
  if (const auto* frame = std::get_if<Frame>(&port.buffer)) {
    if (info.format == nullptr) fail(Errc::invalid_argument, "step ", step, " needs a buffer");
    frame->validate();
    if (frame->planes[0].storage->device().get() != &device) {
      fail(Errc::invalid_argument, "the frame belongs to another device than the chain");
    }
  } else {
    validate(std::get<ExternalFrame>(port.buffer));
  }
  if (info.format != wanted.format || info.size() != wanted.size() || info.outer != wanted.outer) {
    fail(Errc::invalid_argument, "step ", step, " has ", shape_of(wanted), ", but its buffer is ",
         shape_of(info));
  }
  if (!has_label(info, wanted)) {
    fail(Errc::invalid_argument, "step ", step, " has the colorimetry ",
         wanted.with_defaults().colorimetry.to_string(), ", but its buffer is labelled ",
         info.colorimetry.to_string(), "; give the step that label when you add it");
  }
}

}  // namespace

void check_buffers(const Request& request, const Job& job, const Device& device) {
  struct Checked {
    int step;
    Footprint footprint;
  };
  std::vector<Checked> checked;
  checked.reserve(1 + request.further_inputs.size() + request.outputs.size());
  const auto is_input = [&job](int step) { return job.steps.at(step).node == nullptr; };
  const auto check = [&](int step, const Port& port) {
    check_port(port, job.steps.at(step).info, device, step);
    const Footprint own =
        std::visit([](const auto& buffer) { return Footprint(buffer); }, port.buffer);
    for (const Checked& earlier : checked) {
      if (is_input(step) && earlier.step == step)
        fail(Errc::invalid_argument, "the request has two buffers for input ", step);
      if (is_input(step) || !own.overlaps(earlier.footprint)) continue;
      fail(Errc::invalid_argument,
           is_input(earlier.step) ? "the input" : text("the output of step ", earlier.step),
           " and the output of step ", step, " are the same memory, in whole or in part");
    }
    checked.push_back({step, own});
  };

  check(Chain::input, request.input);
  for (const auto& [step, port] : request.further_inputs) {
    if (step < 0 || step >= std::ssize(job.steps) || !is_input(step))
      fail(Errc::invalid_argument, "step ", step, " is no input of this chain");
    check(step, port);
  }
  const std::vector<int> readers = job.count_readers();
  for (int step = 0; step < std::ssize(readers); ++step) {
    if (readers[step] > 0 && is_input(step) &&
        std::ranges::count(checked, step, &Checked::step) == 0)
      fail(Errc::invalid_argument, "the request's outputs need a buffer for input ", step);
  }
  for (std::size_t i = 0; i < request.outputs.size(); ++i) {
    if (job.outputs[i].has_buffer) check(request.outputs[i].step, request.outputs[i].port);
  }
}

}  // namespace clcam
