#include "device/programs.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <set>

#include "device/compile_threads.hpp"
#include "device/disk_cache.hpp"
#include "device/pocl_compiler.hpp"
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

bool is_ready(const PendingProgram& pending) {
  return pending.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

bool has_failed(const PendingProgram& pending) try {
  if (is_ready(pending)) pending.get();
  return false;
} catch (const std::exception&) {
  return true;
}

/// The part that compile threads use. A build that has begun keeps it alive.
class Programs::Builder {
 public:
  Builder(cl::Context context, cl::Device device, const DeviceInfo& info)
      : info(info), context_(std::move(context)), device_(std::move(device)) {}

  BuiltProgram build_own(const std::string& file, const std::string& defines);
  BuiltProgram build(const Source& source, const Annotate& annotate = {});

  const DeviceInfo info;
  std::atomic<std::uint64_t> compiles = 0;
  /// Set once the compiler has refused what cl_kernels/arch/ has for its instruction set.
  std::atomic<bool> portable = trimmed(environment("CLCAM_PORTABLE")) == "1";

 private:
  std::optional<BuiltProgram> load(const std::optional<std::string>& binary,
                                   const std::optional<std::string>& notes,
                                   const std::string& options);
  void store(const std::string& key, const BuiltProgram& built);
  BuiltProgram compile(const Source& source, const Annotate& annotate, const std::string& key);
  cl::Program compile_here(const Source& source);

  cl::Context context_;
  cl::Device device_;
  DiskCache disk_;
};

BuiltProgram Programs::Builder::build_own(const std::string& file, const std::string& defines) {
  const auto attempt = [&](bool is_portable) {
    return build({file,
                  text("#define PORTABLE ", is_portable, "\n#define LANES ", info.lanes,
                       "\n#define SERIAL ", info.serial, "\n#define ROUNDS_TO_NEAREST ",
                       info.rounds_to_nearest, '\n', defines, embedded_source(file)),
                  own_options});
  };
  if (portable) return attempt(true);
  try {
    return attempt(false);
  } catch (const Error& error) {
    if (error.code() != Errc::compile) throw;
    BuiltProgram built = attempt(true);
    if (!portable.exchange(true)) {
      Log{LogLevel::warning}("using portable kernels from now on, since the compiler refused ",
                             file, " with its own builtins: ", error.what());
    }
    return built;
  }
}

BuiltProgram Programs::Builder::build(const Source& source, const Annotate& annotate) {
  dump(source);
  const auto start = std::chrono::steady_clock::now();
  const auto milliseconds = [start] {
    return (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1);
  };
  // The key does not cover files that the compiler reads for itself.
  const bool cacheable =
      !has_includes(source.code) && source.options.find("-include") == std::string::npos;
  const std::string key = identity_of(info) + source.options + '\n' + source.code;
  if (cacheable) {
    const auto notes = annotate ? disk_.load(key + notes_suffix) : std::string();
    if (auto cached = load(disk_.load(key), notes, source.options)) {
      Log{LogLevel::info}("loaded ", source.name, " from the cache in ", milliseconds(), " ms");
      return *cached;
    }
  }
  const bool kept = cacheable && disk_.is_writable();
  BuiltProgram built = compile(source, annotate, kept ? key : "");
  Log{LogLevel::info}("compiled ", source.name, " in ", milliseconds(), " ms",
                      kept        ? ""
                      : cacheable ? "; not kept, since no cache folder is writable"
                                  : "; not kept, since the compiler found some of its includes");
  return built;
}

std::optional<BuiltProgram> Programs::Builder::load(const std::optional<std::string>& binary,
                                                    const std::optional<std::string>& notes,
                                                    const std::string& options) try {
  if (!binary || !notes) return std::nullopt;
  cl::Program program(context_, {device_}, {{binary->begin(), binary->end()}});
  program.build({device_}, options.c_str());
  return BuiltProgram{program, *notes};
} catch (const cl::Error& error) {
  // The driver may have changed without changing its version. The entry is then replaced.
  Log{LogLevel::warning}("the driver refused a cached program: ", to_error(error).what());
  return std::nullopt;
}

/// The result goes into the disk cache under `key`, unless that is empty.
BuiltProgram Programs::Builder::compile(const Source& source, const Annotate& annotate,
                                        const std::string& key) {
  ++compiles;
  // Notes and build logs can be had only from a build in this process.
  const auto binary =
      annotate ? std::nullopt : compile_with_pocl(info, source.code, source.options);
  if (auto built = load(binary, std::string(), source.options)) {
    if (!key.empty()) disk_.store(key, binary.value_or(""));
    return *built;
  }
  BuiltProgram built{compile_here(source), {}};
  if (annotate) built.notes = annotate(built.program);
  if (!key.empty()) store(key, built);
  return built;
}

void Programs::Builder::store(const std::string& key, const BuiltProgram& built) {
  // Some drivers finish compiling only when the kernels are created.
  std::vector<cl::Kernel> kernels;
  cl::Program(built.program).createKernels(&kernels);
  if (!built.notes.empty()) disk_.store(key + notes_suffix, built.notes);
  for (const auto& binary : built.program.getInfo<CL_PROGRAM_BINARIES>()) {
    // An adopted context may have other devices, whose binaries are empty.
    if (!binary.empty()) disk_.store(key, std::string(binary.begin(), binary.end()));
  }
}

cl::Program Programs::Builder::compile_here(const Source& source) {
  cl::Program program(context_, source.code);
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

Programs::Programs(cl::Context context, cl::Device device, const DeviceInfo& info)
    : builder_(std::make_shared<Builder>(std::move(context), std::move(device), info)) {}

bool Programs::is_portable() const { return builder_->portable; }
std::uint64_t Programs::compiles() const { return builder_->compiles; }

PendingProgram Programs::request(std::string_view file, const std::string& defines) {
  const std::string key = defines + std::string(file);
  const std::lock_guard lock(mutex_);
  Entry& entry = known_[key];
  entry.last_use = ++uses_;
  if (!entry.program.valid() || has_failed(entry.program)) {
    entry.program = start(key, [file = std::string(file), defines](Builder& builder) {
      return builder.build_own(file, defines);
    });
  }
  if (known_.size() > most_programs_kept) {
    known_.erase(std::ranges::min_element(known_, {},
                                          [](const auto& each) { return each.second.last_use; }));
  }
  return entry.program;
}

PendingProgram Programs::request(Source source, Annotate annotate) {
  const std::string key = source.options + source.code;
  return start(key, [source = std::move(source), annotate = std::move(annotate)](Builder& builder) {
    return builder.build(source, annotate);
  });
}

PendingProgram Programs::start(const std::string& key,
                               std::function<BuiltProgram(Builder&)> build) {
  const auto promise = std::make_shared<std::promise<BuiltProgram>>();
  const auto task = [promise, build = std::move(build),
                     weak = std::weak_ptr(builder_)](bool is_exiting) {
    try {
      const auto builder = weak.lock();
      if (!builder || is_exiting) fail(Errc::cancelled, "the process is exiting");
      promise->set_value(build(*builder));
    } catch (...) {
      promise->set_exception(current_error());
    }
  };
  PendingProgram pending = promise->get_future();
  // Tasks with one key take turns.
  compile_in_background(identity_of(builder_->info) + key, task);
  return pending;
}

}  // namespace clcam
