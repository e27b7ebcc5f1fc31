#include "device/programs.hpp"

#include <algorithm>
#include <set>

#include "text.hpp"

namespace clcam {
namespace {

constexpr std::size_t most_programs_kept = 128;
// Drivers print a count of warnings on the application's stderr unless told not to.
// The language is the default one: given -cl-std=CL1.2, PoCL 7.1 loses its image functions.
constexpr const char* own_options = "-w";

/// Appends a file with its #include lines resolved, each header once.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the headers nest.
void append_file(std::string_view name, std::set<std::string_view>& seen, std::string& source) {
  if (!seen.insert(name).second) return;
  const auto files = embedded_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) fail(Errc::compile, "no kernel file is called ", name);

  constexpr std::string_view directive = "\n#include \"";
  std::string_view rest = file->contents;
  for (auto at = rest.find(directive); at != std::string_view::npos; at = rest.find(directive)) {
    source.append(rest.substr(0, at + 1));
    rest.remove_prefix(at + directive.size());
    const auto quote = rest.find('"');
    append_file(rest.substr(0, quote), seen, source);
    rest.remove_prefix(quote + 1);
  }
  source.append(rest);
}

}  // namespace

Programs::Programs(cl::Context context, cl::Device device, const DeviceInfo& info)
    : context_(std::move(context)),
      device_(std::move(device)),
      identity_(text(info.platform, '\n', info.name, '\n', info.version, '\n', own_options, '\n')),
      device_defines_(text("#define LANES ", info.lanes, "\n#define SERIAL ", info.serial,
                           "\n#define ROUNDS_TO_NEAREST ", info.rounds_to_nearest, '\n')) {}

cl::Program Programs::get(std::string_view file, const std::string& defines) {
  const std::string key = defines + std::string(file);
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = built_.find(key); found != built_.end()) return found->second;
  }
  std::string source = device_defines_ + defines;
  std::set<std::string_view> seen;
  append_file(file, seen, source);
  const cl::Program program = load_or_compile(source);

  const std::lock_guard lock(mutex_);
  if (built_.size() >= most_programs_kept) built_.clear();
  return built_[key] = program;
}

cl::Program Programs::load_or_compile(const std::string& source) {
  const std::string key = identity_ + source;
  if (const auto binary = disk_.load(key)) {
    try {
      cl::Program program(context_, {device_}, {{binary->begin(), binary->end()}});
      program.build({device_}, own_options);
      return program;
    } catch (const cl::Error&) {
      // The driver changed without changing its version. Replace the entry.
    }
  }
  cl::Program program = compile(source, own_options);
  if (!disk_.is_writable()) return program;
  // Some drivers finish compiling only when the kernels are created.
  std::vector<cl::Kernel> kernels;
  program.createKernels(&kernels);
  for (const auto& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
    // An adopted context may have other devices, whose binaries are empty.
    if (!binary.empty()) disk_.store(key, std::string(binary.begin(), binary.end()));
  }
  return program;
}

cl::Program Programs::compile(const std::string& source, const std::string& options) {
  cl::Program program(context_, source);
  ++compiles_;
  // CLHPP asks for the log after any failure, and would report that query's failure instead.
  const cl_int status = clBuildProgram(program(), 1, &device_(), options.c_str(), nullptr, nullptr);
  const cl::Error error(status, "clBuildProgram");
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS) {
    fail(Errc::compile, to_error(error).what(), '\n',
         trimmed(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_)));
  }
  if (status != CL_SUCCESS) throw cl::Error(error);
  return program;
}

}  // namespace clcam
