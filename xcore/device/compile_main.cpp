// clcam-compile: builds programs for the library, which starts it (see pocl_compiler.hpp).
//
// Its standard input is a socket. Each request is a device's name, a source and options. The
// answer is the binary, or nothing if that cannot be had.
#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "device/messages.hpp"
#include "device/opencl.hpp"

namespace {

/// A camera or a socket that the application closes must not stay open here.
void close_inherited_descriptors() {
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {  // NOLINT(concurrency-mt-unsafe)
    const int fd = std::atoi(entry->d_name);
    if (fd > STDERR_FILENO && fd != dirfd(folder)) close(fd);
  }
  closedir(folder);
}

cl::Context open_context(const std::string& device_name) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const auto& platform : platforms) {
    if (platform.getInfo<CL_PLATFORM_NAME>() != "Portable Computing Language") continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const auto& device : devices) {
      if (device.getInfo<CL_DEVICE_NAME>().find(device_name) != std::string::npos)
        return cl::Context(device);
    }
  }
  throw cl::Error(CL_DEVICE_NOT_FOUND);
}

std::string compile(const std::string& device_name, const std::string& code,
                    const std::string& options) try {
  // The first program of a context is much the slowest.
  static auto& last = *new std::pair<std::string, cl::Context>;
  if (last.first != device_name) last = {device_name, open_context(device_name)};
  cl::Program program(last.second, code);
  program.build(options.c_str());
  const auto binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
  return {binary.begin(), binary.end()};
} catch (const std::exception&) {
  return {};
}

}  // namespace

int main() {
  close_inherited_descriptors();
  // Frames that are flowing come first.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
  // Our kernels for CPUs have work-groups of one, no offset, and grids that PoCL calls small.
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  setenv("POCL_BINARY_SPECIALIZE_WG", "1-1-1-goffs0-smallgrid", 0);
  for (;;) {
    const auto device = clcam::receive_message(STDIN_FILENO);
    const auto code = clcam::receive_message(STDIN_FILENO);
    const auto options = clcam::receive_message(STDIN_FILENO);
    if (!device || !code || !options) return 0;
    clcam::send_message(STDIN_FILENO, compile(*device, *code, *options));
  }
}
