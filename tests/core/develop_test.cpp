// What cldebayer does around demosaicing: defects, shading, white balance, exposure and tone.
#include <fstream>
#include <opencv2/imgproc.hpp>

#include "raw.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

double srgb(double light) { return 255 * (1.055 * std::pow(light, 1 / 2.4) - 0.055); }

cv::Vec3d pixel(const Picture& rgb, int x = 8, int y = 8) {
  return {rgb.c[0](y, x), rgb.c[1](y, x), rgb.c[2](y, x)};
}

/// `develop`, with all that would hide a value turned off.
Settings plainly(Settings more) {
  more.insert(more.begin(), {{"develop", "true"},
                             {"black-level", 0.0},
                             {"white-balance", "off"},
                             {"auto-exposure", "false"},
                             {"color-matrix", "1 0 0 0 1 0 0 0 1"},
                             {"transfer", "srgb"}});
  return more;
}

Picture with_stuck_samples(Picture raw, double share) {
  raw.c[0] = raw.c[0].clone();
  cv::RNG generator(1);
  for (int i = 0; i < share * raw.info.width * raw.info.height; ++i) {
    raw.c[0](generator.uniform(0, raw.info.height), generator.uniform(0, raw.info.width)) =
        raw.info.format->full_scale() * (i % 2);
  }
  return raw;
}

TEST(Develop, TakesABlackLevelForEachSite) {
  for (const char* format : {"rggb", "gbrg"}) {
    Picture raw = flat_raw(format, {10, 0, 40});
    const int red_row = format[0] == 'r' ? 0 : 1;
    raw.c[0].forEach([&](double& v, const int* at) {
      if (v == 0) v = at[0] % 2 == red_row ? 20 : 30;
      v += (255 - v) * 0.4;
      v = std::round(v);
    });
    const Picture out = to_rgba({{"black-levels", "10 20 30 40"}}, raw);
    EXPECT_EQ(max_difference(out, Picture::flat(out.info, {102, 102, 102, 255})), 0) << format;
  }
}

TEST(Develop, MendsHotAndDeadSamplesAndLines) {
  const Picture clean = flat_raw("grbg", {20, 24, 16}, 75, 21);
  Picture raw = with_stuck_samples(clean, 0);
  for (const auto& [x, y] : {std::pair{0, 0}, {7, 4}, {16, 4}, {31, 9}, {64, 9}})
    raw.c[0](y, x) = x % 2 == 0 ? 255 : 0;
  raw.c[0](15, 40) = 60;
  raw.c[0].col(74) = 255;
  EXPECT_GT(max_difference(to_rgba({}, raw), to_rgba({}, clean)), 100);
  EXPECT_EQ(max_difference(to_rgba({{"defects", "true"}}, raw), to_rgba({}, clean)), 0);
}

TEST(Develop, KeepsAStarThatALensHasSpread) {
  Picture raw = flat_raw("rggb", {20, 20, 20}, 40, 20);
  raw.c[0].forEach([](double& v, const int* at) {
    v += std::round(200 * std::exp(-(std::pow(at[0] - 10, 2) + std::pow(at[1] - 20, 2)) / 1.5));
  });
  EXPECT_LE(max_difference(to_rgba({{"defects", "true"}}, raw), to_rgba({}, raw)), 1);
}

TEST(DevelopData, MendsStuckSamplesAndLeavesTheRest) {
  const auto files = data_files("kodak", ".png");
  if (files.empty()) GTEST_SKIP();
  double untouched = 0;
  double undamaged = 0;
  double damaged = 0;
  for (const auto& file : files) {
    const Picture rgb = Picture::from_mat(read_bgr(file), "RGB");
    const Picture raw = mosaic(rgb, "rggb");
    const auto share = [&](const Settings& settings, const Picture& in) {
      return inner_psnr(to_rgba(settings, in), rgb) / static_cast<double>(files.size());
    };
    untouched += share({}, raw);
    undamaged += share({{"defects", "true"}}, raw);
    damaged += share({{"defects", "true"}}, with_stuck_samples(raw, 0.001));
  }
  std::cout << "  " << untouched << ", " << undamaged << ", " << damaged << '\n';
  EXPECT_GT(undamaged, untouched - 0.3);
  EXPECT_GT(damaged, untouched - 1.5);
}

TEST(DevelopData, GivesACleanDarkFrame) {
  const auto raw = read_raw("isp", "black_1920x1080_bggr_12bit.raw", "bggr12le", {1920, 1080});
  if (!raw) GTEST_SKIP();
  // The file has hot pixels, a hot last column, and stray bits in some corners.
  const auto spots = [&raw](const Settings& settings, double code) {
    const Picture out = run("debayer", settings, *raw, info_of("RGB", 1920, 1080, "sRGB"));
    return cv::countNonZero(cv::max(cv::max(out.c[0], out.c[1]), out.c[2]) > code);
  };
  EXPECT_GT(spots({}, 24), 1700);
  EXPECT_LT(spots({{"defects", "true"}}, 24), 10);
  EXPECT_EQ(spots({{"defects", "true"}}, 42), 0);
  EXPECT_LT(spots({{"develop", "true"}}, 32), 10);
}

TEST(Develop, EvensOutTheTwoGreens) {
  Picture raw = flat_raw("rggb12le", {1000, 1000, 1000}, 64, 16);
  raw.c[0].forEach([](double& v, const int* at) {
    if ((at[0] + at[1]) % 2 == 1) v += at[0] % 2 == 0 ? 12 : -12;
  });
  const Picture out = run("debayer", plainly({}), raw, info_of("RGBA64_LE", 64, 16));
  const double grey = 257 * srgb(1000 / 4095.0);
  EXPECT_LT(max_difference(out, Picture::flat(out.info, {grey, grey, grey, 65535})), 8);
}

TEST(Develop, InterpolatesAGridOfGains) {
  const Picture out = run("debayer", {{"lens-shading", "1 2 1; 3 2 2"}},
                          flat_raw("bggr12le", {1000, 1000, 1000}, 202, 100));
  cv::Mat1d expected(100, 202);
  expected.forEach([](double& v, const int* at) {
    const double x = (at[1] + 0.5) / 101;
    v = 65535 * 1000 / 4095.0 *
        std::lerp(2 - std::abs(x - 1), std::max(3 - x, 2.0), (at[0] + 0.5) / 100);
  });
  for (int c = 0; c < 3; ++c)
    EXPECT_LT(max_difference(out.c[c] / expected, out.c[3] / 65535), 0.015);
  for (const auto& [grid, reason] :
       {std::pair{"1 2 3 4", "two rows"}, {"1 2; 3", "differ in length"}, {"1 2; 0 1", "above 0"}})
    EXPECT_TRUE(refuses([grid = grid] { make("debayer", {{"lens-shading", grid}}); }, reason));
}

TEST(Develop, AppliesExposureAndAToneCurve) {
  const Picture raw = flat_raw("rggb", {20, 40, 60});
  EXPECT_EQ(pixel(to_rgba({{"exposure", 1.0}}, raw)), cv::Vec3d(40, 80, 120));
  const Settings curve{{"tone-curve", "0 0, 0.1 0.4, 1 1"}};
  EXPECT_EQ(make("debayer", curve)->propose(raw.info).colorimetry.transfer, Transfer::srgb);
  // The second line has a slope of two thirds.
  EXPECT_LT(cv::norm(pixel(to_rgba(curve, raw)), cv::Vec3d(80, 111.7, 125), cv::NORM_INF), 0.7);
  for (const auto& [points, reason] :
       {std::pair{"0 0 1", "two numbers"}, {"0 0, 255 255", "from 0 to 1"}, {"1 1, 0 0", "rise"}})
    EXPECT_TRUE(refuses([points = points] { make("debayer", {{"tone-curve", points}}); }, reason));
}

TEST(Develop, RollsOffWhatExposureLiftsPastWhite) {
  const auto handler = make("debayer", plainly({{"exposure", 1.0}}));
  const auto grey = [&](double light) {
    return pixel(run(*handler, flat_raw("rggb12le", cv::Scalar::all(std::round(4095 * light)))))[1];
  };
  EXPECT_NEAR(grey(0.09), srgb(0.18), 0.6);
  EXPECT_LT(grey(0.5), grey(0.6) - 3);
  EXPECT_LT(grey(0.6), grey(0.8) - 3);
  EXPECT_EQ(grey(1), 255);
}

TEST(Develop, KeepsClippedHighlightsWhiteUnderShading) {
  const Picture out =
      to_rgba({{"develop", "true"}, {"gains", "2 1 1.6"}, {"lens-shading", "1 2; 2 3"}},
              flat_raw("rggb", {255, 255, 255}));
  EXPECT_EQ(max_difference(out, Picture::flat(out.info, cv::Scalar::all(255))), 0);
}

TEST(Develop, MovesItsExposureSmoothlyAndTellsIt) {
  const auto handler = make("debayer", {{"develop", "true"}, {"black-level", 0.0}});
  const auto stops_after = [&](double light) {
    run(*handler, flat_raw("rggb12le", cv::Scalar(0.5, 1, 0.625) * std::round(light * 4095)));
    return std::get<double>(handler->get("applied-exposure"));
  };
  EXPECT_EQ(stops_after(0), 0);
  EXPECT_NEAR(stops_after(0.045), 2, 0.01);
  EXPECT_NEAR(std::get<double>(handler->get("red-gain")), 2, 0.01);
  EXPECT_NEAR(std::get<double>(handler->get("blue-gain")), 1.6, 0.01);
  EXPECT_NEAR(std::get<double>(handler->get("color-temperature")), 5500, 500);
  EXPECT_NEAR(stops_after(0.36), 1.8, 0.01);
  for (int i = 0; i < 50; ++i) stops_after(0.36);
  EXPECT_NEAR(stops_after(0.36), 0, 0.01);
}

TEST(Develop, FindsTheBlackLevel) {
  cv::Mat1d ramp(64, 256);
  ramp.forEach([](double& v, const int* at) { v = 0.02 + at[1] / 400.0; });
  const auto developed = [&ramp](double black, Settings settings) {
    Picture rgb = Picture::flat(info_of("RGB", 256, 64), 0);
    const std::array light{0.55, 1.0, 0.65};
    for (int c = 0; c < 3; ++c) rgb.c[c] = black + ramp * light.at(c) * (65535 - black);
    settings.emplace_back("develop", "true");
    return to_rgba(settings, mosaic(rgb, "rggb16le"));
  };
  for (const double dimming : {1.0, 0.05}) {
    ramp *= dimming;
    const Picture wanted = developed(0, {{"black-level", 0.0}});
    for (const double black : {0, 1024, 4096})
      EXPECT_LE(max_difference(developed(black, {}), wanted), 4) << black << ' ' << dimming;
  }
}

// White balance

double angle_to(const cv::Vec3d& light, const Handler& handler) {
  const cv::Vec3d found(1 / std::get<double>(handler.get("red-gain")), 1,
                        1 / std::get<double>(handler.get("blue-gain")));
  return std::acos(std::min(cv::normalize(found).dot(cv::normalize(light)), 1.0)) * 180 / CV_PI;
}

TEST(WhiteBalance, IsNotFooledByOneLargeColour) {
  for (const cv::Vec3d& light : {cv::Vec3d(0.55, 1, 0.65), {0.85, 1, 0.4}, {1, 1, 1}}) {
    for (const cv::Vec3d& wall :
         {cv::Vec3d(0.7, 0.1, 0.08), {0.15, 0.5, 0.12}, {0.08, 0.15, 0.6}}) {
      Picture rgb = Picture::flat(info_of("RGB", 200, 100), 0);
      for (int c = 0; c < 3; ++c) {
        rgb.c[c] = 4095 * light[c] * wall[c];
        rgb.c[c].colRange(160, 200) = 4095 * light[c] * 0.4;
      }
      const auto handler = make("debayer", {{"white-balance", "auto"}});
      run(*handler, mosaic(rgb, "rggb12le"));
      EXPECT_LT(angle_to(light, *handler), 2) << light << wall;
    }
  }
}

TEST(WhiteBalanceData, FindsTheLightOfRealScenes) {
  const auto lists = data_files("isp/white-balance", "illuminants.txt");
  if (lists.empty()) GTEST_SKIP();
  std::ifstream list(lists[0]);
  std::vector<double> angles;
  std::string name;
  for (cv::Vec3d light; list >> name >> light[0] >> light[1] >> light[2];) {
    const auto handler = make("debayer", {{"white-balance", "auto"}});
    run(*handler, mosaic(read_deep_rgb(data_files("isp/white-balance", name).at(0)), "rggb16le"));
    angles.push_back(angle_to(light, *handler));
  }
  std::cout << "  " << cv::mean(angles)[0] << " of " << cv::Mat(angles).t() << '\n';
  EXPECT_EQ(angles.size(), 10U);
  EXPECT_LT(cv::mean(angles)[0], 2.8);
}

/// The mean colour of a region, in another of OpenCV's colour spaces.
cv::Vec3f mean_colour(const Picture& rgb, const cv::Rect& region, int conversion) {
  cv::Mat3f colour(1, 1);
  for (int c = 0; c < 3; ++c)
    colour(0)[c] = static_cast<float>(cv::mean(rgb.c[c](region))[0] / 255);
  cv::cvtColor(colour, colour, conversion);
  return colour(0);
}

TEST(WhiteBalanceData, KeepsTheRoseRed) {
  const auto raw = read_raw("raw", "rose_768x512_rggb_14bit.raw", "rggb14le", {768, 512});
  if (!raw) GTEST_SKIP();
  const auto hsv =
      mean_colour(to_rgba({{"develop", "true"}}, *raw), {180, 300, 400, 180}, cv::COLOR_RGB2HSV);
  std::cout << "  " << hsv << '\n';
  EXPECT_LT(std::abs(std::remainder(hsv[0], 360)), 15);
  EXPECT_GT(hsv[1], 0.75);
}

TEST(WhiteBalanceData, MakesTheChartsGreysNeutral) {
  const auto raw = read_raw("isp", "chart_1920x1080_bggr_12bit.raw", "bggr12le", {1920, 1080});
  if (!raw) GTEST_SKIP();
  const std::string matrix = "1.51 -0.52 0.004; -0.41 1.55 -0.14; -0.11 -0.93 2.04";
  for (const Settings& settings :
       {Settings{{"develop", "true"}}, {{"develop", "true"}, {"color-matrix", matrix}}}) {
    const Picture out = to_rgba(settings, *raw);
    for (int patch = 0; patch < 6; ++patch) {
      const auto lab =
          mean_colour(out, {575 + 143 * patch, 830 + 9 * patch, 50, 50}, cv::COLOR_RGB2Lab);
      std::cout << "  " << lab << '\n';
      EXPECT_LT(std::hypot(lab[1], lab[2]), 2) << patch;
    }
  }
}

}  // namespace
}  // namespace clcam::test
