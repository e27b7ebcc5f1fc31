// tests/elements/aggregator_test.cpp holds the compositor to GStreamer's.
#include "testing.hpp"

namespace clcam::test {
namespace {

TEST(Compositor, GridMatchesEachInputScaledAlone) {
  std::vector<Picture> inputs;
  inputs.reserve(5);
  for (int i = 0; i < 5; ++i)
    inputs.push_back(Picture::random(info_of("NV12", 96 + 32 * i, 48), i));
  const Picture grid =
      run_joined(*make("compositor", {{"layout", "grid"}, {"background", "black"}}), inputs,
                 info_of("NV12", 192, 64));
  for (int i = 0; i < 6; ++i) {
    const FrameInfo cell = info_of("NV12", 64, 32);
    const Picture alone =
        i < 5 ? run("convertscale", {}, inputs[i], cell) : Picture::flat(cell, {16, 128, 128});
    EXPECT_LE(max_difference(grid.cropped({i % 3 * 64, i / 3 * 32, 64, 32}), alone), 1) << i;
  }
}

TEST(Compositor, MixesChromaWhereALayerSplitsASample) {
  const std::vector inputs{Picture::flat(info_of("NV12", 32, 16), {50, 100, 100}),
                           Picture::flat(info_of("NV12", 8, 6), {200, 180, 20})};
  const Picture out = run_joined(*make("compositor", {{"xpos[1]", 5.0}, {"ypos[1]", 3.0}}), inputs);
  cv::Mat1d luma(16, 32, 50.0);
  luma({5, 3, 8, 6}) = 200;
  EXPECT_EQ(max_difference(out.c[0], luma), 0);
  EXPECT_EQ(std::tuple(out.c[1](0, 2), out.c[1](1, 2), out.c[1](2, 2), out.c[1](2, 3)),
            std::tuple(100, 120, 140, 180));
}

TEST(Compositor, TakesAMaskAsAlphaAndLeavesOutALayerWhoseMaskIsLate) {
  const Picture below = Picture::random(info_of("RGB", 70, 20), 1);
  const Picture above = Picture::random(below.info, 2);
  const Picture mask = Picture::random(info_of("GRAY8", 70, 20), 3);
  const auto handler = make("compositor", {{"mask-for[2]", 1.0}, {"inputs", "0 1 2"}});
  const cv::Mat1d expected = below.c[1] + (above.c[1] - below.c[1]).mul(mask.c[0] / 255);
  EXPECT_LE(max_difference(run_joined(*handler, {below, above, mask}).c[1], expected), 0.501);
  EXPECT_EQ(max_difference(run_joined(*handler, {below, above}), below), 0);
}

TEST(Compositor, CropsAndSaysWhereRegionsGo) {
  const Picture in = Picture::random(info_of("RGB", 70, 40));
  const auto handler =
      make("compositor",
           {{"crop-left[0]", 11.0}, {"crop-bottom[0]", 5.0}, {"xpos[0]", -4.0}, {"ypos[0]", 2.0}});
  EXPECT_EQ(max_difference(run(*handler, in).cropped({0, 2, 55, 35}), in.cropped({15, 0, 55, 35})),
            0);
  EXPECT_EQ(handler->map_region({10, 30, 20, 10}), (Rect{0, 32, 15, 5}));
  EXPECT_EQ(handler->map_region({0, 0, 12, 10}), std::nullopt);
}

TEST(Compositor, ShowsItsBackgroundWithoutInputs) {
  const FrameInfo out = info_of("NV12", 32, 16);
  EXPECT_EQ(max_difference(run_joined(*make("compositor", {{"background", "white"}}), {}, out),
                           Picture::flat(out, {235, 128, 128})),
            0);
}

TEST(Overlay, BlendsIntoDeepVideoWithoutLosingItsBits) {
  const Picture video = Picture::random(info_of("P010_10LE", 70, 20));
  const Picture out =
      run_joined(*make("overlay", {{"places", "8 4 16 8"}}),
                 {video, Picture::flat(info_of("BGRA", 4, 4), {255, 255, 255, 51})});
  cv::Mat1d expected = video.c[0].clone();
  expected({8, 4, 16, 8}) = 0.8 * video.c[0]({8, 4, 16, 8}) + 0.2 * 940;
  EXPECT_LE(max_difference(out.c[0], expected), 0.501);
}

}  // namespace
}  // namespace clcam::test
