#include "device/programs.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <set>

#include "device/includes.hpp"
#include "logging.hpp"
#include "text.hpp"

namespace clcam {
namespace {

constexpr std::size_t most_programs_kept = 128;
// Drivers print a count of warnings on the application's stderr unless told not to.
// The language is the default one: given -cl-std=CL1.2, PoCL 7.1 loses its image functions.
constexpr const char* own_options = "-w";

constexpr const char* notes_suffix = "\nnotes";

/// Our headers have no guards. Each is included once, where it is first named.
std::string embedded_source(std::string_view file) {
  std::set<std::string> seen;
  return with_includes(embedded_file(file), [&seen](const std::string&, std::string_view name) {
    return seen.emplace(name).second ? embedded_file(name) : SourceFile();
  });
}

/// Saves the source in $CLCAM_DUMP_DIR, if that is set.
void dump(const Programs::Source& source) {
  const std::filesystem::path folder = environment("CLCAM_DUMP_DIR");
  if (folder.empty()) return;
  std::string name = std::filesystem::path(source.name).replace_extension();
  std::ranges::replace(name, '/', '-');
  const auto path =
      folder / text(name, '-', std::hex, std::hash<std::string>{}(source.code), ".cl");
  std::error_code shows_below;
  std::filesystem::create_directories(folder, shows_below);
  if (std::ofstream(path, std::ios::binary) << source.code << std::flush) {
    Log{LogLevel::info}("saved ", path.string());
  } else {
    Log{LogLevel::warning}("cannot write ", path.string());
  }
}

}  // namespace

SourceFile embedded_file(std::string_view name) {
  const auto files = embedded_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) fail(Errc::compile, "no kernel file is called ", name);
  return {text("cl_kernels/", name), std::string(file->contents)};
}

std::string identity_of(const DeviceInfo& info) {
  return text(info.platform, '\n', info.name, '\n', info.version, '\n');
}

Programs::Programs(cl::Context context, cl::Device device, const DeviceInfo& info)
    : context_(std::move(context)),
      device_(std::move(device)),
      identity_(identity_of(info)),
      device_defines_(text("#define LANES ", info.lanes, "\n#define SERIAL ", info.serial,
                           "\n#define ROUNDS_TO_NEAREST ", info.rounds_to_nearest, '\n')),
      portable_(trimmed(environment("CLCAM_PORTABLE")) == "1") {}

cl::Program Programs::get(std::string_view file, const std::string& defines) {
  const std::string key = defines + std::string(file);
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = built_.find(key); found != built_.end()) return found->second;
  }
  const cl::Program program = build_own(file, defines);

  const std::lock_guard lock(mutex_);
  if (built_.size() >= most_programs_kept) built_.clear();
  return built_[key] = program;
}

cl::Program Programs::build_own(std::string_view file, const std::string& defines) {
  const auto attempt = [&](bool portable) {
    const std::string code =
        text("#define PORTABLE ", portable, '\n', device_defines_, defines, embedded_source(file));
    return build({std::string(file), code, own_options}).program;
  };
  if (portable_) return attempt(true);
  try {
    return attempt(false);
  } catch (const Error& error) {
    if (error.code() != Errc::compile) throw;
    cl::Program program = attempt(true);
    portable_ = true;
    Log{LogLevel::warning}("using portable kernels from now on, since the compiler refused ", file,
                           " with its own builtins: ", error.what());
    return program;
  }
}

Programs::Built Programs::build(const Source& source, const Annotate& annotate) {
  dump(source);
  const auto start = std::chrono::steady_clock::now();
  const auto milliseconds = [start] {
    return (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1);
  };
  // The key does not cover files that the compiler reads for itself.
  const bool cacheable =
      !has_includes(source.code) && source.options.find("-include") == std::string::npos;
  const std::string key = identity_ + source.options + '\n' + source.code;
  if (auto cached = cacheable ? load(key, source.options, annotate != nullptr) : std::nullopt) {
    Log{LogLevel::info}("loaded ", source.name, " from the cache in ", milliseconds(), " ms");
    return *cached;
  }
  Built built{compile(source), {}};
  if (annotate) built.notes = annotate(built.program);
  const bool kept = cacheable && disk_.is_writable();
  if (kept) store(key, built);
  Log{LogLevel::info}("compiled ", source.name, " in ", milliseconds(), " ms",
                      kept        ? ""
                      : cacheable ? "; not kept, since no cache folder is writable"
                                  : "; not kept, since the compiler found some of its includes");
  return built;
}

std::optional<Programs::Built> Programs::load(const std::string& key, const std::string& options,
                                              bool with_notes) try {
  const auto binary = disk_.load(key);
  const auto notes = with_notes ? disk_.load(key + notes_suffix) : std::string();
  if (!binary || !notes) return std::nullopt;
  cl::Program program(context_, {device_}, {{binary->begin(), binary->end()}});
  program.build({device_}, options.c_str());
  return Built{program, *notes};
} catch (const cl::Error& error) {
  // The driver may have changed without changing its version. The entry is then replaced.
  Log{LogLevel::warning}("the driver refused a cached program: ", to_error(error).what());
  return std::nullopt;
}

void Programs::store(const std::string& key, const Built& built) {
  // Some drivers finish compiling only when the kernels are created.
  std::vector<cl::Kernel> kernels;
  cl::Program(built.program).createKernels(&kernels);
  if (!built.notes.empty()) disk_.store(key + notes_suffix, built.notes);
  for (const auto& binary : built.program.getInfo<CL_PROGRAM_BINARIES>()) {
    // An adopted context may have other devices, whose binaries are empty.
    if (!binary.empty()) disk_.store(key, std::string(binary.begin(), binary.end()));
  }
}

cl::Program Programs::compile(const Source& source) {
  cl::Program program(context_, source.code);
  ++compiles_;
  // CLHPP asks for the log after any failure, and would report that query's failure instead.
  const cl_int status =
      clBuildProgram(program(), 1, &device_(), source.options.c_str(), nullptr, nullptr);
  const cl::Error error(status, "clBuildProgram");
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS) {
    fail(
        Errc::compile, to_error(error).what(), '\n',
        trimmed(with_true_lines(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_), source.code)));
  }
  if (status != CL_SUCCESS) throw cl::Error(error);
  return program;
}

}  // namespace clcam
