// Building OpenCL programs, once each.
#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "clcam/device.hpp"
#include "device/includes.hpp"
#include "device/opencl.hpp"

namespace clcam {

struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

/// The files of cl_kernels/, generated at build time.
std::span<const EmbeddedFile> embedded_files();
SourceFile embedded_file(std::string_view name);

/// What sets a device's entries in the disk cache apart.
std::string identity_of(const DeviceInfo& info);

struct BuiltProgram {
  cl::Program program;
  std::string notes;  ///< See Programs::Annotate.
};

/// A program that is being built in the background, or has been.
using PendingProgram = std::shared_future<BuiltProgram>;
bool is_ready(const PendingProgram& pending);
bool has_failed(const PendingProgram& pending);

/// A device's programs. They come from memory, the disk cache or the compiler, and asking for one
/// never waits. Thread-safe.
class Programs {
 public:
  Programs(cl::Context context, cl::Device device, const DeviceInfo& info);

  /// A file of cl_kernels/ after `defines`. One that has failed is tried again.
  PendingProgram request(std::string_view file, const std::string& defines);

  struct Source {
    std::string name;  ///< For the log and for dumps.
    std::string code;
    std::string options;
  };
  /// Says what a driver tells only of a program that it has built from source.
  using Annotate = std::function<std::string(const cl::Program&)>;
  /// Any source. Its notes are cached on disk with it, but neither is kept in memory.
  PendingProgram request(Source source, Annotate annotate);

  [[nodiscard]] bool is_portable() const;
  [[nodiscard]] std::uint64_t compiles() const;

 private:
  class Builder;
  struct Entry {
    PendingProgram program;
    std::uint64_t last_use = 0;
  };

  /// Runs `build` on a compile thread, unless the device has been closed by then.
  PendingProgram start(const std::string& key, std::function<BuiltProgram(Builder&)> build);

  std::shared_ptr<Builder> builder_;
  std::mutex mutex_;  ///< Guards what follows.
  std::map<std::string, Entry> known_;
  std::uint64_t uses_ = 0;
};

}  // namespace clcam
