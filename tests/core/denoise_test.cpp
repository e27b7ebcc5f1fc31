// The denoiser on synthetic pictures: formats, measuring and settings.
#include "denoise_scenes.hpp"

namespace clcam::test {
namespace {

TEST(Denoise, CleansEveryKindOfFormat) {
  for (const auto& [format, quality, gain] : {std::tuple{"NV12", "normal", 7},
                                              {"NV12", "fast", 4},
                                              {"NV12", "best", 7},
                                              {"RGBA", "normal", 7},
                                              {"YUY2", "normal", 7},
                                              {"P010_10LE", "normal", 7},
                                              {"RGBA64_LE", "best", 7}}) {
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

TEST(Denoise, KeepsANanToItsOwnSample) {
  Picture given = Picture::flat(info_of("RGBA_F32", 64, 32), {0.2, 0.4, 0.6, 1});
  given.c[0](9, 20) = std::nan("");
  given.c[1](20, 40) = HUGE_VAL;
  const auto handler = make("denoise");
  const Picture out = run(*handler, given);
  EXPECT_TRUE(cv::checkRange(out.c[2]));
  given = Picture::flat(given.info, {0.2, 0.4, 0.6, 1});
  EXPECT_LT(max_difference(run(*handler, given), given), 1e-3);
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

TEST(Denoise, MeasuresNoMoreThanMaxSigma) {
  const Picture clean = scene("NV12");
  const auto handler = make("denoise", {{"max-sigma", 5.0}});
  const Picture capped = run(*handler, clean.noisy(15));
  EXPECT_NEAR(measured(*handler), 5, 0.01);
  const Picture free = run("denoise", {}, clean.noisy(15));
  for (int c = 0; c < 3; ++c)
    EXPECT_LT(psnr(capped.c[c], clean.c[c]), psnr(free.c[c], clean.c[c]) - 5);
  EXPECT_EQ(max_difference(run("denoise", {{"max-sigma", 5.0}}, clean.noisy(3)),
                           run("denoise", {}, clean.noisy(3))),
            0);
}

TEST(Denoise, TakesColouredNoiseForTextureUntilItChangesOrTheUserKnowsBetter) {
  const Clip clean(8, scene("GRAY8"));
  Clip given = clean;
  cv::RNG generator(1);
  for (Picture& frame : given) {
    cv::Mat1d noise(frame.c[0].size());
    generator.fill(noise, cv::RNG::NORMAL, 0, 11);
    cv::GaussianBlur(noise, noise, {}, 0.9);
    frame = grey(frame.c[0] + noise);
  }
  const double before = psnr(given[0], clean[0]);
  EXPECT_GE(psnr(run("denoise", {}, given[0]), given[0]), 50);
  EXPECT_GE(psnr(run("denoise", {{"noise", "coloured"}}, given[0]), clean[0]), before + 2);
  EXPECT_GE(settled_psnr(denoised(given), clean), before + 6);
}

TEST(Denoise, LeavesTextAndGraphicsAlone) {
  for (const double scale : {0.35, 0.5, 1.0}) {
    for (const int line_type : {cv::LINE_8, cv::LINE_AA}) {
      cv::Mat1b page(192, 320, 235);
      for (int y = 12; y < 192; y += static_cast<int>(40 * scale)) {
        cv::putText(page, text("Pack my box, ", y * 7919, " jugs; and five dozen more of these"),
                    {4, y}, cv::FONT_HERSHEY_SIMPLEX, scale, 16, 1, line_type);
      }
      EXPECT_GE(psnr(run("denoise", {}, grey(page)), grey(page)), 46) << scale << ' ' << line_type;
    }
  }
}

TEST(Denoise, FollowsNoiseThatGrowsWithBrightness) {
  const auto error_in_the_dark = [](double bright_sigma) {
    const Picture dark = grey(40 + 0.08 * (texture(320, 192) - 128));
    Picture given = dark.noisy(3);
    const cv::Rect right(160, 0, 160, 192);
    Picture::flat(dark.info, 200).noisy(bright_sigma).c[0](right).copyTo(given.c[0](right));
    const Picture out = run("denoise", {}, given);
    EXPECT_LT(cv::norm(out.c[0].colRange(176, 320) - 200) / std::sqrt(144 * 192), bright_sigma / 4);
    return psnr(out.c[0].colRange(0, 144), dark.c[0].colRange(0, 144));
  };
  EXPECT_GT(error_in_the_dark(6), error_in_the_dark(3) - 0.3);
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

}  // namespace
}  // namespace clcam::test
