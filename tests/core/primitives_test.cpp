// What cl_kernels/arch/ has for this device's instruction set, against the portable versions.
#include <filesystem>

#include "clcam/log.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

/// A copy of the tests that runs on another machine is started in the project's folder.
std::string source_file(const std::string& name) {
  return std::filesystem::exists(CLCAM_SOURCE) ? CLCAM_SOURCE "/" + name : name;
}

std::unique_ptr<Handler> applier(bool portable) {
  const DeviceInfo& info = device()->info();
  return make("program", {{"location", source_file("tests/core/primitives.cl")},
                          {"launch", "task"},
                          {"options", text("-w -I", source_file("cl_kernels"),
                                           " -DPORTABLE=", portable, " -DLANES=", info.lanes,
                                           " -DSERIAL=", info.serial, " -DROUNDS_TO_NEAREST=1")}});
}

TEST(Primitives, AgreeWithThePortableOnes) {
  constexpr int estimates = 4;
  const auto own = applier(false);
  const auto portable = applier(true);
  for (int seed = 1; seed <= 50; ++seed) {
    const Picture in = Picture::random(info_of("GRAY8", 512, 80), seed);
    cv::Mat1b got;
    cv::Mat1b wanted;
    run(*own, in).c[0].convertTo(got, CV_8U);
    run(*portable, in).c[0].convertTo(wanted, CV_8U);
    for (int row = 0; row < estimates; ++row) {
      for (int lane = 0; lane < device()->info().lanes; ++lane) {
        ASSERT_NEAR(got.ptr<float>(row)[lane] / wanted.ptr<float>(row)[lane], 1, 0x1p-13)
            << "row " << row << ", seed " << seed;
      }
    }
    for (int row = estimates; row < got.rows; ++row)
      ASSERT_EQ(cv::norm(got.row(row), wanted.row(row)), 0) << "row " << row << ", seed " << seed;
  }
}

TEST(Primitives, GiveWayToThePortableOnesIfTheCompilerRefusesThem) {
  const Picture in = Picture::smooth(info_of("NV12", 130, 20)).noisy(8);
  const FrameInfo out = info_of("RGB", 130, 20);
  const Picture portable = [&] {
    const Variable choice("CLCAM_PORTABLE", "1");
    return run(*make("convertscale", {}, Device::open()), in, out);
  }();

  const Variable no_cache("CLCAM_CACHE_DIR", "/dev/null");
  std::vector<std::string> warnings;
  const LogListener listener(LogLevel::warning, [&](const LogMessage& message) {
    if (message.text.starts_with("using portable kernels")) warnings.push_back(message.text);
  });
  shim::Disguise disguise = shim::usual();
  disguise.refuses_builtins = true;
  const auto handler = make("convertscale", {}, disguised_device(disguise));
  EXPECT_EQ(max_difference(run(*handler, in, out), portable), 0);
  EXPECT_EQ(warnings.size(), 1U);
}

TEST(Tuning, CanBeChosenByName) {
  device();
  {
    const Variable choice("CLCAM_TUNING", " Mali ");
    EXPECT_EQ(Device::open()->info().family, "mali");
  }
  const Variable choice("CLCAM_TUNING", "vulkan");
  EXPECT_TRUE(refuses([] { Device::open(); }, "the families are avx512, avx2"));
}

}  // namespace
}  // namespace clcam::test
