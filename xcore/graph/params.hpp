// An operation's parameters, and what follows from them alone.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "clcam/snapshot.hpp"

namespace clcam {

struct InputPort {
  FrameInfo info;
  /// The part to be read, if not all. Only an operation that `crops` is given one.
  std::optional<Area> area{};
  int number = 0;  ///< For PerInput parameters.
  /// If the graph has made this frame by letterboxing a part of the caller's, that part's size.
  std::optional<Size> scaled_from{};

  [[nodiscard]] Area visible() const { return area.value_or(Area::of(info.size())); }
  bool operator==(const InputPort&) const = default;
};

/// An operation derives a struct from this, with a member for each parameter. Once shared, an
/// instance never changes: a new value makes a copy. Snapshot is the public face of one.
struct Params {
  virtual ~Params() = default;

  /// The input as the parameters say it really is.
  [[nodiscard]] virtual FrameInfo interpret(const FrameInfo& in) const { return in; }

  // From here on, inputs are interpreted, and nothing about their colour is unknown.

  /// The natural output for an input,
  [[nodiscard]] virtual FrameInfo propose(const FrameInfo& in) const { return in; }
  /// and for all of them together.
  [[nodiscard]] virtual FrameInfo propose_for_all(std::span<const InputPort> inputs) const {
    return propose(inputs.front().info);
  }
  /// Data must have the shape that is proposed, but for the dimensions that this takes from
  /// `wanted`.
  [[nodiscard]] virtual FrameInfo settle(FrameInfo proposal, const FrameInfo& /*wanted*/) const {
    return proposal;
  }
  /// Whether it changes nothing, given that the output is described like the input.
  [[nodiscard]] virtual bool is_idle(const FrameInfo& /*in*/) const { return false; }
  /// Whether all that it would do is to change the format, which the step before it could do too.
  [[nodiscard]] virtual bool only_converts(const FrameInfo& /*in*/) const { return false; }
  /// Whether it dithers, so that packing its output into fewer bits should too.
  [[nodiscard]] virtual bool dithers() const { return false; }
  /// The neighbouring frames that each call needs. The graph keeps them.
  [[nodiscard]] virtual Reach reach(const FrameInfo& /*in*/) const { return {}; }
  /// How many outputs these inputs give, and which of them a call makes. For all but the first, the
  /// neighbouring frames stay those of the call before.
  [[nodiscard]] virtual int parts(std::span<const InputPort> /*inputs*/) const { return 1; }
  [[nodiscard]] virtual int part() const { return 0; }
  [[nodiscard]] virtual RawLayout raw_layout() const { return {}; }

  // Describe fills these in.
  std::shared_ptr<Params> (*copy)(const Params&) = nullptr;
  std::map<std::string, ValueOrNumbers> given;  ///< What the user has set, to be read back.
};

using SharedParams = std::shared_ptr<const Params>;

/// The values of a per-input parameter, by InputPort::number.
template <class T>
struct PerInput {
  T initial{};
  std::map<int, T> given{};

  [[nodiscard]] T operator[](int input) const {
    return given.contains(input) ? given.at(input) : initial;
  }
};

/// A number, flag or choice whose default follows from other parameters. Until it is set, it is
/// listed and read back as zero.
template <class T>
using IfSet = std::optional<T>;

/// Gives the same parameters but for one value, or the very same if that is nothing new.
using Change = std::function<SharedParams(const SharedParams&)>;
/// Checks and parses a value, which may mean reading a large file. Throws if it is refused.
Change parse_change(const HandlerType& type, std::string_view name, const ValueOrNumbers& value);

}  // namespace clcam
