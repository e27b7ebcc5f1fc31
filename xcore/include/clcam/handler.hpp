// Handlers: one image operation each, looked up by name.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "clcam/importer.hpp"
#include "clcam/results.hpp"
#include "clcam/snapshot.hpp"
#include "clcam/statistics.hpp"

namespace clcam {

class Node;

/// Is asked every few milliseconds while a compiler works. Empty means yes.
using KeepWaiting = std::function<bool()>;

/// Any thread may call any method at any time. Each frame sees one consistent set of parameters.
class CLCAM_EXPORT Handler {
 public:
  /// Without a device it holds parameters and answers questions about them, until open().
  explicit Handler(std::string_view type, const std::shared_ptr<Device>& device = nullptr);
  ~Handler();

  /// Moves to another device, or with null lets go of it. Parameters stay.
  void open(const std::shared_ptr<Device>& device);
  [[nodiscard]] std::shared_ptr<Device> device() const;
  [[nodiscard]] const HandlerType& type() const;

  /// Applies from the next frame. Throws, and changes nothing, if the value is refused.
  void set(std::string_view name, const Value& value);
  /// For a list or a matrix, without going through text.
  void set_numbers(std::string_view name, const NumberRows& numbers);
  /// set() in two halves: this checks the value, and calling the result applies it.
  [[nodiscard]] std::function<void()> stage(std::string_view name, const Value& value);
  /// A setting, or a read-only result of the last frame, for which it may wait.
  [[nodiscard]] Value get(std::string_view name) const;
  /// The parameters as last set.
  [[nodiscard]] Snapshot parameters() const;

  /// These three ask the parameters as last set: see Snapshot.
  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const;
  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const;
  [[nodiscard]] bool is_idle(const FrameInfo& in, const FrameInfo& out) const;

  /// Validates, compiles and allocates, so that process() need not.
  void configure(const FrameInfo& in, const FrameInfo& out);
  /// Enqueues one frame, and waits only if several are already in flight. It configures itself
  /// if the frames differ from the last. Throws if an earlier frame has failed on the device.
  void process(const Frame& in, const Frame& out);
  /// The same for the part of `in` that lies in `visible`, letterboxed to `size` if that differs.
  void process(const Frame& in, const Rect& visible, Size size, const Frame& out);

  struct Input {
    Frame frame;
    /// The part to be read, if not all, and the size that it is letterboxed to, if not its own.
    std::optional<Rect> visible{};
    Size size{};
    /// Which values of the per-input parameters it has, if not those of its index.
    std::optional<int> number{};
  };
  /// One frame's work in full: with any number of inputs, and with parameters of its own.
  struct Request {
    Snapshot parameters;
    std::vector<Input> inputs;
    Frame output;  ///< If the handler `only_measures`, it may lack planes, and then is not copied.
    std::int64_t timestamp_ns = 0;
    KeepWaiting keep_waiting{};
  };
  /// Like configure(), and so its frames need no planes. Returns false if it gave up waiting, while
  /// the compiler works on.
  bool prepare(const Request& request);
  /// Throws Errc::cancelled if it gives up waiting for the compiler.
  Results process(const Request& request);

  /// For a stream that must outlive bad values, and that may not want to wait for new kernels.
  /// Tries the parameters as last set on the request's inputs, with the output that `output_for`
  /// gives. Returns them if they work and are ready, and otherwise the last ones that were. If they
  /// do not work there is a warning. The first call after open() returns them untried, and so does
  /// every call for a handler that `fails_closed`.
  Snapshot working_parameters(Request request,
                              const std::function<FrameInfo(const Snapshot&)>& output_for);

  /// An importer whose transfers and callbacks share this handler's queue, and so wait for no
  /// other.
  [[nodiscard]] Importer importer();
  /// Reports the end of the last frame to `done`. If it fails, later calls do not throw for it.
  void when_done(Completion done);
  /// Waits for every frame in flight, and throws if one failed.
  void finish();
  /// Forgets earlier frames, as after a seek.
  void reset();

  /// These three ask the Results of the last frame.
  [[nodiscard]] std::optional<Rect> map_region(const Rect& region) const;
  [[nodiscard]] std::optional<Point> to_output(Point input) const;
  [[nodiscard]] std::optional<Point> to_input(Point output) const;
  /// What the handler has worked around since the last call.
  std::vector<std::string> take_warnings();

  [[nodiscard]] const std::shared_ptr<Statistics>& statistics() const;
  /// Whether process() uses working_parameters(), instead of throwing for values that do not fit.
  void set_forgiving(bool enabled);
  /// Whether kernel time is added to the statistics.
  void set_profiling(bool enabled);

 private:
  friend class Chain;
  [[nodiscard]] Node& node() const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clcam
