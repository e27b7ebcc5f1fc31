// Runs an operation on whole frames or field by field.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "graph/repacker.hpp"

namespace clcam {

/// Keeps one instance of the operation for progressive frames and one for each field, so that each
/// has its own plan and history. Not thread-safe.
class Runner {
 public:
  Runner(const HandlerType& type, std::shared_ptr<Device> device);

  /// Takes over the parameters of `settings`.
  void update(const Operation& settings);
  /// Plans for these frames, unless that is done already.
  void prepare(const FrameInfo& in, const FrameInfo& out);
  void run(Batch& batch, const Frame& in, const Frame& out);
  void reset();

  /// The instance that was prepared last, or null.
  [[nodiscard]] const Operation* latest() const { return latest_; }
  /// An input with its colour stated in full, as the operation understands it.
  [[nodiscard]] FrameInfo with_colour_settled(FrameInfo in) const;
  std::vector<std::string> take_warnings();

 private:
  struct Instance {
    std::unique_ptr<Operation> operation;
    FrameInfo in{};
    FrameInfo out{};
    Repacker unpacker{};
    Repacker packer{};
    bool planned = false;
  };

  [[nodiscard]] std::vector<Field> fields_of(const FrameInfo& in, const FrameInfo& out) const;
  Instance& instance(Field field) { return instances_.at(static_cast<int>(field)); }

  const HandlerType& type_;
  std::shared_ptr<Device> device_;
  std::array<Instance, 3> instances_;
  const Operation* latest_ = nullptr;
};

/// The two descriptions as the operation will see them.
std::pair<FrameInfo, FrameInfo> resolve(const Operation& operation, const FrameInfo& in,
                                        const FrameInfo& out);

}  // namespace clcam
