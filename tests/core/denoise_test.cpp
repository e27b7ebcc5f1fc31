// The denoiser, on synthetic scenes and, where they are at hand, on real pictures.
#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {
namespace {

/// Discs of many sizes and colours on a smooth ground.
Picture scene(const char* format, int width = 320, int height = 192, int seed = 1) {
  Picture picture = Picture::smooth(info_of(format, width, height));
  cv::RNG generator(seed);
  for (int i = 0; i < 25; ++i) {
    const cv::Point centre(generator.uniform(0, width), generator.uniform(0, height));
    const int radius = generator.uniform(6, 30);
    for (int c = 0; c < picture.info.format->colours(); ++c) {
      const int shrink = width / picture.c[c].cols;
      cv::circle(picture.c[c], centre / shrink, radius / shrink,
                 std::round(generator.uniform(0.2, 0.8) * picture.info.format->full_scale()),
                 cv::FILLED);
    }
  }
  return picture;
}

double measured(const Handler& handler) { return std::get<double>(handler.get("measured-sigma")); }

/// Prints a figure, so that a run of the tests also reports the quality.
double shown(const std::string& name, double figure) {
  std::cout << "  " << name << ": " << figure << '\n';
  return figure;
}

TEST(Denoise, CleansEveryKindOfFormat) {
  for (const auto& [format, quality, gain] : {std::tuple{"NV12", "normal", 7},
                                              {"NV12", "fast", 4},
                                              {"NV12", "best", 7},
                                              {"RGBA", "normal", 7},
                                              {"YUY2", "normal", 7},
                                              {"P010_10LE", "normal", 7}}) {
    const Picture clean = scene(format);
    const Picture noisy = clean.noisy(12 * clean.info.format->full_scale() / 255);
    const Picture out = run("denoise", {{"quality", quality}}, noisy);
    for (int c = 0; c < 3; ++c)
      EXPECT_GE(psnr(out.c[c], clean.c[c]) - psnr(noisy.c[c], clean.c[c]), gain)
          << format << quality << c;
    if (out.c.size() == 4) {
      EXPECT_EQ(max_difference(out.c[3], clean.c[3]), 0);
    }
  }
}

TEST(Denoise, MeasuresNoiseBesideBlackBarsAndFollowsTheGain) {
  const auto handler = make("denoise");
  int seed = 0;
  for (const double sigma : {4, 4, 15, 15, 15, 6, 6}) {
    Picture noisy = scene("GRAY8").noisy(sigma, ++seed);
    noisy.c[0].rowRange(0, 50) = 16;
    run(*handler, noisy);
    EXPECT_NEAR(measured(*handler), sigma, 0.12 * sigma);
  }
  handler->set("sigma", 9.0);
  run(*handler, scene("GRAY8"));
  EXPECT_NEAR(measured(*handler), 9, 1e-3);
}

TEST(Denoise, HonoursItsKnobs) {
  const Picture noisy = scene("NV12").noisy(10);
  const Picture full = run("denoise", {}, noisy);
  EXPECT_EQ(
      max_difference(run("denoise", {{"strength", 0.0}, {"chroma-strength", 0.0}}, noisy), noisy),
      0);
  const Picture chroma_only = run("denoise", {{"strength", 0.0}}, noisy);
  EXPECT_EQ(max_difference(chroma_only.c[0], noisy.c[0]), 0);
  EXPECT_EQ(max_difference(chroma_only.c[1], full.c[1]), 0);
  EXPECT_EQ(max_difference(run("denoise", {{"chroma-strength", 0.0}}, noisy).c[2], noisy.c[2]), 0);
  EXPECT_LE(max_difference(run("denoise", {{"grain", 0.25}}, noisy).c[0],
                           0.75 * full.c[0] + 0.25 * noisy.c[0]),
            1);
  EXPECT_LT(psnr(run("denoise", {{"levels", 1.0}}, noisy), scene("NV12")),
            psnr(run("denoise", {{"levels", 5.0}}, noisy), scene("NV12")) - 2);
}

TEST(Denoise, CalmsAStillSceneAndForgetsItAtACutOrReset) {
  const Picture clean = scene("NV12");
  const auto handler = make("denoise");
  const auto spatial = make("denoise", {{"temporal", 0.0}, {"sigma", 10.0}});
  handler->set("sigma", 10.0);
  Picture out;
  for (int i = 1; i <= 8; ++i) out = run(*handler, clean.noisy(10, i));
  EXPECT_GT(psnr(out, clean), psnr(run(*spatial, clean.noisy(10, 8)), clean) + 3);

  Picture other = scene("NV12", 320, 192, 2).noisy(10);
  other.c[0] = 255 - other.c[0];
  EXPECT_EQ(max_difference(run(*handler, other).c[0], run(*spatial, other).c[0]), 0);
  handler->reset();
  EXPECT_EQ(max_difference(run(*handler, other.noisy(1)).c[0], run(*spatial, other.noisy(1)).c[0]),
            0);
}

TEST(Denoise, StillCleansRepeatedFrames) {
  const Picture clean = scene("GRAY8");
  const auto handler = make("denoise");
  const double first = psnr(run(*handler, clean.noisy(15)), clean);
  for (int i = 0; i < 12; ++i) EXPECT_GT(psnr(run(*handler, clean.noisy(15)), clean), first - 0.1);
}

TEST(Denoise, LeavesNoTrail) {
  for (const auto& [contrast, limit] : {std::pair{100, 1}, {30, 2}}) {
    const auto handler = make("denoise");
    double trail = 0;
    for (int i = 0; i < 12; ++i) {
      Picture frame = Picture::flat(info_of("GRAY8", 256, 96), 90);
      frame.c[0](cv::Rect(10 + 8 * i, 24, 48, 48)) += contrast;
      const Picture out = run(*handler, frame.noisy(10, i + 1));
      if (i >= 5) trail += (cv::mean(out.c[0](cv::Rect(2 + 8 * i, 24, 8, 48)))[0] - 90) / 7;
    }
    EXPECT_LT(shown(text("trail at contrast ", contrast), std::abs(trail)), limit);
  }
}

TEST(Denoise, WorksInSixteenTimesTheFrame) {
  for (const char* format : {"GRAY8", "NV12"}) {
    const FrameInfo info = info_of(format, 1920, 1080);
    const long before = shim::counts().live_bytes;
    const auto handler = make("denoise");
    handler->configure(info, info);
    EXPECT_LE(shown(text("working memory in frames, ", format),
                    static_cast<double>(shim::counts().live_bytes - before) /
                        static_cast<double>(HostFrame(info).bytes.size())),
              16);
  }
}

std::vector<Picture> greys(const char* folder) {
  std::vector<Picture> pictures;
  for (const auto& file : data_files(folder, ".png")) {
    pictures.push_back(Picture::from_mat(read_grey(file), "GRAY8"));
  }
  return pictures;
}

TEST(DenoiseData, ReachesItsFiguresOnPhotographs) {
  const std::vector<std::tuple<const char*, const char*, double, double>> targets = {
      {"set12", "normal", 31.5, 29.1},
      {"set12", "best", 31.9, 29.5},
      {"set12", "fast", 26.1, 21.8},
      {"kodak", "normal", 30.8, 28.2},
      {"kodak", "best", 31.1, 28.5}};
  for (const auto& [folder, quality, at_15, at_25] : targets) {
    const auto pictures = greys(folder);
    if (pictures.empty()) GTEST_SKIP();
    for (const int sigma : {15, 25}) {
      double mean = 0;
      int seed = 0;
      for (const Picture& clean : pictures)
        mean += psnr(run("denoise", {{"quality", quality}}, clean.noisy(sigma, ++seed)), clean);
      EXPECT_GE(shown(text(folder, ' ', quality, ' ', sigma), mean / seed),
                sigma == 15 ? at_15 : at_25);
    }
  }
}

TEST(DenoiseData, LeavesCleanPicturesAlone) {
  const auto pictures = greys("kodak");
  if (pictures.empty()) GTEST_SKIP();
  for (const Picture& clean : pictures)
    EXPECT_GE(shown("clean", psnr(run("denoise", {}, clean), clean)), 42);
  for (const Picture& texture :
       {pictures[0].cropped({0, 20, 256, 256}), pictures[2].cropped({200, 150, 256, 256})}) {
    EXPECT_GE(shown("texture", psnr(run("denoise", {}, texture), texture)), 35);
  }
}

TEST(DenoiseData, LearnsThatTextureBeforeAFixedCameraIsNoNoise) {
  const auto files = data_files("video", "vtest_384x288.y4m");
  if (files.empty()) GTEST_SKIP();
  const auto handler = make("denoise");
  double last = 0;
  for (const Picture& frame : read_y4m(files[0]))
    last = psnr(run(*handler, frame).c[0], frame.c[0]);
  EXPECT_GE(shown("clean video", last), 42);
}

TEST(DenoiseData, RemovesRealCameraNoise) {
  const auto noisy = data_files("polyu", "_real.JPG");
  const auto clean = data_files("polyu", "_mean.JPG");
  if (noisy.empty()) GTEST_SKIP();
  double mean = 0;
  for (std::size_t i = 0; i < noisy.size(); ++i) {
    mean += psnr(run("denoise", {}, Picture::from_mat(read_bgr(noisy[i]), "RGBA")),
                 Picture::from_mat(read_bgr(clean[i]), "RGBA"));
  }
  EXPECT_GE(shown("polyu", mean / static_cast<double>(noisy.size())), 36.8);
}

TEST(DenoiseData, ReachesItsFiguresOnVideo) {
  for (const auto& [clip, quality, target] : {std::tuple{"vtest_384x288.y4m", "normal", 34.8},
                                              {"flower_480x270.y4m", "normal", 32.5},
                                              {"flower_480x270.y4m", "best", 34.5}}) {
    const auto files = data_files("video", clip);
    if (files.empty()) GTEST_SKIP();
    const auto frames = read_y4m(files[0]);
    const auto handler = make("denoise", {{"quality", quality}});
    double mean = 0;
    for (int i = 0; i < std::ssize(frames); ++i) {
      const Picture out = run(*handler, frames[i].noisy(15, i + 1));
      if (i >= 5) mean += psnr(out.c[0], frames[i].c[0]) / static_cast<double>(frames.size() - 5);
    }
    EXPECT_GE(shown(text(clip, ' ', quality), mean), target);
  }
}

}  // namespace
}  // namespace clcam::test
