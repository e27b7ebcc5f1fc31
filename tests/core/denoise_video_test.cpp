// The denoiser on synthetic video: motion, overlays, clipping, codecs and fields.
#include <filesystem>

#include "denoise_scenes.hpp"

namespace clcam::test {
namespace {

/// Views of a texture from these points, to a fraction of a sample.
Clip panned(Size size, const std::vector<cv::Point2d>& path) {
  const cv::Mat1d world = texture(2 * size.width, 2 * size.height);
  Clip clip;
  for (const auto& [x, y] : path) {
    cv::Mat view;
    cv::warpAffine(world, view, cv::Matx23d(1, 0, -x - 8, 0, 1, -y - 8), {size.width, size.height},
                   cv::INTER_LANCZOS4);
    clip.push_back(grey(view));
  }
  return clip;
}

TEST(DenoiseVideo, CalmsAStillSceneAndForgetsItAtACutOrReset) {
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

TEST(DenoiseVideo, StillCleansRepeatedFrames) {
  const Picture clean = scene("GRAY8");
  const auto handler = make("denoise");
  const double first = psnr(run(*handler, clean.noisy(15)), clean);
  for (int i = 0; i < 12; ++i) EXPECT_GT(psnr(run(*handler, clean.noisy(15)), clean), first - 0.1);
}

TEST(DenoiseVideo, FollowsTheGainWhenEveryFrameIsDoubled) {
  const auto handler = make("denoise");
  int seed = 0;
  for (const double sigma : {0, 0, 12, 12, 12, 12}) {
    const Picture frame = scene("GRAY8").noisy(sigma, ++seed);
    run(*handler, frame);
    run(*handler, frame);
  }
  EXPECT_NEAR(measured(*handler), 12, 1.5);
}

TEST(DenoiseVideo, ForgetsTheNoiseOfAnotherScene) {
  const Picture slide = grey(texture(320, 192));
  for (const double temporal : {1, 0}) {
    const auto handler = make("denoise");
    for (const Picture& frame : noisy(Clip(6, scene("GRAY8")), 12)) run(*handler, frame);
    handler->set("temporal", temporal);
    for (int i = 0; i < 3; ++i) EXPECT_GE(psnr(run(*handler, slide), slide), 46) << temporal << i;
    for (const double sigma : {10, 7}) {
      Picture still = scene("GRAY8", 320, 192, static_cast<int>(sigma)).noisy(sigma);
      if (sigma == 7) still.c[0] = 255 - still.c[0];
      run(*handler, still);
      EXPECT_NEAR(measured(*handler), sigma, 0.12 * sigma) << temporal;
      run(*handler, still);
    }
  }
}

TEST(DenoiseVideo, LeavesNoTrail) {
  for (const char* quality : {"fast", "normal"}) {
    for (const auto& [contrast, limit] : {std::pair{100, 1}, {30, 2}}) {
      const auto handler = make("denoise", {{"quality", quality}});
      double trail = 0;
      for (int i = 0; i < 12; ++i) {
        Picture frame = Picture::flat(info_of("GRAY8", 256, 96), 90);
        frame.c[0](cv::Rect(10 + 8 * i, 24, 48, 48)) += contrast;
        const Picture out = run(*handler, frame.noisy(10, i + 1));
        if (i >= 5) trail += (cv::mean(out.c[0](cv::Rect(2 + 8 * i, 24, 8, 48)))[0] - 90) / 7;
      }
      EXPECT_LT(shown(text(quality, " trail at contrast ", contrast), std::abs(trail)), limit);
    }
  }
}

TEST(DenoiseVideo, FollowsAPanOfATenthOfTheFrameFromRest) {
  for (const Size size : {Size{384, 216}, {560, 320}, {1280, 720}}) {
    std::vector<cv::Point2d> path(8);
    path.back() = {size.width / 10.0, size.height / 10.0};
    const Clip clean = panned(size, path);
    const Clip given = noisy(clean, 12);
    const Clip out = denoised(given);
    const cv::Rect seen_before(0, 0, size.width * 8 / 10, size.height * 8 / 10);
    const auto at = [&](const Picture& frame, int i) {
      return psnr(frame.c[0](seen_before), clean[i].c[0](seen_before));
    };
    EXPECT_GT(at(out[7], 7), at(out[6], 6) - 0.3) << size.width;
    EXPECT_GT(at(out[7], 7), at(run("denoise", {}, given[7]), 7) + 3) << size.width;
  }
}

TEST(DenoiseVideo, FollowsFractionsOfASample) {
  std::vector<cv::Point2d> path(12);
  for (int i = 0; i < 12; ++i) path[i] = {2.0 * i, 1.0 * i};
  const Clip whole = panned({384, 216}, path);
  for (int i = 0; i < 12; ++i) path[i] = {1.4 * i, 0.55 * i};
  const Clip moving = panned({384, 216}, path);
  EXPECT_GT(settled_psnr(denoised(noisy(moving, 12)), moving),
            settled_psnr(denoised(noisy(whole, 12)), whole) - 1);
}

TEST(DenoiseVideo, LeavesCleanMovingTextureAlone) {
  std::vector<cv::Point2d> path(12);
  for (int i = 0; i < 12; ++i) path[i] = {2.3 * i, 0.1 * i * i};
  const Clip clean = panned({384, 216}, path);
  for (const char* quality : {"fast", "normal", "best"}) {
    const Clip out = denoised(clean, {{"quality", quality}});
    for (int i = 0; i < 12; ++i) EXPECT_GE(psnr(out[i], clean[i]), 46) << quality << ' ' << i;
  }
}

TEST(DenoiseVideo, CleansAsWellBesideACleanOverlay) {
  const Clip clean(10, scene("GRAY8", 640, 360));
  const Clip given = noisy(clean, 8);
  const cv::Rect rest(0, 0, 640, 200);
  const double alone = settled_psnr(denoised(given), clean, 0, rest);
  const cv::Mat1d film = texture(400, 200);
  const std::map<std::string, std::function<void(cv::Mat1d&, int)>> overlays = {
      {"banner",
       [](cv::Mat1d& frame, int) {
         for (int x = 0; x < 640; ++x) frame(cv::Rect(x, 324, 1, 36)) = std::floor(40 + x / 4.0);
       }},
      {"still inset",
       [](cv::Mat1d& frame, int) {
         scene("GRAY8", 200, 116, 5).c[0].copyTo(frame(cv::Rect(420, 230, 200, 116)));
       }},
      {"moving inset",
       [&film](cv::Mat1d& frame, int i) {
         grey(film(cv::Rect(3 * i, i, 200, 116))).c[0].copyTo(frame(cv::Rect(420, 230, 200, 116)));
       }},
      {"blurred patch", [](cv::Mat1d& frame, int) {
         cv::Mat1d patch = frame(cv::Rect(100, 240, 96, 72));
         cv::GaussianBlur(patch.clone(), patch, {}, 2);
         grey(patch).c[0].copyTo(patch);
       }}};
  for (const auto& [name, draw] : overlays) {
    Clip covered = noisy(clean, 8);
    for (int i = 0; i < 10; ++i) draw(covered[i].c[0], i);
    EXPECT_GT(settled_psnr(denoised(covered), clean, 0, rest), alone - 0.5) << name;
  }
}

TEST(DenoiseVideo, CleansClippedNoiseLikeAnyOther) {
  const auto result = [](double luma) {
    const Clip clean(10, Picture::flat(info_of("GRAY8", 320, 192), luma));
    Clip given = noisy(clean, 8);
    for (Picture& frame : given) frame.c[0] = cv::min(cv::max(frame.c[0], 16), 235);
    return std::sqrt(std::pow(10, -settled_psnr(denoised(given), clean) / 10)) * 255;
  };
  const double at_mid_grey = shown("error at mid grey", result(128));
  for (const double luma : {20, 231})
    EXPECT_LT(shown(text("at ", luma), result(luma)), 1.4 * at_mid_grey);
}

TEST(DenoiseVideo, KeepsItsHistoryThroughAStepInExposure) {
  Clip clean(12, grey(texture(384, 216)));
  clean.back() = grey(1.03 * texture(384, 216));
  const Clip out = denoised(noisy(clean, 8));
  EXPECT_GT(psnr(out[11], clean[11]), psnr(out[10], clean[10]) - 0.7);
  EXPECT_NEAR(cv::mean(out[11].c[0])[0], cv::mean(clean[11].c[0])[0], 0.2);
}

TEST(DenoiseVideo, IsSteadyAtTheKeyFramesOfAFixedCamera) {
  if (!has_ffmpeg()) GTEST_SKIP();
  Picture view = scene("I420", 384, 216);
  view.c[0] = grey(view.c[0] + 0.2 * (texture(384, 216) - 128)).c[0];
  for (const auto& [sigma, crf] : {std::pair{3, 23}, {5, 28}, {8, 23}, {8, 28}}) {
    const auto handler = make("denoise");
    std::vector<double> estimates;
    for (const Picture& frame :
         compressed(noisy(Clip(48, view), sigma), text("-g 12 -crf ", crf))) {
      run(*handler, frame);
      estimates.push_back(measured(*handler));
    }
    for (int i = 12; i < 48; ++i) {
      EXPECT_NEAR(estimates[i], estimates[i - 1], 0.1 * estimates[i] + 0.15)
          << sigma << ' ' << crf << ' ' << i;
    }
  }
}

TEST(DenoiseVideo, ShrinksTheRecordingOfAFixedCameraToATenth) {
  if (!has_ffmpeg()) GTEST_SKIP();
  const Clip given = noisy(Clip(40, scene("I420", 384, 216)), 8);
  const auto bytes = [](const Clip& clip) {
    return static_cast<double>(std::filesystem::file_size(encoded(clip, "-crf 23")));
  };
  EXPECT_LT(shown("recording", bytes(denoised(given)) / bytes(given)), 0.1);
}

TEST(DenoiseVideo, LeavesNoSpecksInHeavyNoise) {
  const Clip clean(16, Picture::flat(info_of("GRAY8", 640, 360), 128));
  for (const char* quality : {"fast", "normal", "best"}) {
    const Clip out = denoised(noisy(clean, 30), {{"quality", quality}});
    const cv::Rect inside(4, 4, 632, 352);
    int specks = 0;
    for (int i = 8; i < 16; ++i)
      specks += cv::countNonZero(cv::abs(out[i].c[0](inside) - 128) > 20);
    EXPECT_LE(
        shown(text(quality, " specks in a million samples"), 1e6 * specks / 8 / inside.area()), 10);
  }
}

/// How far rows stand out from their neighbours, over runs long enough to show as lines.
double lines_in(const cv::Mat1d& picture) {
  cv::Mat1d lines;
  cv::sepFilter2D(picture, lines, -1, cv::Mat1d(16, 1, 1.0 / 16), cv::Vec3d(-0.25, 0.5, -0.25));
  return cv::norm(lines) / std::sqrt(static_cast<double>(lines.total()));
}

TEST(DenoiseVideo, DrawsNoLinesBetweenFields) {
  Picture flat = Picture::flat(info_of("NV12", 320, 240), {100, 120, 140});
  flat.info.interlaced = true;
  // Rounding to whole codes alone may leave 0.29.
  for (const Picture& frame : denoised(noisy(Clip(8, flat), 15)))
    for (int c = 0; c < 3; ++c) EXPECT_LT(lines_in(frame.c[c]), 0.25) << c;
}

TEST(DenoiseVideo, KeepsWhatMovedBetweenFieldsApart) {
  for (const int height : {190, 191, 3}) {
    Picture woven = scene("NV12", 320, height);
    woven.info.interlaced = true;
    const Picture later = scene("NV12", 320, height, 2);
    for (int c = 0; c < 3; ++c)
      for (int y = 1; y < woven.c[c].rows; y += 2) later.c[c].row(y).copyTo(woven.c[c].row(y));
    EXPECT_LE(max_difference(run("denoise", {}, woven), woven), 1) << height;
    const Picture given = woven.noisy(10);
    if (height > 3) {
      EXPECT_GT(psnr(run("denoise", {}, given), woven), psnr(given, woven) + 7);
    }
  }
}

TEST(DenoiseVideo, TakesNewSettingsBetweenAnyTwoFrames) {
  const Picture clean = scene("NV12");
  const auto handler = make("denoise");
  const double first = psnr(run("denoise", {{"quality", "fast"}}, clean.noisy(10)), clean);
  int seed = 0;
  for (const auto& [name, value] : Settings{{"quality", "fast"},
                                            {"quality", "best"},
                                            {"temporal", 0.0},
                                            {"temporal", 1.0},
                                            {"levels", 5.0},
                                            {"quality", "fast"},
                                            {"quality", "normal"}}) {
    handler->set(name, value);
    for (int i = 0; i < 2; ++i)
      EXPECT_GT(psnr(run(*handler, clean.noisy(10, ++seed)), clean), first - 0.3) << seed;
  }
}

TEST(DenoiseVideo, FollowsMotionAlikeOnASmallDevice) {
  const Clip given = noisy(panned({150, 70}, {{0, 0}, {5.5, 2.25}, {9, 7.5}}), 8);
  for (const char* quality : {"fast", "best"}) {
    const Clip usual = denoised(given, {{"quality", quality}});
    const auto small = make("denoise", {{"quality", quality}}, disguised_device(shim::embedded));
    for (int i = 0; i < 3; ++i)
      EXPECT_GE(psnr(run(*small, given[i]), usual[i]), 55) << quality << i;
    shim::restore();
  }
}

}  // namespace
}  // namespace clcam::test
