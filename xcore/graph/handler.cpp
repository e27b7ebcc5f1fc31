#include "clcam/handler.hpp"

#include <map>
#include <mutex>

#include "frames/device_storage.hpp"
#include "graph/work.hpp"
#include "logging.hpp"

namespace clcam {
namespace {

constexpr std::size_t most_frames_in_flight = 8;
/// Results are fetched early while the host has mapped one within this many frames.
constexpr std::uint64_t prefetch_memory = 8;

/// The parameters as the caller last set them.
struct Settings {
  std::mutex mutex;
  std::unique_ptr<Operation> operation;
  std::map<std::string, Value> values;
  std::uint64_t version = 1;
};

void check_frames(const Device& device, const Frame& in, const Frame& out) {
  in.validate();
  out.validate();
  for (int p = 0; p < in.info.format->planes(); ++p) {
    for (int q = 0; q < out.info.format->planes(); ++q) {
      const Storage& source = *in.planes.at(p).storage;
      const Storage& target = *out.planes.at(q).storage;
      if (source.device().get() != &device || target.device().get() != &device) {
        fail(Errc::invalid_argument, "a frame belongs to another device than the handler");
      }
      if (&source == &target) fail(Errc::invalid_argument, "input and output share their storage");
    }
  }
  const auto& read = DeviceStorage::of(*in.planes[0].storage).origin;
  const auto& written = DeviceStorage::of(*out.planes[0].storage).origin;
  if (read && written && read->overlaps(*written)) {
    fail(Errc::invalid_argument, "input and output overlap in the caller's memory");
  }
}

}  // namespace

struct Handler::State {
  const HandlerType& type;
  std::shared_ptr<Statistics> statistics = std::make_shared<Statistics>();
  std::atomic<bool> profiling = false;
  std::atomic<bool> forgiving = false;
  Settings settings{};
  /// Guards `work`. Take it before `settings.mutex`.
  std::mutex mutex{};
  std::optional<Work> work{};

  /// The work, with the latest parameters.
  Work& current_work() {
    if (!work) fail(Errc::invalid_argument, type.name, " has no device");
    const std::lock_guard lock(settings.mutex);
    if (std::exchange(work->version, settings.version) != settings.version) {
      work->runner.update(*settings.operation);
      work->untried = type.create();
      work->untried->copy_params(*settings.operation);
    }
    return *work;
  }

  [[nodiscard]] const Operation* latest() const { return work ? work->runner.latest() : nullptr; }

  /// Takes a place through the operations that made the last frame.
  template <class Place, class Map>
  std::optional<Place> follow(const Place& start, Map map, bool backwards) {
    const std::lock_guard lock(mutex);
    std::array operations{work && work->cropped ? work->cropper->latest() : nullptr, latest()};
    if (backwards) std::ranges::reverse(operations);
    std::optional<Place> place = start;
    for (const Operation* operation : operations) {
      if (operation != nullptr && place) place = (operation->*map)(*place);
    }
    return place;
  }
};

Handler::Handler(std::string_view type, const std::shared_ptr<Device>& device)
    : state_(new State{handler_type(type)}) {
  state_->settings.operation = state_->type.create();
  open(device);
}

Handler::~Handler() = default;

void Handler::open(const std::shared_ptr<Device>& device) {
  const std::lock_guard lock(state_->mutex);
  state_->work.reset();
  if (device) state_->work.emplace(Work{device, Runner(state_->type, device)});
}

std::shared_ptr<Device> Handler::device() const {
  const std::lock_guard lock(state_->mutex);
  return state_->work ? state_->work->device : nullptr;
}

const HandlerType& Handler::type() const { return state_->type; }
const std::shared_ptr<Statistics>& Handler::statistics() const { return state_->statistics; }
void Handler::set_forgiving(bool enabled) { state_->forgiving = enabled; }
void Handler::set_profiling(bool enabled) { state_->profiling = enabled; }

void Handler::set(std::string_view name, const Value& value) { stage(name, value)(); }

std::function<void()> Handler::stage(std::string_view name, const Value& value) {
  const Parameter& parameter = type().parameter(name);
  try {
    if (parameter.read_only()) fail(Errc::invalid_argument, "it is read-only");
    const Value checked = parameter.checked(value);
    // Parsing may read a large file, so it happens before the lock.
    return [&settings = state_->settings, &parameter, checked, assign = parameter.parse(checked)] {
      const std::lock_guard lock(settings.mutex);
      Value& held = settings.values.try_emplace(parameter.name, parameter.initial).first->second;
      // The same text may name a file that has changed.
      if (held == checked && parameter.kind != Parameter::Kind::text) return;
      assign(*settings.operation);
      held = checked;
      ++settings.version;
    };
  } catch (const Error& error) {
    fail(error.cause(), parameter.name, ": ", error.what());
  }
}

Value Handler::get(std::string_view name) const try {
  const Parameter& parameter = type().parameter(name);
  if (parameter.read_only()) {
    const std::lock_guard lock(state_->mutex);
    return state_->latest() != nullptr ? parameter.read(*state_->latest()) : parameter.initial;
  }
  const std::lock_guard lock(state_->settings.mutex);
  const auto found = state_->settings.values.find(parameter.name);
  return found != state_->settings.values.end() ? found->second : parameter.initial;
} catch (const cl::Error& error) {
  throw to_error(error);
}

FrameInfo Handler::interpret(const FrameInfo& in) const {
  in.validate();
  const std::lock_guard lock(state_->settings.mutex);
  return state_->settings.operation->interpret(in);
}

FrameInfo Handler::propose(const FrameInfo& in) const {
  in.validate();
  const std::lock_guard lock(state_->settings.mutex);
  const Operation& operation = *state_->settings.operation;
  return operation.propose(operation.interpret(in).with_defaults());
}

bool Handler::is_idle(const FrameInfo& in, const FrameInfo& out) const {
  const std::lock_guard lock(state_->settings.mutex);
  const Operation& operation = *state_->settings.operation;
  const auto [from, to] = resolve(operation, in, out);
  const auto pixels = [](const FrameInfo& info) {
    return std::tuple(info.format, info.size(), info.colorimetry.range, info.colorimetry.matrix,
                      info.chroma_site, info.pixel_aspect, info.interlaced);
  };
  return pixels(from) == pixels(to) && from.colorimetry.same_light(to.colorimetry) &&
         operation.is_idle(from);
}

void Handler::configure(const FrameInfo& in, const FrameInfo& out) try {
  const std::lock_guard lock(state_->mutex);
  // Parameters that did not suit the old frames may suit these.
  if (state_->work) state_->work->version = 0;
  state_->current_work().runner.prepare(in, out);
} catch (const cl::Error& error) {
  throw to_error(error);
}

void Handler::process(const Frame& in, const Frame& out) {
  process(in, {0, 0, in.info.width, in.info.height}, in.info.size(), out);
}

void Handler::process(const Frame& in, const Rect& visible, Size size, const Frame& out) try {
  const std::lock_guard lock(state_->mutex);
  Work& work = state_->current_work();
  Statistics& statistics = *state_->statistics;
  check_frames(*work.device, in, out);
  in.info.validate_area(visible);
  work.land(most_frames_in_flight - 1, statistics);

  const bool timed = state_->profiling;
  Batch batch(work.device->runtime(), state_->statistics, timed);
  work.run_forgivingly(state_->forgiving, [&] { work.run(batch, type(), in, visible, size, out); });
  const auto pixels = static_cast<std::uint64_t>(size.width) * size.height;
  work.flights.push_back({batch.events(), timed ? pixels : 0});
  batch.runtime().compute.flush();

  const std::uint64_t frames = ++statistics.frames;
  Log{LogLevel::frame}(type().name, " enqueued frame ", frames, " as ", batch.events().size(),
                       " commands, with ", work.flights.size(), " in flight");
  const std::uint64_t mapped = statistics.last_mapped;
  DeviceStorage& result = DeviceStorage::of(*out.planes[0].storage);
  if (mapped != 0 && frames <= mapped + prefetch_memory && !result.lent) result.prefetch();
} catch (const cl::Error& error) {
  throw to_error(error);
}

void Handler::when_done(Completion done) {
  const std::lock_guard lock(state_->mutex);
  Work& work = state_->current_work();
  Events kernels;
  if (!work.flights.empty()) {
    work.flights.back().watched = true;
    kernels = work.flights.back().kernels;
  }
  work.device->runtime().waiter.after(std::move(kernels), std::move(done));
}

void Handler::finish() try {
  const std::lock_guard lock(state_->mutex);
  if (state_->work) state_->work->land(0, *state_->statistics);
} catch (const cl::Error& error) {
  throw to_error(error);
}

void Handler::reset() {
  const std::lock_guard lock(state_->mutex);
  if (state_->work) state_->work->runner.reset();
}

std::optional<Rect> Handler::map_region(const Rect& region) const {
  return state_->follow(region, &Operation::map_region, false);
}

std::optional<Point> Handler::to_output(Point input) const {
  return state_->follow(input, &Operation::to_output, false);
}

std::optional<Point> Handler::to_input(Point output) const {
  return state_->follow(output, &Operation::to_input, true);
}

std::vector<std::string> Handler::take_warnings() {
  const std::lock_guard lock(state_->mutex);
  if (!state_->work) return {};
  auto all = state_->work->runner.take_warnings();
  for (auto& warning : std::exchange(state_->work->warnings, {})) all.push_back(std::move(warning));
  return all;
}

}  // namespace clcam
