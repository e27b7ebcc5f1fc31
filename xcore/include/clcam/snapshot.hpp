// A handler's parameters as a value.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "clcam/frame.hpp"
#include "clcam/handler_type.hpp"

namespace clcam {

/// How many earlier and later frames go into one output. Later ones delay it by as many frames.
struct Reach {
  int before = 0;
  int after = 0;
};

/// What the parameters say about raw data that its label cannot.
struct RawLayout {
  int stride = 0;  ///< Bytes in a row, for a buffer that does not say. 0 means the default.
  bool has_packing = false;  ///< Whether they say how its samples are packed.
};

/// The values of all parameters at one moment. It never changes, and is cheap to copy.
class CLCAM_EXPORT Snapshot {
 public:
  /// The defaults.
  explicit Snapshot(const HandlerType& type) : Snapshot(type, type.defaults) {}
  /// For the library's own use.
  Snapshot(const HandlerType& type, std::shared_ptr<const Params> params)
      : type_(&type), params_(std::move(params)) {}
  [[nodiscard]] const std::shared_ptr<const Params>& params() const { return params_; }

  [[nodiscard]] const HandlerType& type() const { return *type_; }
  /// The same, but for one value. Throws if that is refused.
  [[nodiscard]] Snapshot with(std::string_view name, const ValueOrNumbers& value) const;
  [[nodiscard]] Value get(std::string_view name) const;

  /// `in` as the parameters say it really is: raw data may be labelled as grey, for example.
  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const;
  /// The output that suits these inputs, if the consumer takes anything. Without `numbers`, they
  /// count from 0.
  [[nodiscard]] FrameInfo propose(std::span<const FrameInfo> inputs,
                                  std::span<const int> numbers = {}) const;
  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const { return propose(std::span(&in, 1)); }
  /// Whether the output would equal the only input, so that the caller can skip the handler.
  [[nodiscard]] bool is_idle(const FrameInfo& in, const FrameInfo& out) const;
  /// How many outputs these inputs give, such as one for each field. Each takes a request of its
  /// own, in which the parameter `part` counts from 0.
  [[nodiscard]] int parts(std::span<const FrameInfo> inputs) const;
  [[nodiscard]] Reach reach(const FrameInfo& in) const;
  [[nodiscard]] RawLayout raw_layout() const;

  /// Whether one is a copy of the other.
  bool operator==(const Snapshot&) const = default;

 private:
  const HandlerType* type_;
  std::shared_ptr<const Params> params_;
};

}  // namespace clcam
