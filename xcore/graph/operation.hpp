// What an operation's author writes. The graph adds the rest: see docs/architecture.md.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "clcam/results.hpp"
#include "graph/batch.hpp"
#include "graph/params.hpp"
#include "graph/point_map.hpp"

namespace clcam {

/// The frames that an operation is to work on. Nothing about their colour is left unknown, and
/// their formats are unpacked(). Interlaced video comes one field at a time, if the operation makes
/// a picture from a single frame and does not say that it `joins_fields`.
struct Ports {
  std::vector<InputPort> inputs;
  FrameInfo output;
  /// The output is filtered and rounded once more as it is packed, so it has no accuracy to spare.
  bool is_rounded_again = false;

  bool operator==(const Ports&) const = default;
};

/// The frames of one call.
struct Call {
  /// Frames from `Reach::before` earlier to `Reach::after` later, each with all inputs. Where a
  /// stream has none, the nearest stands in.
  std::vector<std::vector<Frame>> frames;
  int present = 0;  ///< The index there of the frame that the output shows.
  Frame output;     ///< An operation that `only_measures` must not touch it.
  Timing timing;

  [[nodiscard]] const Frame& input(int index = 0, int offset = 0) const {
    return frames.at(present + offset).at(index);
  }
};

/// Whether a frame is worked on as two fields. With fewer than three rows, the bottom field of
/// 4:2:0 has no chroma.
inline bool has_two_fields(const FrameInfo& info) { return info.interlaced && info.height >= 3; }

/// Derive from Filter, or for other ports from OperationWith.
class Operation {
 public:
  virtual ~Operation() = default;
  virtual void adopt(const Params& params) = 0;

  /// Validates, builds kernels and sizes buffers. It runs again after every change of a parameter
  /// and once its programs are built. Kernel and DeviceBuffer make that free where nothing differs.
  /// A plan may be only a trial, so it must leave the history of earlier frames alone.
  virtual void plan(Queue& queue, const Ports& ports) = 0;
  /// Only launches kernels. It never writes to an input.
  virtual void enqueue(Batch& batch, const Call& call) = 0;
  /// Forgets earlier frames.
  virtual void reset() {}
  /// Where the plan moves an input's pixels, if it does.
  [[nodiscard]] virtual std::optional<PointMap> point_map(int /*input*/) const { return {}; }

  /// What plan() has worked around.
  std::set<std::string> warnings;

 protected:
  void warn_if(bool holds, const std::string& message) {
    if (holds) warnings.insert(message);
  }
};

template <class P>
class OperationWith : public Operation {
 public:
  using OwnParams = P;
  void adopt(const Params& given) final { params = static_cast<const P&>(given); }

 protected:
  P params;
};

/// One picture to another: the ports of a Filter, or of a part of an operation.
struct Setup {
  Queue& queue;
  FrameInfo in;
  FrameInfo out;
};

/// An operation with one input.
template <class P>
class Filter : public OperationWith<P> {
 public:
  virtual void plan(const Setup& setup) = 0;
  virtual void enqueue(Batch& batch, const Frame& in, const Frame& out) = 0;

  void plan(Queue& queue, const Ports& ports) final {
    plan({queue, ports.inputs.front().info, ports.output});
  }
  void enqueue(Batch& batch, const Call& call) final { enqueue(batch, call.input(), call.output); }
};

/// What an operation gives for a read-only parameter: numbers that the host knows, or floats that
/// the frame's kernels leave in a buffer. The graph sets those aside for the frame's Results.
struct ResultValue {
  std::vector<double> known{};
  const DeviceBuffer* buffer = nullptr;
  std::size_t offset = 0;  ///< In bytes.
  std::size_t count = 0;
};

}  // namespace clcam
