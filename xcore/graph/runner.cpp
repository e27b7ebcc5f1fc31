#include "graph/runner.hpp"

#include <algorithm>

#include "logging.hpp"

namespace clcam {
namespace {

void check_abilities(const HandlerType& type, const FrameInfo& in, const FrameInfo& out) {
  if (!type.accepts(*in.format)) {
    fail(Errc::unsupported, type.name, " does not take ", in.format->name);
  }
  if (!out.format->writable()) {
    fail(Errc::unsupported, out.format->name, " can be read but not written");
  }
  const Colorimetry& from = in.colorimetry;
  const Colorimetry& to = out.colorimetry;
  if (!type.abilities.converts &&
      (in.format != out.format || from.range != to.range || from.matrix != to.matrix)) {
    fail(Errc::unsupported, type.name, " cannot convert ", in.format->name, ' ', from.to_string(),
         " to ", out.format->name, ' ', to.to_string(), "; add convertscale");
  }
  if (!type.abilities.resizes && in.size() != out.size()) {
    fail(Errc::unsupported, type.name, " cannot scale ", in.width, 'x', in.height, " to ",
         out.width, 'x', out.height, "; add convertscale");
  }
  if (!type.abilities.relights && !from.same_light(to)) {
    fail(Errc::unsupported, type.name, " cannot change the transfer or primaries, as from ",
         from.to_string(), " to ", to.to_string(), "; add tonemap");
  }
}

}  // namespace

std::pair<FrameInfo, FrameInfo> resolve(const Operation& operation, const FrameInfo& in,
                                        const FrameInfo& out) {
  in.validate();
  out.validate();
  const FrameInfo source = operation.interpret(in).with_defaults();
  return {source, out.derived_from(operation.propose(source))};
}

Runner::Runner(const HandlerType& type, std::shared_ptr<Device> device)
    : type_(type), device_(std::move(device)) {
  for (Instance& each : instances_) each.operation = type.create();
}

void Runner::update(const Operation& settings) {
  for (Instance& each : instances_) {
    each.operation->copy_params(settings);
    each.planned = false;
  }
}

std::vector<Field> Runner::fields_of(const FrameInfo& in, const FrameInfo& out) const {
  if (!has_two_fields(in) || instances_.front().operation->joins_fields()) return {Field::both};
  if (type_.abilities.drops_field && !has_two_fields(out)) return {Field::top};
  return {Field::top, Field::bottom};
}

void Runner::prepare(const FrameInfo& in, const FrameInfo& out) {
  const auto fields = fields_of(in, out);
  for (const Field field : fields) {
    Instance& each = instance(field);
    auto [source, target] = resolve(*each.operation, in, out);
    source.field = field;
    target.field = fields.size() == 2 ? field : Field::both;
    if (source != each.in || target != each.out) {
      check_abilities(type_, source, target);
      if (source.to_string() + target.to_string() != each.in.to_string() + each.out.to_string() &&
          field != Field::bottom) {
        Log{LogLevel::info}(type_.name, " takes ", source.to_string(), " to ", target.to_string());
      }
      each.operation->reset();
      each.in = source;
      each.out = target;
      each.planned = false;
    }
    if (!each.planned) {
      each.operation->is_rounded_again = target.format->chroma_shift_x == 2;
      each.operation->plan(
          {device_, each.unpacker.plan(device_, source, Access::read),
           each.packer.plan(device_, target, Access::write, each.operation->dithers())});
    }
    each.planned = true;
    latest_ = each.operation.get();
  }
}

void Runner::run(Batch& batch, const Frame& in, const Frame& out) {
  prepare(in.info, out.info);
  for (const Field field : fields_of(in.info, out.info)) {
    Instance& each = instance(field);
    const Frame source{each.in, in.field(each.in.field).planes};
    // Reinterpreted rows may be longer.
    if (source.info.format != in.info.format) source.validate();
    const Frame target{each.out, out.field(each.out.field).planes};
    each.operation->enqueue(batch, each.unpacker.unpacked(batch, source),
                            each.packer.target(target));
    each.packer.pack(batch, target);
  }
}

FrameInfo Runner::with_colour_settled(FrameInfo in) const {
  in.colorimetry = instances_.front().operation->interpret(in).colorimetry;
  return in.with_defaults();
}

void Runner::reset() {
  for (Instance& each : instances_) each.operation->reset();
}

std::vector<std::string> Runner::take_warnings() {
  std::vector<std::string> all;
  for (Instance& each : instances_) {
    for (auto& warning : std::exchange(each.operation->warnings, {})) {
      if (std::ranges::count(all, warning) == 0) all.push_back(std::move(warning));
    }
  }
  return all;
}

}  // namespace clcam
