#include "graph/stage.hpp"

#include <algorithm>

#include "graph/intermediate.hpp"
#include "logging.hpp"

namespace clcam {
namespace {

void check_abilities(const HandlerType& type, const FrameInfo& in, const FrameInfo& out) {
  if (type.abilities.makes_data) return;
  if (out.is_data()) fail(Errc::unsupported, type.name, " makes pictures, not ", out.format->name);
  if (!out.format->writable() && (type.abilities.converts || out.format != in.format)) {
    fail(Errc::unsupported, out.format->name, " can be read but not written");
  }
  const Colorimetry& from = in.colorimetry;
  const Colorimetry& to = out.colorimetry;
  if (!type.abilities.converts &&
      ((in.format != out.format && in.format != &out.format->unpacked()) ||
       from.range != to.range || from.matrix != to.matrix)) {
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

/// The ports as the operation understands them.
Ports resolve(const HandlerType& type, const SharedParams& params, Ports ports) {
  const Snapshot snapshot(type, params);
  for (InputPort& input : ports.inputs) {
    input.info = snapshot.interpret(input.info).with_defaults();
    if (!type.accepts(*input.info.format))
      fail(Errc::unsupported, type.name, " does not take ", input.info.format->name);
  }
  ports.output.validate();
  const FrameInfo proposal = params->propose_for_all(ports.inputs);
  ports.output = ports.output.derived_from(proposal);
  for (const InputPort& input : ports.inputs) {
    check_abilities(type, input.info, ports.output);
    if (type.abilities.draws_overlays) break;
  }
  if (type.abilities.makes_data &&
      ports.output != params->settle(proposal, ports.output).with_defaults()) {
    fail(Errc::unsupported, type.name, " gives ", proposal.to_string(), ", not ",
         ports.output.to_string());
  }
  return ports;
}

std::vector<Field> fields_of(const Abilities& can, Reach reach, const Ports& ports) {
  const bool takes_whole_frames = can.joins_fields || can.makes_data || can.only_measures ||
                                  can.most_inputs > 1 || reach.before + reach.after > 0;
  if (takes_whole_frames || !has_two_fields(ports.inputs.front().info)) return {Field::both};
  if (can.drops_field && !has_two_fields(ports.output)) return {Field::top};
  return {Field::top, Field::bottom};
}

std::string to_string(const Ports& ports) {
  std::string words;
  for (const InputPort& input : ports.inputs)
    words += (words.empty() ? "" : " and ") + input.info.to_string();
  return words + " to " + ports.output.to_string();
}

}  // namespace

bool Stage::plan(const SharedParams& params, const Ports& ports) {
  if (params == params_ && ports == ports_) return true;
  params_ = nullptr;
  const Ports resolved = resolve(type_, params, ports);
  reach_ = resolved.inputs.empty() ? Reach() : params->reach(resolved.inputs.front().info);
  fields_ = fields_of(type_.abilities, reach_, resolved);
  const auto notes = std::make_shared<PlanNotes>();
  std::set<std::string> warnings;
  for (const Field field : fields_) {
    Ports own = resolved;
    if (!own.inputs.empty()) own.inputs.front().info.field = field;
    own.output.field = fields_.size() == 2 ? field : Field::both;
    Instance& each = instance(field);
    if (field != Field::bottom && own != each.ports && to_string(own) != to_string(each.ports))
      Log{LogLevel::info}(type_.name, " takes ", to_string(own));
    plan_instance(each, *params, own);
    warnings.merge(each.operation->warnings);
  }
  if (queue_.awaits_programs()) return false;

  notes->warnings.assign(warnings.begin(), warnings.end());
  for (int i = 0; i < std::ssize(ports.inputs); ++i)
    notes->point_maps.push_back(operation().point_map(i));
  notes_ = notes;
  reserve_measurements();
  ports_ = ports;
  params_ = params;
  return true;
}

void Stage::plan_instance(Instance& each, const Params& params, const Ports& ports) {
  if (!each.operation) each.operation = type_.create();
  Operation& operation = *each.operation;
  if (!std::ranges::equal(ports.inputs, each.ports.inputs, {}, &InputPort::info,
                          &InputPort::info)) {
    operation.reset();
    kept_.clear();
  }
  each.ports = ports;

  Ports plain = ports;
  const std::size_t count = ports.inputs.size();
  each.unpackers.resize(count * window());
  for (std::size_t i = 0; i < each.unpackers.size(); ++i)
    plain.inputs[i % count].info =
        each.unpackers[i].plan(queue_, ports.inputs[i % count].info, Access::read);
  if (!type_.abilities.only_measures)
    plain.output = each.packer.plan(queue_, ports.output, Access::write, params.dithers());

  operation.adopt(params);
  operation.warnings.clear();
  plain.is_rounded_again = ports.output.format->chroma_shift_x == 2;
  operation.plan(queue_, plain);
}

Results::Contents Stage::enqueue(Batch& batch, std::vector<Frame> inputs, const Frame& output,
                                 Timing timing) {
  if (params_->part() == 0 || window() == 1) kept_.push_back({std::move(inputs), timing});
  if (kept_.empty()) fail(Errc::invalid_argument, type_.name, " must make part 0 of a frame first");
  while (kept_.size() > window()) kept_.pop_front();
  const auto kept = [this](std::size_t slot) -> const Kept& {
    const std::size_t missing = window() - kept_.size();
    return kept_.at(slot < missing ? 0 : slot - missing);
  };
  timing = kept(reach_.before).timing;

  for (const Field field : fields_) {
    Instance& each = instance(field);
    const Frame target{each.ports.output, output.field(each.ports.output.field).planes};
    Call call{std::vector<std::vector<Frame>>(window()), reach_.before, each.packer.target(target),
              timing};
    auto unpacker = each.unpackers.begin();
    for (std::size_t slot = 0; slot < window(); ++slot) {
      for (std::size_t i = 0; i < each.ports.inputs.size(); ++i) {
        const Frame& given = kept(slot).inputs.at(i);
        const Frame source{each.ports.inputs[i].info, given.field(field).planes};
        // Reinterpreted rows may be longer.
        if (source.info.format != given.info.format) source.validate();
        call.frames[slot].push_back(unpacker++->unpacked(batch, source));
      }
    }
    each.operation->enqueue(batch, call);
    each.packer.pack(batch, target);
  }
  if (window() == 1) kept_.clear();

  Results::Contents contents = planned_results();
  contents.timing = timing;
  set_measurements_aside(batch, contents);
  return contents;
}

Results::Contents Stage::planned_results() const {
  Results::Contents contents{.type = &type_, .notes = notes_};
  for (const Parameter& parameter : type_.parameters) {
    if (parameter.read_only()) parameter.read(operation(), contents.values.emplace_back());
  }
  return contents;
}

/// The next frame's kernels will overwrite the operation's buffers, so each frame gets a copy. That
/// stays on the device unless somebody reads it.
void Stage::set_measurements_aside(Batch& batch, Results::Contents& contents) {
  if (contents.measured_bytes() == 0) return;
  contents.measured = measurements_.acquire(contents.measured_bytes());
  // Results that follow each other in one buffer take one copy.
  struct Stretch {
    const DeviceBuffer* buffer;
    std::size_t from, to, bytes;
  };
  std::vector<Stretch> stretches;
  std::size_t end = 0;
  for (ResultValue& value : contents.values) {
    if (value.count == 0) continue;
    const DeviceBuffer* buffer = std::exchange(value.buffer, nullptr);
    if (stretches.empty() || stretches.back().buffer != buffer ||
        stretches.back().from + stretches.back().bytes != value.offset)
      stretches.push_back({buffer, value.offset, end, 0});
    stretches.back().bytes += value.count * sizeof(float);
    value.offset = std::exchange(end, end + value.count * sizeof(float));
  }
  for (const auto& [buffer, from, to, bytes] : stretches)
    batch.copy(*buffer, from, bytes, *contents.measured, to);
}

void Stage::reserve_measurements() {
  // The handler holds the last frame's, and a caller those of its requests in flight.
  constexpr int frames = 6;
  const std::size_t bytes = planned_results().measured_bytes();
  if (std::exchange(reserved_bytes_, bytes) == bytes || bytes == 0) return;
  std::vector<std::shared_ptr<Storage>> held(frames);
  for (auto& storage : held) allocate_now(*(storage = measurements_.acquire(bytes)), queue_);
}

void Stage::reset() {
  kept_.clear();
  for (Instance& each : instances_) {
    if (each.operation) each.operation->reset();
  }
}

}  // namespace clcam
