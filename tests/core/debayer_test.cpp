// Demosaicing and development.
#include <map>
#include <opencv2/imgproc.hpp>

#include "raw.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

TEST(Debayer, KeepsFlatColourExactToTheCorners) {
  for (const auto& [format, method] : {std::pair{"rggb", "best"},
                                       {"grbg10p", "fast"},
                                       {"gbrg12p", "best"},
                                       {"bggr14be", "fast"}}) {
    const double scale = format_named(format).full_scale() / 255;
    for (const Size size : {Size{75, 13}, {64, 4}, {2, 2}}) {
      const Picture out =
          to_rgba({{"method", method}},
                  flat_raw(format, cv::Scalar(200, 90, 30) * scale, size.width, size.height));
      EXPECT_EQ(max_difference(out, Picture::flat(out.info, {200, 90, 30, 255})), 0)
          << format << size.width;
    }
  }
}

TEST(Debayer, DevelopsGreyLabelledRawWithLevelsMatrixAndCurve) {
  Picture raw = flat_raw("grbg16le", {64 + 100, 64 + 400, 64 + 150});
  raw.info.format = &format_named("GRAY16_LE");
  const Picture out = to_rgba({{"method", "fast"},
                               {"pattern", "grbg"},
                               {"bit-depth", 12.0},
                               {"black-level", 64.0},
                               {"white-level", 1064.0},
                               {"white-balance", "manual"},
                               {"gains", "2 1 4"},
                               {"color-matrix", "1.5 -0.5 0, 0 1 0, 0 0.5 0.5"},
                               {"transfer", "srgb"}},
                              raw);
  const auto srgb = [](double v) { return 255 * (1.055 * std::pow(v, 1 / 2.4) - 0.055); };
  EXPECT_LE(max_difference(out, Picture::flat(out.info, {srgb(0.1), srgb(0.4), srgb(0.5), 255})),
            0.51);
}

TEST(Debayer, KeepsClippedHighlightsWhite) {
  const Picture out = to_rgba({{"white-balance", "manual"},
                               {"gains", "1.9 1 1.4"},
                               {"color-matrix", "1.6 -.4 -.2 -.3 1.5 -.2 0 -.6 1.6"}},
                              flat_raw("rggb", {255, 255, 255}));
  EXPECT_EQ(max_difference(out, Picture::flat(out.info, cv::Scalar::all(255))), 0);
}

TEST(Debayer, BalancesAtOnceAndThenFollowsSmoothly) {
  const auto handler = make("debayer", {{"white-balance", "auto"}});
  const Picture first = run(*handler, flat_raw("rggb", {50, 100, 80}));
  EXPECT_EQ(max_difference(first, Picture::flat(first.info, {100, 100, 100, 255})), 0);
  EXPECT_NEAR(run(*handler, flat_raw("rggb", {80, 100, 80})).c[0](5, 5), 154, 2);
  for (int i = 0; i < 60; ++i) run(*handler, flat_raw("rggb", {80, 100, 80}));
  EXPECT_EQ(run(*handler, flat_raw("rggb", {80, 100, 80})).c[0](5, 5), 100);
}

double quality(const char* method, const Picture& rgb) {
  return inner_psnr(to_rgba({{"method", method}}, mosaic(rgb, "rggb")), rgb);
}

/// Pictures in which the channels have little in common.
std::map<std::string, cv::Mat> saturated_pictures() {
  cv::RNG generator(1);
  std::map<std::string, cv::Mat> all;
  for (const int black : {0, 10}) {
    const auto level = [&] { return black + (255.0 - 2 * black) * generator.uniform(0, 2); };
    cv::Mat3b discs(256, 256, cv::Vec3b());
    for (int i = 0; i < 80; ++i) {
      const cv::Point centre{generator.uniform(0, 256), generator.uniform(0, 256)};
      cv::circle(discs, centre, 5 + i % 30, {level(), level(), level()}, cv::FILLED, cv::LINE_AA);
    }
    all[text("sharp discs over ", black)] = discs;
    cv::GaussianBlur(discs, all[text("soft discs over ", black)], {}, 0.7);
  }
  for (const int blur : {1, 2, 3}) {
    cv::Mat3f clouds(256, 256);
    generator.fill(clouds, cv::RNG::NORMAL, 128, 230 * blur);
    cv::GaussianBlur(clouds, clouds, {}, blur);
    clouds.convertTo(all[text("clouds of ", blur)], CV_8U);
  }
  cv::Mat grey;
  cv::cvtColor(all["soft discs over 10"] / 2 + all["clouds of 1"] / 2, grey, cv::COLOR_BGR2GRAY);
  for (int light = 1; light < 7; ++light) {
    const auto lit = [&](int bit) -> cv::Mat { return grey * ((light & bit) != 0 ? 1 : 0.05); };
    cv::merge(std::vector{lit(1), lit(2), lit(4)}, all[text("light ", light)]);
  }
  return all;
}

TEST(Debayer, BestKeepsUpWithFastOnSaturatedColours) {
  for (const auto& [name, mat] : saturated_pictures()) {
    const Picture picture = Picture::from_mat(mat, "RGB");
    EXPECT_GE(quality("best", picture), quality("fast", picture)) << name;
  }
}

TEST(DebayerData, ReachesItsFiguresOnPhotographs) {
  const auto files = data_files("kodak", ".png");
  if (files.empty()) GTEST_SKIP();
  for (const auto& [method, target] : {std::pair{"fast", 34.7}, {"best", 38.2}}) {
    double mean = 0;
    for (const auto& file : files)
      mean += quality(method, Picture::from_mat(read_bgr(file), "RGB")) /
              static_cast<double>(files.size());
    std::cout << "  " << method << ": " << mean << '\n';
    EXPECT_GE(mean, target);
  }
}

TEST(Debayer, LabelsItsOutputAsWhatItIs) {
  const Picture raw = Picture::flat(info_of("rggb12le", 32, 16), 0.18 * 4095);
  const auto transfer_of = [&raw](const char* setting) {
    return make("debayer", {{"transfer", setting}})->propose(raw.info).colorimetry.transfer;
  };
  EXPECT_EQ(transfer_of("none"), Transfer::linear);
  EXPECT_EQ(transfer_of("srgb"), Transfer::srgb);
  EXPECT_EQ(transfer_of("bt709"), Transfer::bt709);
  // sRGB encodes 0.18 as 118.
  EXPECT_EQ(run("debayer", {}, raw, info_of("RGBA", 32, 16, "sRGB")).c[1](8, 8), 118);
  EXPECT_TRUE(refuses(
      [&] {
        run("debayer", {{"transfer", "srgb"}}, raw, info_of("RGBA", 32, 16, "1:1:1:0"));
      },
      "labelled linear"));
}

TEST(Debayer, LeadsToAToneMapThatKeepsClippedHighlightsWhite) {
  const auto mapped = [](double light, double exposure) {
    const Picture raw = Picture::flat(info_of("rggb12le", 32, 16), light * 4095);
    const Picture linear = run("debayer", {{"white-balance", "manual"}, {"gains", "2 1 1.5"}}, raw);
    const Picture out = run("tonemap", {{"exposure", exposure}}, linear);
    return cv::Vec3d(out.c[0](8, 8), out.c[1](8, 8), out.c[2](8, 8));
  };
  EXPECT_EQ(mapped(1, 0), cv::Vec3d::all(255));
  EXPECT_EQ(mapped(1, 1), cv::Vec3d::all(255));
  EXPECT_NEAR(mapped(0.18, 0)[1], 125, 10);
}

}  // namespace
}  // namespace clcam::test
