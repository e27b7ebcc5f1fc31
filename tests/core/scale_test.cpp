// Scaling and geometry, against zimg and OpenCV.
#include <opencv2/imgproc.hpp>

#include "clcam/pool.hpp"
#include "testing.hpp"
#include "zimg_scale.hpp"

namespace clcam::test {
namespace {

Picture stretch(const char* method, const Picture& in, int width, int height) {
  return run("convertscale", {{"method", method}, {"add-borders", 0.0}}, in,
             {in.info.format, width, height});
}

TEST(Scale, MatchesZimg) {
  struct Case {
    const char* method;
    zimg_resample_filter_e filter;
    double a, b;
  };
  // Moderate contrast, since zimg clips between its two passes.
  Picture in = Picture::random(info_of("GRAY8", 211, 97));
  cv::Mat1b(in.c[0] / 2 + 64).convertTo(in.c[0], CV_64F);
  const cv::Mat source = ZimgScale::aligned(in.c[0].size(), CV_16U);
  in.c[0].convertTo(source, CV_16U, 257);
  for (const auto& [method, filter, a, b] : {Case{"bilinear2", ZIMG_RESIZE_BILINEAR, 0, 0},
                                             {"catrom", ZIMG_RESIZE_BICUBIC, 0, 0.5},
                                             {"mitchell", ZIMG_RESIZE_BICUBIC, 1 / 3.0, 1 / 3.0},
                                             {"lanczos", ZIMG_RESIZE_LANCZOS, 3, 0}}) {
    for (const cv::Size size : {cv::Size(140, 61), {333, 200}, {13, 7}, {211, 40}}) {
      const cv::Mat target = ZimgScale::aligned(size, CV_16U);
      ZimgScale(source.size(), size, CV_16U, filter, a, b)(source, target);
      EXPECT_GE(psnr(stretch(method, in, size.width, size.height).c[0], cv::Mat1d(target) / 257),
                55)
          << method << size;
    }
  }
}

TEST(Scale, MatchesOpenCv) {
  const Picture in = Picture::random(info_of("RGBx", 211, 97));
  for (const auto& [method, flag] : {std::pair{"bilinear", cv::INTER_LINEAR},
                                     {"area", cv::INTER_AREA},
                                     {"nearest-neighbour", cv::INTER_NEAREST_EXACT}}) {
    const Picture out = stretch(method, in, 77, 41);
    for (int c = 0; c < 3; ++c) {
      cv::Mat reference;
      cv::resize(in.c[c], reference, {77, 41}, 0, 0, flag);
      EXPECT_LE(max_difference(out.c[c], reference), 0.51) << method;
    }
  }
}

TEST(Scale, PicksEveryThirdSampleOfEachPlane) {
  const Picture in = Picture::random(info_of("NV12", 1920, 96, "bt709"));
  const Picture out = stretch("nearest-neighbour", in, 640, 32);
  for (int c = 0; c < 3; ++c) {
    cv::Mat reference;
    cv::resize(cv::Mat1b(in.c[c]), reference, out.c[c].size(), 0, 0, cv::INTER_NEAREST_EXACT);
    EXPECT_EQ(max_difference(out.c[c], reference), 0) << c;
  }
}

TEST(Scale, SurvivesExtremeRatios) {
  const Picture wide = Picture::random(info_of("GRAY8", 16384, 12));
  EXPECT_NEAR(stretch("area", wide, 1, 1).c[0](0), cv::mean(wide.c[0])[0], 0.6);
  const Picture dot = Picture::flat(info_of("GRAY8", 1, 1), 77);
  EXPECT_EQ(max_difference(stretch("lanczos", dot, 3840, 90),
                           Picture::flat(info_of("GRAY8", 3840, 90), 77)),
            0);
}

TEST(Scale, TurnsAndMirrorsExactly) {
  const Picture in = Picture::random(info_of("NV12", 150, 70));
  // Whether to transpose, and then OpenCV's flip code, or 2 for none.
  const std::vector<std::tuple<const char*, bool, int>> cases = {
      {"90r", true, 1},   {"180", false, -1}, {"90l", true, 0},   {"horiz", false, 1},
      {"vert", false, 0}, {"ul-lr", true, 2}, {"ur-ll", true, -1}};
  for (const auto& [direction, transposes, flip] : cases) {
    const Picture out = run("convertscale", {{"video-direction", direction}}, in);
    for (int c = 0; c < 3; ++c) {
      cv::Mat reference = transposes ? cv::Mat(in.c[c].t()) : in.c[c].clone();
      if (flip != 2) cv::flip(reference, reference, flip);
      EXPECT_EQ(max_difference(out.c[c], reference), 0) << direction;
    }
  }
}

TEST(Scale, CropsLikeARealCropAndZoomsForFree) {
  const Picture in = Picture::random(info_of("NV12", 150, 70));
  const FrameInfo out = info_of("NV12", 150, 70);
  const auto handler = make("convertscale");
  const auto reference = make("convertscale");
  EXPECT_EQ(max_difference(run(*handler, in, out), in), 0);
  // The first crop builds the scaler, which a mere copy or conversion does without.
  handler->set("crop-left", 4.0);
  run(*handler, in, out);
  const long builds = shim::counts().builds;
  for (const int margin : {2, 10, 30}) {
    for (const char* side : {"crop-left", "crop-top", "crop-right", "crop-bottom"})
      handler->set(side, 1.0 * margin);
    EXPECT_EQ(
        max_difference(
            run(*handler, in, out),
            run(*reference, in.cropped({margin, margin, 150 - 2 * margin, 70 - 2 * margin}), out)),
        0);
  }
  EXPECT_EQ(shim::counts().builds, builds);
  handler->set("crop-top", 40.0);
  EXPECT_TRUE(refuses([&] { run(*handler, in, out); }, "leaves nothing"));
}

TEST(Scale, LetterboxesATensorAndMovesRegions) {
  const auto handler = make(
      "convertscale", {{"border-color", "0xff727272"}, {"mean", "0.5 0.25 0"}, {"scale", "2"}});
  const Picture out = run(*handler, Picture::flat(info_of("NV12", 1920, 1080), {235, 128, 128}),
                          info_of("RGBP_F32", 640, 640));
  for (int c = 0; c < 3; ++c) {
    cv::Mat1d reference(640, 640, (0x72 / 255.0 - 0.25 * (2 - c)) * 2);
    reference.rowRange(140, 500) = (1 - 0.25 * (2 - c)) * 2;
    EXPECT_LT(max_difference(out.c[c], reference), 1e-5);
  }
  EXPECT_EQ(handler->map_region({300, 300, 600, 90}), (Rect{100, 240, 200, 30}));
  EXPECT_EQ(handler->get("offset-y"), Value(140.0));
  EXPECT_EQ(handler->get("scale-x"), Value(1 / 3.0));
}

TEST(Scale, SamplerMatchesBilinearWithAndWithoutImages) {
  const Picture in = Picture::smooth(info_of("NV12", 150, 70));
  const FrameInfo out = info_of("RGBA", 101, 90);
  const Picture bilinear = run("convertscale", {{"method", "bilinear"}}, in, out);
  EXPECT_LE(max_difference(run("convertscale", {{"method", "sampler"}}, in, out), bilinear), 2);
  const auto plain =
      make("convertscale", {{"method", "sampler"}}, disguised_device({.no_images = true}));
  EXPECT_LE(max_difference(run(*plain, in, out), bilinear), 1);
}

TEST(Scale, TakesManySizesAndDepthsBeforeAnyIsRead) {
  for (const char* method : {"bilinear", "sampler"}) {
    const auto handler = make("convertscale", {{"method", method}});
    std::vector<std::pair<Picture, Frame>> jobs;
    for (const char* format : {"RGBx", "GBR_16LE", "RGBP_F32", "BGRx"}) {
      for (const int side : {64, 100, 128, 250, 512}) {
        const Picture picture = Picture::random(info_of(format, side, side), side);
        const Frame in = to_device(HostFrame(picture));
        jobs.emplace_back(picture, Pool(device()).acquire(info_of(format, side / 2, side / 2)));
        handler->process(in, jobs.back().second);
      }
    }
    for (const auto& [picture, out] : jobs) {
      cv::Mat reference;
      cv::resize(picture.c[1], reference, {}, 0.5, 0.5);
      EXPECT_LE(max_difference(from_device(out).c[1], reference),
                out.info.format->is_float() ? 1e-6 : 1)
          << method << ' ' << out.info.format->name << ' ' << out.info.width;
    }
  }
}

TEST(Scale, ShrinksToAFewColumnsOrRows) {
  const Picture in = Picture::random(info_of("RGBx", 960, 96));
  for (const char* direction : {"identity", "180", "ul-lr"}) {
    const auto handler = make(
        "convertscale", {{"method", "area"}, {"add-borders", 0.0}, {"video-direction", direction}});
    cv::Mat1d upright = in.c[1].clone();
    if (direction[0] == '1') cv::flip(in.c[1], upright, -1);
    if (direction[0] == 'u') upright = in.c[1].t();
    for (const cv::Size size : {cv::Size(8, 96), {1, 96}, {48, 48}, {96, 1}}) {
      cv::Mat reference;
      cv::resize(upright, reference, size, 0, 0, cv::INTER_AREA);
      const Picture out = run(*handler, in, info_of("RGBx", size.width, size.height));
      EXPECT_LE(max_difference(out.c[1], reference), 0.51) << direction << ' ' << size;
    }
  }
}

TEST(Scale, ShowsNoBorderDuringASmoothZoom) {
  const auto handler = make("convertscale");
  Picture in = Picture::flat(info_of("GRAY8", 320, 180), 200);
  const auto darkest = [&](double width, double height) {
    handler->set("crop-right", 320 - std::round(width));
    handler->set("crop-bottom", 180 - std::round(height));
    return cv::norm(200 - run(*handler, in, info_of("GRAY8", 640, 360)).c[0], cv::NORM_INF);
  };
  for (int frame = 0; frame < 120; ++frame) {
    const double zoom = 1 + frame / 40.0;
    EXPECT_EQ(darkest(320 / zoom, 180 / zoom), 0) << frame;
  }
  EXPECT_EQ(darkest(160, 88), 200);
}

}  // namespace
}  // namespace clcam::test
