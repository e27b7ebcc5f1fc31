#include "device/pocl_compiler.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>

#include "clcam/unique_fd.hpp"
#include "device/messages.hpp"
#include "logging.hpp"

namespace clcam {
namespace {

std::filesystem::path path_beside_library() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&path_beside_library), &library);
  std::error_code ignored;
  return std::filesystem::absolute(library.dli_fname, ignored).replace_filename("clcam-compile");
}

/// Found at once, since the library's path may be relative to a folder that the process will leave.
const std::filesystem::path compiler_path = path_beside_library();

/// A running clcam-compile, which ends when its socket is closed.
class CompilerProcess {
 public:
  CompilerProcess() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    socket_ = UniqueFd(ends[0]);
    const UniqueFd theirs(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
    std::string path = compiler_path;
    const std::array<char*, 2> arguments{path.data(), nullptr};
    if (posix_spawn(&pid_, path.c_str(), &actions, nullptr, arguments.data(), environ) != 0) {
      Log{LogLevel::warning}("cannot run ", path, ", so compiling is slower and holds up frames");
      pid_ = 0;
    }
    posix_spawn_file_actions_destroy(&actions);
  }
  CompilerProcess(const CompilerProcess&) = delete;

  ~CompilerProcess() {
    // A fork of the application may have a copy of the descriptor, so closing it is not enough.
    shutdown(socket_.get(), SHUT_RDWR);
    if (pid_ != 0) waitpid(pid_, nullptr, 0);
  }

  /// Empty if the source does not build, and none if the process does not answer.
  std::optional<std::string> compile(const std::string& device, const std::string& code,
                                     const std::string& options) {
    const int fd = socket_.get();
    const bool asked =
        send_message(fd, device) && send_message(fd, code) && send_message(fd, options);
    return asked ? receive_message(fd) : std::nullopt;
  }

 private:
  UniqueFd socket_;
  pid_t pid_ = 0;
};

}  // namespace

std::optional<std::string> compile_with_pocl(const DeviceInfo& device, const std::string& code,
                                             const std::string& options) {
  if (device.platform != "Portable Computing Language" || !device.serial) return std::nullopt;
  thread_local std::optional<CompilerProcess> process;
  if (!process) process.emplace();
  auto binary = process->compile(device.name, code, options);
  if (!binary) process.reset();
  return binary && !binary->empty() ? binary : std::nullopt;
}

}  // namespace clcam
