// Kernels: what they are specialised with, and the shapes in which they launch.
#pragma once

#include <span>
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
  /// As a `Format` of cl_kernels/image.h.
  Defines& add(std::string_view name, const Format& format);

  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  std::string text_;
};

struct Grid {
  cl::NDRange global;
  cl::NDRange local;
};

/// One handler's instance of a kernel.
class Kernel {
 public:
  /// Takes `name` from a file of cl_kernels/. Does nothing if it is that kernel already.
  void build(Runtime& runtime, std::string_view file, const char* name, const Defines& defines);

  /// Work-items for a kernel that covers `size` in blocks (see FOR_EACH_BLOCK).
  [[nodiscard]] Grid blocks(Size size, Size block) const;
  /// Work-groups of up to `items` for a kernel that shares tiles (see tile.h).
  [[nodiscard]] Grid groups(int count, int items = 256) const;

  [[nodiscard]] cl::Kernel& handle() { return kernel_; }
  explicit operator bool() const { return kernel_() != nullptr; }

 private:
  cl::Kernel kernel_;
  std::string key_;
  bool serial_ = false;
  std::size_t max_group_ = 1;
  std::vector<std::size_t> max_items_;
};

/// Device memory that only one handler uses.
// NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
class Scratch {
 public:
  /// Exactly this size. Returns whether the buffer is a new one.
  bool resize(Runtime& runtime, std::size_t bytes);
  /// At least this size.
  void reserve(Runtime& runtime, std::size_t bytes);

  /// Fills it with zeros, after the kernels enqueued so far.
  void clear(Runtime& runtime) const {
    runtime.compute.enqueueFillBuffer(buffer_, cl_uint{0}, 0, size_);
  }

  /// Sets the first bytes, after the kernels enqueued so far. Does not wait.
  template <class T>
  void upload(Runtime& runtime, std::vector<T> values) {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(values));
    upload(runtime, std::as_bytes(std::span(*kept)), kept);
  }
  /// The same for bytes that `owner` keeps alive, at an offset within what is reserved.
  void upload(Runtime& runtime, std::span<const std::byte> bytes,
              const std::shared_ptr<const void>& owner, std::size_t offset = 0);

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }

 private:
  cl::Buffer buffer_;
  std::size_t size_ = 0;
};

/// The scratch memory of tile.h: local memory where a tile fits, and otherwise a global buffer.
class TileMemory {
 public:
  /// The most floats that a tile may use and still be in local memory.
  static int local_floats(const DeviceInfo& device);

  void plan(Runtime& runtime, int floats, int tiles, Defines& defines);
  [[nodiscard]] int groups() const { return groups_; }
  void bind(cl::Kernel& kernel, cl_uint index) const;

 private:
  std::size_t local_bytes_ = 0;
  int groups_ = 0;
  Scratch global_;
};

}  // namespace clcam
