// A tree of handlers with one input and several outputs, for daemons and HALs.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "clcam/handler.hpp"
#include "clcam/importer.hpp"
#include "clcam/unique_fd.hpp"

namespace clcam {

/// One buffer's part in a request.
struct Port {
  /// It has the format and size of its step, and whatever it says of its colour is the step's too.
  std::variant<Frame, ExternalFrame> buffer;
  /// Called exactly once, on the device's completion thread, when the chain has done with the
  /// buffer. Until then its memory and descriptors must stay valid. It may submit, but not flush.
  /// May be empty.
  Completion done{};
  /// The buffer is not touched until this polls readable, as a sync_file or an eventfd does.
  UniqueFd fence{};
};

struct Request {
  struct Output {
    int step = 0;
    Port port;
    /// The part to deliver: of its input if the step is convertscale, and otherwise of
    /// its result. No other output or history notices.
    std::optional<Rect> crop{};
  };

  /// Its `done` comes no later than that of the last output.
  Port input;
  std::vector<Output> outputs;
};

/// Requests run in order, on a thread of the chain's if they might wait. Each runs only the steps
/// that its outputs need, each of them once, and leaves out those with nothing to do. A plain
/// conversion of RGB may be fused into the step before it. Thread-safe.
class CLCAM_EXPORT Chain {
 public:
  /// The step number of the input. Handlers count from 1.
  static constexpr int input = 0;
  static constexpr std::size_t most_waiting_requests = 64;

  Chain(const std::shared_ptr<Device>& device, const FrameInfo& input_info);
  /// Flushes.
  ~Chain();

  /// Adds a handler that reads `parent`, and returns its step number. Whatever `output` leaves
  /// null, 0 or unknown is as the handler proposes. Only before prepare() or the first request.
  int add(int parent, std::string_view handler, const FrameInfo& output = {});

  /// Checks the value now, and applies it from the next request submitted.
  void set(int step, std::string_view name, const Value& value);
  /// For reading parameters, results, warnings and statistics, and for profiling.
  [[nodiscard]] Handler& handler(int step) const;
  [[nodiscard]] int steps() const;
  /// Transfers of the input.
  [[nodiscard]] const Statistics& input_statistics() const;

  /// Fixes every step's format and size, and compiles. The first request would do so otherwise.
  void prepare();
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
  std::unique_ptr<State> state_;
};

}  // namespace clcam
