// Local tone mapping.
#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {
namespace {

cv::Mat1d opencv_clahe(const cv::Mat1d& codes, double limit, int tiles) {
  cv::Mat1b result;
  cv::createCLAHE(limit, {tiles, tiles})->apply(cv::Mat1b(codes), result);
  return result;
}

Picture clahe(const Picture& in, double limit, int tiles) {
  return run("enhance", {{"method", "clahe"}, {"clip-limit", limit}, {"tiles", 1.0 * tiles}}, in);
}

TEST(Enhance, EqualisesLikeOpenCv) {
  for (const Size size : {Size{320, 240}, {203, 77}, {256, 99}, {30, 20}}) {
    const Picture in = Picture::smooth(info_of("GRAY8", size.width, size.height)).noisy(6);
    for (const auto& [limit, tiles] : {std::pair{40.0, 8}, {2.0, 8}, {0.0, 3}, {3.5, 1}}) {
      EXPECT_LE(max_difference(clahe(in, limit, tiles).c[0], opencv_clahe(in.c[0], limit, tiles)),
                1)
          << size.width << ' ' << limit << ' ' << tiles;
    }
  }
}

TEST(Enhance, EqualisesVideoWithinItsRangeAndKeepsItsChroma) {
  for (const char* format : {"NV12", "P010_10LE"}) {
    const Picture in = Picture::smooth(info_of("NV12", 202, 76)).noisy(6);
    const double unit = 1 << (format_named(format).depth - 8);
    Picture deep{info_of(format, 202, 76), {}};
    for (const cv::Mat1d& each : in.c) deep.c.emplace_back(each * unit);
    const Picture out = clahe(deep, 4, 8);
    EXPECT_LE(max_difference(out.c[0] / unit, 16 + opencv_clahe(in.c[0], 4, 8) * 219 / 255), 1);
    for (int c = 1; c < 3; ++c) EXPECT_EQ(max_difference(out.c[c], deep.c[c]), 0);
  }
}

TEST(Enhance, LiftsABacklitSubjectWithoutHalos) {
  Picture in = Picture::flat(info_of("GRAY8", 640, 360), 20);
  in.c[0].colRange(410, 640) = 220;
  const Picture out = run("enhance", {}, in);
  const double subject = out.c[0](180, 0);
  const double sky = out.c[0](180, 639);
  EXPECT_GT(subject, 45);
  EXPECT_LT(sky, 250);
  Picture flat = Picture::flat(in.info, subject);
  flat.c[0].colRange(410, 640) = sky;
  EXPECT_LE(max_difference(out, flat), 1);
}

TEST(Enhance, KeepsTheHueAndNearlyTheLevelOfWhatIsLit) {
  for (const cv::Scalar& colour : {cv::Scalar(100, 160, 220), {200, 150, 120}, {220, 200, 30}}) {
    Picture in = Picture::flat(info_of("RGB", 320, 192), cv::Scalar::all(12));
    for (int c = 0; c < 3; ++c) in.c[c].rowRange(0, 64) = colour[c];
    const Picture out = run("enhance", {}, in);
    const auto hue = [](const Picture& p) {
      return (p.c[1](9, 9) - p.c[0](9, 9)) / (p.c[2](9, 9) - p.c[0](9, 9));
    };
    EXPECT_NEAR(hue(out), hue(in), 0.02) << colour;
    EXPECT_LT(out.c[1](9, 9), colour[1] + 30) << colour;
    EXPECT_GT(out.c[1](180, 9), 30) << colour;
  }
}

TEST(Enhance, LeavesFlatAndWellLitPicturesAlone) {
  Picture letterboxed = Picture::smooth(info_of("NV12", 640, 480));
  letterboxed.c[0].rowRange(0, 90) = letterboxed.c[0].rowRange(390, 480) = 16;
  for (const Picture& in : {Picture::flat(info_of("NV12", 203, 77), {150, 128, 128}),
                            Picture::random(info_of("NV12", 203, 77)), letterboxed})
    EXPECT_EQ(max_difference(run("enhance", {}, in), in), 0);
}

TEST(Enhance, DoesNotFlickerAndFollowsALightQuickly) {
  const auto handler = make("enhance");
  const auto corner_with = [&](double rest) {
    Picture in = Picture::flat(info_of("GRAY8", 640, 360), rest);
    in.c[0]({0, 0, 160, 160}) = 20;
    in.c[0].rowRange(260, 360) /= 2;
    return run(*handler, in).c[0](0, 0);
  };
  // The rest of the scene changes by a fifth on each frame.
  double last = corner_with(20);
  EXPECT_GT(last, 100);
  for (int i = 0; i < 10; ++i) {
    const double now = corner_with(i % 2 == 0 ? 24 : 20);
    EXPECT_NEAR(now, std::exchange(last, now), 1);
  }
  EXPECT_LT(corner_with(140), 24);
}

TEST(EnhanceData, ReachesItsFigures) {
  const auto psnr_of = [](const std::string& given, const std::string& truth, double strength) {
    const Picture in = Picture::from_mat(read_bgr(given), "RGB");
    return psnr(run("enhance", {{"strength", strength}}, in),
                Picture::from_mat(read_bgr(truth), "RGB"));
  };
  const auto dark = data_files("dark", "_dark.png");
  if (dark.empty()) GTEST_SKIP();
  std::vector<double> figures;
  for (std::size_t i = 0; i < dark.size(); ++i)
    figures.push_back(psnr_of(dark[i], data_files("dark", "_lit.png").at(i), 1));
  std::cout << "  dark: " << cv::mean(figures)[0] << '\n';
  EXPECT_GT(cv::mean(figures)[0], 18.8);
  for (int i = 0; i < 2; ++i) {
    const std::string hazy = data_files("dark", "_hazy.png").at(i);
    const std::string clear = data_files("dark", "_clear.png").at(i);
    std::cout << "  hazy: " << psnr_of(hazy, clear, 0) << " to " << psnr_of(hazy, clear, 1) << '\n';
    EXPECT_GT(psnr_of(hazy, clear, 1), psnr_of(hazy, clear, 0) + 2);
  }
  for (const std::string& file : data_files("kodak", ".png")) EXPECT_GT(psnr_of(file, file, 1), 60);
}

}  // namespace
}  // namespace clcam::test
