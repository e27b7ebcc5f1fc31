// clwarp's projections, and clstitch.
#include <fstream>
#include <numbers>

#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {
namespace {

Picture by_v360(const Picture& in, const std::string& options, Size out) {
  const HostFrame bytes(in);
  const std::string target = temporary_file("");
  run_ffmpeg(text("-y -f rawvideo -pix_fmt gray -s ", in.info.width, 'x', in.info.height, " -i ",
                  temporary_file({bytes.bytes.begin(), bytes.bytes.end()}), " -vf v360=fisheye:",
                  options, ":w=", out.width, ":h=", out.height, " -f rawvideo ", target));
  HostFrame result(info_of("GRAY8", out.width, out.height));
  std::ifstream(target, std::ios::binary)
      .read(reinterpret_cast<char*>(result.bytes.data()), std::ssize(result.bytes));
  return result.picture();
}

TEST(Projections, AgreeWithFfmpeg) {
  if (!has_ffmpeg()) GTEST_SKIP();
  const Picture in = Picture::smooth(info_of("GRAY8", 400, 400));
  // The vertical angles are those of square pixels at 320x160.
  const std::vector<std::pair<Settings, const char*>> views{
      {{{"fov", 90.0}, {"pan", 25.0}, {"tilt", -15.0}, {"roll", 10.0}},
       "flat:h_fov=90:v_fov=53.13:yaw=25:pitch=-15:roll=10"},
      {{{"projection", "equirectangular"}, {"fov", 140.0}, {"tilt", 12.0}},
       "equirect:h_fov=140:v_fov=70:pitch=12"},
      {{{"projection", "cylindrical"}, {"fov", 160.0}, {"pan", -5.0}},
       "cylindrical:h_fov=160:v_fov=69.84:yaw=-5"},
      {{{"projection", "equirectangular"}, {"lens-fov", 220.0}, {"fov", 200.0}},
       "equirect:ih_fov=220:iv_fov=220:h_fov=200:v_fov=100"},
      {{{"mount", "ceiling"}, {"fov", 60.0}, {"tilt", -50.0}},
       "flat:h_fov=60:v_fov=32.2:pitch=40"}};
  for (auto [settings, options] : views) {
    settings.emplace_back("lens", "fisheye");
    const Picture ours = run("warp", settings, in, info_of("GRAY8", 320, 160));
    const std::string lens =
        std::string(options).find("ih_fov") == std::string::npos ? ":ih_fov=180:iv_fov=180" : "";
    EXPECT_GT(psnr(ours, by_v360(in, options + lens, {320, 160})), 45) << options;
  }
}

TEST(Projections, UnrollACeilingFisheyeUprightFromTheHorizonDown) {
  const auto handler =
      make("warp", {{"lens", "fisheye"}, {"mount", "ceiling"}, {"projection", "equirectangular"}});
  const Picture out = run(*handler, Picture::flat(info_of("GRAY8", 200, 200), 99));
  EXPECT_EQ(out.info.size(), (Size{400, 100}));
  EXPECT_EQ(
      max_difference(out.cropped({0, 2, 400, 98}), Picture::flat(info_of("GRAY8", 400, 98), 99)),
      0);
  // Ahead is the top of the circle, a quarter turn to the right is its right, and down is its
  // middle.
  for (const auto& [from, to] : {std::pair{Point{200, 50}, Point{100, 50}},
                                 {{300, 25}, {175, 100}},
                                 {{30, 100}, {100, 100}}}) {
    const Point found = handler->to_input(from).value();
    EXPECT_NEAR(std::hypot(found.x - to.x, found.y - to.y), 0, 0.01);
  }
}

TEST(Warp, AntiAliasesWhereItShrinks) {
  const Picture in = Picture::random(info_of("GRAY8", 384, 192));
  cv::Mat1d averaged;
  cv::resize(in.c[0], averaged, {64, 32}, 0, 0, cv::INTER_AREA);
  const auto quality = [&](const char* anti_alias) {
    return psnr(run("warp", {{"anti-alias", anti_alias}}, in, info_of("GRAY8", 64, 32)).c[0],
                averaged);
  };
  EXPECT_GT(quality("true"), 35);
  EXPECT_LT(quality("false"), 20);
}

/// A scene all round the cameras, with broad and fine detail.
cv::Vec3d scene_at(const cv::Vec3d& direction) {
  const cv::Vec3d d = cv::normalize(direction);
  cv::Vec3d colour;
  for (int c = 0; c < 3; ++c)
    colour[c] = 115 + 50 * std::sin(3 * d[c] + 2 * d[(c + 1) % 3]) +
                25 * std::sin(19 * d[0]) * std::cos(17 * d[1] + 13 * d[2]);
  return colour;
}

template <class Direction>
Picture rendered(Size size, const cv::Vec3d& gains, const Direction& direction_at) {
  Picture picture = Picture::flat(info_of("RGB", size.width, size.height), {});
  for (int c = 0; c < 3; ++c) {
    picture.c[c].forEach([&](double& value, const int* at) {
      value = std::round(gains[c] * scene_at(direction_at(at[1] + 0.5 - size.width / 2.0,
                                                          at[0] + 0.5 - size.height / 2.0))[c]);
    });
  }
  return picture;
}

constexpr double degree = std::numbers::pi / 180;

/// What an ideal fisheye of 200 degrees sees, if it is turned to the right.
Picture fisheye(double yaw, const cv::Vec3d& gains) {
  return rendered({300, 300}, gains, [yaw](double x, double y) {
    const double radius = std::hypot(x, y);
    const double angle = radius / 300 * 200 * degree;
    const cv::Vec3d ray(std::sin(angle) * x / radius, std::sin(angle) * y / radius,
                        std::cos(angle));
    return cv::Matx33d(std::cos(yaw * degree), 0, std::sin(yaw * degree), 0, 1, 0,
                       -std::sin(yaw * degree), 0, std::cos(yaw * degree)) *
           ray;
  });
}

Picture sphere() {
  return rendered({480, 240}, {1, 1, 1}, [](double x, double y) {
    const double per_pixel = 360 * degree / 480;
    return cv::Vec3d(std::cos(y * per_pixel) * std::sin(x * per_pixel), std::sin(y * per_pixel),
                     std::cos(y * per_pixel) * std::cos(x * per_pixel));
  });
}

Picture stitched(Settings settings, const std::vector<cv::Vec3d>& gains,
                 const char* format = "RGB") {
  std::vector<Picture> cameras;
  for (const cv::Vec3d& own : gains) {
    const std::string n = text('[', cameras.size(), ']');
    const double yaw =
        360.0 * static_cast<double>(cameras.size()) / static_cast<double>(gains.size());
    settings.insert(
        settings.end(),
        {{"lens" + n, "fisheye"}, {"lens-fov" + n, 200.0}, {"rotation" + n, text(yaw, " 0 0")}});
    cameras.push_back(run("convertscale", {}, fisheye(yaw, own), info_of(format, 300, 300)));
  }
  return run("convertscale", {},
             run_joined(*make("stitch", settings), cameras, info_of(format, 480, 240)),
             sphere().info);
}

TEST(Stitch, MatchesThePanoramaThatItsViewsWereRenderedFrom) {
  for (const char* blend : {"feather", "multiband"}) {
    EXPECT_GT(psnr(stitched({{"blend", blend}}, {{1, 1, 1}, {1, 1, 1}}), sphere()), 48) << blend;
    EXPECT_GT(
        psnr(stitched({{"blend", blend}}, std::vector<cv::Vec3d>(3, {1, 1, 1}), "NV12"), sphere()),
        42)
        << blend;
  }
}

TEST(Stitch, ShowsNoSeamBetweenCamerasOfOtherExposuresAndColours) {
  const cv::Vec3d brighter(1.13, 1.095, 1.06);
  const std::vector gains{brighter, cv::Vec3d(1 / brighter[0], 1 / brighter[1], 1 / brighter[2])};
  EXPECT_GT(psnr(stitched({}, gains), sphere()), 48);
  EXPECT_GT(psnr(stitched({}, gains, "NV12"), sphere()), 42);
  EXPECT_LT(psnr(stitched({{"match-exposure", "false"}}, gains), sphere()), 30);
}

TEST(Stitch, MultibandSpreadsAStepInBrightness) {
  const Picture truth = sphere();
  const Picture out = stitched({{"blend", "multiband"}, {"match-exposure", "false"}},
                               {{1.1, 1.1, 1.1}, {0.9, 0.9, 0.9}});
  cv::Mat1d gain;
  cv::reduce(cv::Mat1d(out.c[1] / truth.c[1]).rowRange(100, 140), gain, 0, cv::REDUCE_AVG);
  // The seam is four pixels wide, and the gain takes far longer to cross it.
  EXPECT_LT(max_difference(gain.colRange(4, 480), gain.colRange(0, 476)), 0.08);
  EXPECT_NEAR(gain(0, 240), 1.1, 0.01);
}

TEST(Stitch, LaysCamerasOnAPlaneAndLeavesTheRestAsBorder) {
  const Picture ground = Picture::smooth(info_of("RGB", 200, 60));
  const auto handler = make(
      "stitch",
      {{"projection", "plane"}, {"matrix[1]", "1 0 80; 0 1 0"}, {"border-color", "0xff0000ff"}});
  const Picture out =
      run_joined(*handler, {ground.cropped({0, 0, 120, 60}), ground.cropped({80, 0, 120, 60})},
                 info_of("RGB", 260, 80));
  EXPECT_LE(max_difference(out.cropped({0, 0, 200, 60}), ground), 1);
  EXPECT_EQ(max_difference(out.cropped({200, 0, 60, 80}),
                           Picture::flat(info_of("RGB", 60, 80), {0, 0, 255})),
            0);
}

}  // namespace
}  // namespace clcam::test
