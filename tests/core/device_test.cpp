// Devices, the kernel cache, limits and failing drivers.

#include <filesystem>
#include <fstream>
#include <set>

#include "c_chain.hpp"
#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

namespace fs = std::filesystem;

TEST(Devices, AreChosenByIndexOrPartOfTheName) {
  const std::string name = Device::list().at(0).name;
  std::string shouted = " " + name.substr(1, 6) + "\r\n";
  for (char& letter : shouted) letter = std::toupper(letter, std::locale::classic());
  EXPECT_EQ(Device::open("0")->info().name, name);
  EXPECT_EQ(Device::open(shouted)->info().name, name);
  EXPECT_TRUE(refuses([] { Device::open("abacus"); }, "0: " + name));
  EXPECT_TRUE(refuses([] { Device::open("12"); }, "no OpenCL device matches"));
}

TEST(Limits, AreNamedAtOnce) {
  EXPECT_TRUE(refuses([] { Pool(device()).acquire(info_of("GRAY8", 16385, 1)); }, "16384"));
  const auto small = disguised_device({.max_allocation = 1 << 20});
  EXPECT_TRUE(refuses([&] { Pool(small).acquire(info_of("RGBA", 1024, 1024)); }, "1048576"));
  EXPECT_TRUE(refuses(
      [&] {
        make("denoise", {}, small)
            ->configure(info_of("GRAY8", 1024, 1024), info_of("GRAY8", 1024, 1024));
      },
      "1048576"));
}

class Cache : public testing::Test {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment now.
  void SetUp() override {
    device();
    if (const char* old = std::getenv("CLCAM_CACHE_DIR")) usual_ = old;
    setenv("CLCAM_CACHE_DIR", folder_.c_str(), 1);
  }
  void TearDown() override {
    setenv("CLCAM_CACHE_DIR", usual_.c_str(), 1);
    fs::remove_all(folder_);
  }
  // NOLINTEND(concurrency-mt-unsafe)

  /// Starts afresh, checks a result and returns the programs compiled.
  static std::uint64_t start() {
    const auto fresh = Device::open();
    const Picture flat = Picture::flat(info_of("GRAY8", 9, 9), 33);
    EXPECT_EQ(max_difference(run(*make("median", {{"window", "cross"}}, fresh), flat), flat), 0);
    return fresh->compiles();
  }
  [[nodiscard]] fs::path entry() const { return fs::directory_iterator(folder_)->path(); }

  fs::path folder_ = testing::TempDir() + text("clcam-cache-", getpid());
  std::string usual_;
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

class Faults : public testing::TestWithParam<std::string> {};

TEST_P(Faults, InEachCallGiveANamedErrorOrTheRightPicture) {
  const Picture picture = Picture::random(info_of("NV12", 40, 12));
  const FrameInfo rgba = info_of("RGBA", 40, 12);
  const Picture reference = run("convertscale", {}, run("median", {}, picture), rgba);
  shim::disguise({.separate_memory = GetParam() == "separate"});
  const auto on = created(clcam_device_release, clcam_device_open, nullptr);
  const HostFrame in(picture, {3, 0});
  const long buffers = shim::counts().live_buffers;
  std::set<std::string> calls;
  long number = 0;
  for (bool reached = true; reached; ++number) {
    const HostFrame out(rgba);
    const CChain c(picture.info, on);
    const int step = c.add(c.add(CLCAM_INPUT, "median", picture.info), "convertscale", rgba);
    shim::fail_call(number);
    try {
      c.process(c_buffer(in), {{step, c_buffer(out)}});
      EXPECT_EQ(max_difference(out.picture(), reference), 0) << shim::failed_call();
    } catch (const Error& error) {
      EXPECT_NE(strcasestr(error.what(), (shim::failed_call() + " failed").c_str()), nullptr)
          << shim::failed_call() << ": " << error.what();
    }
    check(clcam_chain_flush(c.chain.get()));
    shim::fail_call(-1);
    reached = !shim::failed_call().empty();
    calls.insert(shim::failed_call());

    const HostFrame again(rgba);
    c.process(c_buffer(in), {{step, c_buffer(again)}});
    EXPECT_EQ(max_difference(again.picture(), reference), 0) << "after " << shim::failed_call();
  }
  std::cout << "  " << number - 1 << " faults in " << calls.size() - 1 << " functions\n";
  EXPECT_GT(number, 30);
  EXPECT_TRUE(eventually([&] { return shim::counts().live_buffers <= buffers; }));
}

INSTANTIATE_TEST_SUITE_P(Core, Faults, testing::Values("shared", "separate"), parameter_name);

TEST(StartUp, NamesEachCallThatFails) {
  device();
  int refused = 0;
  for (long number = 0; number == 0 || !shim::failed_call().empty(); ++number) {
    shim::fail_call(number);
    try {
      Device::open();
    } catch (const Error& error) {
      ++refused;
      EXPECT_NE(std::string(error.what()).find(shim::failed_call()), std::string::npos)
          << error.what();
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(LateFailure, FailsTheOutputsBehindItAndNoLaterRequest) {
  const Picture picture = Picture::random(info_of("NV12", 40, 12));
  const CChain c(picture.info);
  const int step = c.add(c.add(CLCAM_INPUT, "median", picture.info), "median", picture.info);
  const HostFrame in(picture);
  const HostFrame out(picture.info);
  shim::fail_kernel(0);
  EXPECT_TRUE(refuses(
      [&] {
        c.process(c_buffer(in), {{step, c_buffer(out)}});
      },
      "CL_OUT_OF_RESOURCES"));
  c.process(c_buffer(in), {{step, c_buffer(out)}});
  EXPECT_EQ(max_difference(out.picture(), run("median", {}, run("median", {}, picture))), 0);
}

}  // namespace
}  // namespace clcam::test
