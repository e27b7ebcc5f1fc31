// Building OpenCL programs, once each.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "clcam/device.hpp"
#include "device/disk_cache.hpp"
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

/// A device's programs. Thread-safe.
class Programs {
 public:
  Programs(cl::Context context, cl::Device device, const DeviceInfo& info);

  /// A file of cl_kernels/ after `defines`, from memory, the disk cache or the compiler.
  cl::Program get(std::string_view file, const std::string& defines);

  struct Source {
    std::string name;  ///< For the log and for dumps.
    std::string code;
    std::string options;
  };
  struct Built {
    cl::Program program;
    std::string notes;
  };
  /// Says what a driver tells only of a program that it has built from source.
  using Annotate = std::function<std::string(const cl::Program&)>;

  /// Any source, from the disk cache or the compiler. The notes are cached with the program.
  Built build(const Source& source, const Annotate& annotate = {});

  [[nodiscard]] bool is_portable() const { return portable_; }
  [[nodiscard]] std::uint64_t compiles() const { return compiles_; }

 private:
  std::optional<Built> load(const std::string& key, const std::string& options, bool with_notes);
  void store(const std::string& key, const Built& built);
  cl::Program compile(const Source& source);
  cl::Program build_own(std::string_view file, const std::string& defines);

  cl::Context context_;
  cl::Device device_;
  std::string identity_;
  std::string device_defines_;
  DiskCache disk_;
  std::atomic<std::uint64_t> compiles_ = 0;
  /// Set once the compiler has refused what cl_kernels/arch/ has for its instruction set.
  std::atomic<bool> portable_;
  std::mutex mutex_;  ///< Guards `built_`, and is not held while compiling.
  std::map<std::string, cl::Program> built_;
};

}  // namespace clcam
