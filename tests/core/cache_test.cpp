// The kernel cache.
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "device/disk_cache.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  void SetUp() override {
    device();
    variable_.emplace("CLCAM_CACHE_DIR", folder_);
  }
  void TearDown() override { fs::remove_all(folder_); }

  /// Starts afresh, checks a result and returns the programs compiled.
  static std::uint64_t start() {
    const auto fresh = Device::open();
    const Picture flat = Picture::flat(info_of("GRAY8", 9, 9), 33);
    EXPECT_EQ(max_difference(run(*make("median", {{"window", "cross"}}, fresh), flat), flat), 0);
    return fresh->compiles();
  }
  [[nodiscard]] fs::path entry() const { return fs::directory_iterator(folder_)->path(); }

  fs::path folder_ = testing::TempDir() + text("clcam-cache-", getpid());
  std::optional<Variable> variable_;
};

TEST_F(Cache, MakesAWarmStartCompileNothingAndIsPrivate) {
  EXPECT_EQ(start(), 1U);
  EXPECT_EQ(start(), 0U);
  for (const auto& path : {folder_, entry()}) {
    EXPECT_EQ(fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all),
              fs::perms::none);
  }
}

TEST_F(Cache, ReplacesDamagedAndUntrustedEntries) {
  start();
  const std::vector<std::function<void()>> mishaps = {
      [&] { fs::resize_file(entry(), fs::file_size(entry()) - 100); },
      [&] { fs::resize_file(entry(), 0); },
      [&] { std::fstream(entry()).seekp(-2000, std::ios::end) << "damage"; },
      [&] { fs::permissions(entry(), fs::perms::all); }};
  for (const auto& mishap : mishaps) {
    mishap();
    EXPECT_EQ(start(), 1U);
    EXPECT_EQ(start(), 0U);
  }
}

TEST_F(Cache, IsOptional) {
  std::ofstream(folder_) << "a file where the folder should be";
  EXPECT_EQ(start(), 1U);
  EXPECT_EQ(start(), 1U);
}

TEST_F(Cache, EvictsItsOldestFilesAndNoOthers) {
  fs::create_directory(folder_);
  for (const char* name : {"clcam-program-0.killed", "holiday.jpg"}) {
    std::ofstream(folder_ / name).put('x');
    fs::resize_file(folder_ / name, 300 << 20);
    fs::last_write_time(folder_ / name, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  start();
  EXPECT_FALSE(fs::exists(folder_ / "clcam-program-0.killed"));
  EXPECT_TRUE(fs::exists(folder_ / "holiday.jpg"));
  EXPECT_EQ(start(), 0U);
}

/// Runs `step` in a child process, whose exit status is its result.
pid_t spawn(const std::function<bool()>& step) {
  const pid_t child = fork();
  if (child == 0) _exit(step() ? 0 : 1);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_F(Cache, KeepsItsEntryThroughAKillInMidWriteAndAFullDisk) {
  const DiskCache cache;
  ASSERT_TRUE(cache.is_writable());
  cache.store("key", "old");
  for (const auto reaction : {SIG_IGN, SIG_DFL}) {
    const int status = status_of(spawn([&] {
      const rlimit room{4096, 4096};
      const rlimit no_core{};
      std::signal(SIGXFSZ, reaction);
      setrlimit(RLIMIT_CORE, &no_core);
      setrlimit(RLIMIT_FSIZE, &room);
      cache.store("key", std::string(100'000, 'n'));
      return std::distance(fs::directory_iterator(folder_), {}) == 1;
    }));
    EXPECT_EQ(reaction == SIG_DFL ? WTERMSIG(status) : status, reaction == SIG_DFL ? SIGXFSZ : 0);
    EXPECT_EQ(cache.load("key"), "old");
  }
}

TEST_F(Cache, GivesTwoProcessesWholeEntries) {
  const DiskCache cache;
  ASSERT_TRUE(cache.is_writable());
  const std::array binaries{std::string(200'000, 'a'), std::string(300'000, 'b')};
  const auto writer = [&](const std::string& binary) {
    return spawn([&] {
      for (int i = 0; i < 100; ++i) {
        cache.store("key", binary);
        if (std::ranges::count(binaries, cache.load("key")) != 1) return false;
      }
      return true;
    });
  };
  for (const pid_t child : {writer(binaries[0]), writer(binaries[1])})
    EXPECT_EQ(status_of(child), 0);
}

TEST_F(Cache, WritesNothingWithoutAHomeFolder) {
  EXPECT_EQ(status_of(spawn([] {
              clearenv();  // NOLINT(concurrency-mt-unsafe): the child has one thread.
              return !DiskCache().is_writable() && !DiskCache().load("key");
            })),
            0);
}

}  // namespace
}  // namespace clcam::test
