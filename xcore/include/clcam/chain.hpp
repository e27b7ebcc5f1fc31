// A graph of handlers with several inputs and outputs, for daemons and HALs.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "clcam/fence.hpp"
#include "clcam/handler.hpp"
#include "clcam/importer.hpp"
#include "clcam/unique_fd.hpp"

namespace clcam {

/// One buffer's part in a request.
struct Port {
  /// It has the format and size of its step, and whatever it says of its colour is the step's too.
  std::variant<Frame, ExternalFrame> buffer;
  /// Called exactly once, on the chain's completion thread, when the chain has done with the
  /// buffer. Until then its memory and descriptors must stay valid. It may submit, read its
  /// request's results or destroy the chain, but not flush. May be empty.
  Completion done{};
  /// The buffer is not touched until this polls readable, as a sync_file or an eventfd does. If an
  /// input's fence says that its work failed, so do the request's outputs.
  UniqueFd fence{};
  /// Unless empty, called once before `done`, when all work on the buffer is enqueued. It is given
  /// a sync_file that signals when the device has done with the buffer, or none if only `done` can
  /// tell. It must not call the chain.
  std::function<void(UniqueFd)> take_release_fence{};
};

/// What the steps of one request find. Copies share it. Thread-safe.
class CLCAM_EXPORT RequestResults {
 public:
  RequestResults();
  /// Waits until the request has come to this step. Throws if it never does: because it failed, did
  /// not need the step, or found nothing for it to do.
  [[nodiscard]] Results of(int step) const;

  /// For the library's own use.
  struct State;
  [[nodiscard]] State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

struct Request {
  struct Output {
    int step = 0;
    Port port;  ///< A step that `only_measures` may be left without a buffer.
    /// The part to deliver: of its input if the step is convertscale, and otherwise of
    /// its result. No other output or history notices.
    std::optional<Rect> crop{};
    /// In place of `crop`, one in fractions of a pixel.
    std::optional<Area> fine_crop{};
  };
  struct Input {
    int step = 0;
    Port port;
  };
  /// A value for this request alone.
  struct Control {
    int step = 0;
    std::string name;
    ValueOrNumbers value;
  };

  /// The `done` of each input comes no later than that of the last output.
  Port input;
  std::vector<Output> outputs;
  std::vector<Input> further_inputs{};
  std::vector<Control> controls{};
  std::int64_t timestamp_ns = 0;  ///< It comes back in the results.
  RequestResults results{};       ///< Keep a copy to read them.
};

/// Requests run in order, on a thread of the chain's if they might wait. Each runs only the steps
/// that its outputs need, each of them once, and leaves out those with nothing to do. A plain
/// conversion of RGB may be fused into the step before it. Thread-safe.
class CLCAM_EXPORT Chain {
 public:
  /// The step number of the first input. Other steps count from 1.
  static constexpr int input = 0;
  static constexpr std::size_t most_waiting_requests = 64;

  /// While the device has a chain of higher priority, this one gives way to it between kernels.
  Chain(const std::shared_ptr<Device>& device, const FrameInfo& input_info,
        Priority priority = Priority::normal);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  /// Flushes. From one of the chain's callbacks it cannot wait, and the other callbacks come later.
  ~Chain();

  // Steps can be added until prepare() or the first request. These return the step's number.

  /// Adds a handler that reads `parent`. Whatever `output` leaves null, 0 or unknown is as the
  /// handler proposes.
  int add(int parent, std::string_view handler, const FrameInfo& output = {});
  /// The same for a handler with several inputs.
  int add_joining(const std::vector<int>& parents, std::string_view handler,
                  const FrameInfo& output = {});
  int add_input(const FrameInfo& info);

  /// Checks the value now, and applies it from the next request submitted.
  void set(int step, std::string_view name, const Value& value);
  /// For parameters, the latest results and warnings, statistics and profiling.
  [[nodiscard]] Handler& handler(int step) const;
  /// The last step's number.
  [[nodiscard]] int steps() const;
  /// Transfers of the inputs.
  [[nodiscard]] const Statistics& input_statistics() const;
  [[nodiscard]] bool is_input(int step) const;

  /// Fixes every step's format and size, and compiles. The first request would do so otherwise.
  void prepare();
  /// The same for a request's controls, outputs and crops, so that one like it compiles and
  /// allocates nothing. Its buffers are not looked at. Requests go on running meanwhile.
  void prepare(const Request& like);
  /// What a step gives: as fixed by prepare(), or as it would be now.
  [[nodiscard]] FrameInfo info(int step) const;

  /// Returns without waiting. If it throws, nothing is queued and no `done` will be called.
  void submit(Request request);
  /// Cancels the outputs that have not started, waits for the others, and lets go of dma-bufs.
  void flush();
  /// From the next request on, earlier frames are forgotten.
  void reset();

 private:
  struct State;
  std::shared_ptr<State> state_;  ///< A callback may destroy the chain during submit() or flush().
};

}  // namespace clcam
