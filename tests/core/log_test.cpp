// What the library tells of its work: the log, dumps and the places of errors.
#include "clcam/log.hpp"

#include <filesystem>
#include <fstream>
#include <mutex>

#include "c_chain.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

struct Transcript {
  std::mutex mutex;
  std::string lines;

  void add(int level, const std::string& message) {
    const std::lock_guard lock(mutex);
    lines += text(level, ' ', message, '\n');
  }
  bool has(const std::string& part) {
    const std::lock_guard lock(mutex);
    return lines.find(part) != std::string::npos;
  }
};

/// Runs two frames through a user's kernel on a new device. Returns the programs that it compiled.
std::uint64_t run_a_program(const std::shared_ptr<Device>& on = Device::open()) {
  const auto handler = make("program", busy_settings(handler_type("program")), on);
  for (int i = 0; i < 2; ++i) run(*handler, Picture::random(info_of("GRAY8", 40, 20)));
  return on->compiles();
}

TEST(Log, TellsOfTheDeviceThePlanTheMemoryAndEachCompile) {
  const Variable cache("CLCAM_CACHE_DIR", temporary_file("") + "-cache");
  Transcript said;
  const LogListener listener(LogLevel::info, [&said](const LogMessage& message) {
    said.add(static_cast<int>(message.level), message.text);
  });
  EXPECT_EQ(run_a_program(disguised_device(shim::discrete)), 3U);
  for (const char* part :
       {"4 opened ", "4 program takes GRAY8 40x20", "4 compiled your-kernel.cl in ",
        "4 input in ordinary memory is copied, since the device has memory of its own"}) {
    EXPECT_TRUE(said.has(part)) << part << " is not in\n" << said.lines;
  }
  EXPECT_FALSE(said.has("\n6 "));

  // A user's kernel is cached like ours, and with it what its arguments are.
  EXPECT_EQ(run_a_program(), 0U);
  EXPECT_TRUE(said.has("loaded your-kernel.cl from the cache"));
}

TEST(Log, FollowsEachFrameThroughCUntilItIsTurnedOff) {
  Transcript said;
  const clcam_log_callback callback = [](void* transcript, clcam_log_level level,
                                         const char* message, const char* file, int line) {
    EXPECT_GT(line, 0);
    static_cast<Transcript*>(transcript)->add(level, text(message, " @", file));
  };
  check(clcam_set_log_callback(CLCAM_LOG_FRAME, callback, &said));
  run_a_program();
  check(clcam_set_log_callback(CLCAM_LOG_FRAME, nullptr, nullptr));
  EXPECT_TRUE(said.has("6 program enqueued frame 2"));
  EXPECT_TRUE(said.has("run.cpp"));
  said.lines.clear();
  run_a_program();
  EXPECT_EQ(said.lines, "");
}

TEST(Dump, SavesWholeProgramsWithTheirTrueLines) {
  const std::string folder = temporary_file("") + "-dump";
  const Variable dump("CLCAM_DUMP_DIR", folder);
  make("median", {}, Device::open())->configure(info_of("GRAY8", 8, 8), info_of("GRAY8", 8, 8));
  const auto file = std::filesystem::directory_iterator(folder)->path();
  EXPECT_TRUE(file.filename().string().starts_with("median-"));
  const std::string source(std::istreambuf_iterator<char>(std::ifstream(file).rdbuf()), {});

  // The compiler itself says which line it takes a mistake to be on.
  std::string broken = source;
  broken.insert(broken.find("DEFINE_NEIGHBOURS(neighbours"), "mistake here; ");
  EXPECT_TRUE(refuses(
      [&] {
        run("program", {{"source", broken}}, Picture::flat(info_of("GRAY8", 8, 8), 0));
      },
      "cl_kernels/median.cl:4:"));
}

TEST(Errors, CarryThePlaceThatRaisedThem) {
  try {
    make("warp", {{"matrix", "1 2 0 2 4 0"}});
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_TRUE(std::string(error.cause().place.file).ends_with("camera.cpp"));
    EXPECT_STREQ(error.cause().place.function, "as_homography");
  }
}

}  // namespace
}  // namespace clcam::test
