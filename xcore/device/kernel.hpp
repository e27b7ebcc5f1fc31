// Kernels: what they are specialised with, and the shapes in which they launch.
#pragma once

#include <string>
#include <string_view>

#include "clcam/frame.hpp"
#include "device/runtime.hpp"

namespace clcam {

/// The compile-time constants of a program.
class Defines {
 public:
  Defines& add(std::string_view name, std::string_view value);
  Defines& add(std::string_view name, int value) { return add(name, std::to_string(value)); }
  Defines& add(std::string_view name, double value);
  template <class Enum>
  requires std::is_enum_v<Enum> Defines& add(std::string_view name, Enum value) {
    return add(name, static_cast<int>(value));
  }
  /// As a `Format` of cl_kernels/kit/frame.h. Any but OUT_FORMAT is that of an input: see
  /// as_input() in pixel.h.
  Defines& add(std::string_view name, const Format& format);

  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  std::string text_;
  const Format* input_format_ = nullptr;
};

struct LaunchRange {
  cl::NDRange global;
  cl::NDRange local;
};

/// One operation's instance of a kernel.
class Kernel {
 public:
  /// Becomes the kernel `name` of a file of cl_kernels/. That is free if it has been that kernel
  /// before. If the program has yet to be built, the queue awaits it, and the graph plans again.
  void build(Queue& queue, std::string_view file, const char* name, const Defines& defines);

  /// Work-items for a kernel that covers `size` in blocks (see FOR_EACH_BLOCK).
  [[nodiscard]] LaunchRange blocks(Size size, Size block) const;
  /// Work-groups of up to `items` for a kernel that shares tiles (see tile.h).
  [[nodiscard]] LaunchRange groups(int count, int items = 256) const;

  [[nodiscard]] cl::Kernel& handle() { return variants_.back().kernel; }

 private:
  // NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
  struct Variant {
    std::string key;
    cl::Kernel kernel;
    std::size_t largest_group;
  };

  std::vector<Variant> variants_;  ///< The present one is last.
  const DeviceTuning* tuning_ = nullptr;
  std::vector<std::size_t> max_items_;
};

/// The most work-items that a group of this kernel may have.
std::size_t largest_group(const Runtime& runtime, const cl::Kernel& kernel);

}  // namespace clcam
