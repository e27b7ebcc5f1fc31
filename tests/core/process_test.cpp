// The library as a guest in a process: threads, signals, fork, exit and memory.
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "c_chain.hpp"
#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

/// A field of a status file in /proc, such as "VmRSS:".
std::string status_field(const std::filesystem::path& folder, const std::string& name) {
  std::ifstream status(folder / "status");
  std::string word;
  while (status >> word && word != name) {
  }
  status >> word;
  return word;
}

long resident_megabytes() { return std::stol(status_field("/proc/self", "VmRSS:")) >> 10; }

/// Each of these runs in a new process.
class FreshProcess : public testing::Test {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

[[noreturn]] void report_threads_that_take_signals() {
  const HostFrame in(info_of("NV12", 96, 64));
  const HostFrame out(in.external.info);
  const CChain c(in.external.info);
  const int step = c.add(CLCAM_INPUT, "median", in.external.info);
  c.process(c_buffer(in), {{step, c_buffer(out)}});
  std::set<std::string> names;
  int takers = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (thread.path().filename() == std::to_string(getpid())) continue;
    names.insert(status_field(thread, "Name:"));
    takers += (std::stoull(status_field(thread, "SigBlk:"), nullptr, 16) >> (SIGTERM - 1) & 1) == 0
                  ? 1
                  : 0;
  }
  std::cerr << takers << " take signals; "
            << names.count("clcam-chain") + names.count("clcam-complete") << " named";
  std::_Exit(0);
}

TEST_F(FreshProcess, HasNamedThreadsThatTakeNoSignals) {
  EXPECT_EXIT(report_threads_that_take_signals(), testing::ExitedWithCode(0),
              "^0 take signals; 2 named");
}

[[noreturn]] void exit_while_compiling() {
  const Variable no_cache("CLCAM_CACHE_DIR", "/dev/null");
  const FrameInfo info = info_of("GRAY8", 8, 8);
  std::vector<std::unique_ptr<Handler>> handlers;
  for (int i = 0; i < 40; ++i) {
    const std::string source =
        text("kernel void k", getpid(), '_', i,
             "(global const uchar* in, global uchar* out, int w, int h, int a, int b) {}");
    const auto& handler = handlers.emplace_back(make("program", {{"source", source}}));
    handler->prepare({handler->parameters(), {{{info}}}, {info}, 0, [] { return false; }});
  }
  while (device()->compiles() == 0) std::this_thread::yield();
  std::atexit([] { std::cerr << (device()->compiles() < 40 ? "some" : "all") << " were built"; });
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

TEST_F(FreshProcess, ExitsCleanlyAfterOnlyTheProgramsInHand) {
  EXPECT_EXIT(exit_while_compiling(), testing::ExitedWithCode(0), "some were built");
}

[[noreturn]] void denoise_under_a_memory_cap() {
  const auto handler = make("denoise");
  const rlim_t bytes = (std::stoull(status_field("/proc/self", "VmSize:")) << 10) + (1ULL << 30);
  const rlimit cap{bytes, bytes};
  setrlimit(RLIMIT_AS, &cap);
  shim::fill_new_buffers(false);
  const FrameInfo huge = info_of("P010_10LE", 16384, 16384);
  std::_Exit(refuses([&] { handler->configure(huge, huge); }, "clCreateBuffer") ? 0 : 1);
}

TEST_F(FreshProcess, GetsAnErrorWhereMemoryRunsOut) {
  if (device()->info().platform != "Portable Computing Language" || !device()->info().serial)
    GTEST_SKIP() << "other drivers do not take their memory from the process";
  EXPECT_EXIT(denoise_under_a_memory_cap(), testing::ExitedWithCode(0), "");
}

TEST(Fork, GivesTheChildErrorsInsteadOfAHang) {
  const HostFrame in(info_of("NV12", 96, 64));
  const HostFrame out(in.external.info);
  auto c = std::make_unique<CChain>(in.external.info);
  const int step = c->add(CLCAM_INPUT, "median", in.external.info);
  const CBuffer source = c_buffer(in);
  const CBuffer target = c_buffer(out);
  c->process(source, {{step, target}});
  check(clcam_chain_flush(c->chain.get()));
  const pid_t child = fork();
  if (child == 0) {
    const bool is_refused = refuses(
                                [&] {
                                  c->process(source, {{step, target}});
                                },
                                "fork") &&
                            refuses([] { Device::open(); }, "fork");
    c.reset();
    std::_Exit(is_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  c->process(source, {{step, target}});
}

TEST(Pools, ShrinkOnceManyFramesComeBack) {
  constexpr long frame_megabytes = 4;
  const auto fill = [](Pool& pool) {
    std::vector<std::shared_ptr<Storage>> held(100);
    for (auto& storage : held) {
      storage = pool.acquire(frame_megabytes << 20);
      storage->map(Access::read);
      storage->unmap(Access::read);
    }
  };
  const bool is_resident =
      device()->info().platform == "Portable Computing Language" && device()->info().serial;
  const long buffers = shim::counts().live_buffers;
  const long before = resident_megabytes();
  {
    Pool pool(device());
    fill(pool);
    EXPECT_TRUE(eventually([&] { return shim::counts().live_buffers <= buffers + 16; }));
    EXPECT_TRUE(!is_resident || resident_megabytes() < before + 25 * frame_megabytes)
        << resident_megabytes() - before;
  }
  EXPECT_TRUE(eventually([&] { return shim::counts().live_buffers <= buffers; }));
  EXPECT_TRUE(!is_resident || resident_megabytes() < before + 8 * frame_megabytes)
      << resident_megabytes() - before;
}

}  // namespace
}  // namespace clcam::test
