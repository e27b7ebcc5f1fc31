#include <opencv2/imgproc.hpp>

#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

using Polygon = std::vector<cv::Point2d>;

std::string as_text(const Polygon& polygon) {
  std::string written;
  for (const auto& point : polygon) written += text(point.x, ' ', point.y, ' ');
  return written;
}

/// How much of each pixel lies in a polygon, from 0 to 255, by drawing it large.
cv::Mat1b coverage(const Polygon& polygon, Size size) {
  constexpr int fine = 8;
  std::vector<cv::Point2f> outline;
  for (const auto& point : polygon)
    outline.emplace_back(point.x * size.width, point.y * size.height);
  cv::Mat1b large(size.height * fine, size.width * fine);
  large.forEach([&](std::uint8_t& value, const int* at) {
    const cv::Point2d point = cv::Point2d(at[1] + 0.5, at[0] + 0.5) / fine;
    value = cv::pointPolygonTest(outline, point, false) > 0 ? 255 : 0;
  });
  cv::resize(large, large, {size.width, size.height}, 0, 0, cv::INTER_AREA);
  return large;
}

/// Another picture, which differs in each sample that stands for any of these pixels.
Picture changed_at(const Picture& picture, const cv::Mat1b& pixels) {
  const Picture other = Picture::random(picture.info, 99);
  Picture result = picture.cropped({0, 0, picture.info.width, picture.info.height});
  const Format& format = *picture.info.format;
  std::vector<cv::Point> places;
  cv::findNonZero(pixels, places);
  for (std::size_t c = 0; c < result.c.size(); ++c) {
    for (cv::Point at : places) {
      if (c == 1 || c == 2) {
        at.x >>= format.chroma_shift_x;
        if (format.chroma_shift_y > 0)
          at.y = picture.info.interlaced ? at.y / 4 * 2 + at.y % 2 : at.y / 2;
      }
      result.c[c](at) = other.c[c](at);
    }
  }
  return result;
}

TEST(Mask, FillLeavesNoTraceOfAnyPixelThatARegionTouches) {
  cv::RNG generator(3);
  for (const char* format : {"NV12", "YUY2", "RGBA", "Y41B"}) {
    for (int draw = 0; draw < 8; ++draw) {
      Polygon polygon(3 + draw % 4);
      for (auto& point : polygon)
        point = {generator.uniform(0, 1000) / 999.0, generator.uniform(0, 1000) / 999.0};
      Picture in = Picture::random(info_of(format, 75, 44));
      in.info.interlaced = draw % 3 == 2;
      const bool inverts = draw % 2 == 1;
      // Where a polygon crosses itself, OpenCV's inside is smaller than ours.
      if (inverts) polygon.resize(3);
      const cv::Mat1b covered = coverage(polygon, in.info.size());
      const auto handler =
          make("mask", {{"regions", as_text(polygon)}, {"invert", inverts ? 1.0 : 0.0}});
      EXPECT_EQ(
          max_difference(run(*handler, in),
                         run(*handler, changed_at(in, inverts ? covered < 255 : covered > 0))),
          0)
          << format << ' ' << draw;
    }
  }
}

TEST(Mask, LeavesEverythingElseAsItWas) {
  const Picture in = Picture::random(info_of("NV12", 100, 60));
  Picture expected = in.cropped({0, 0, 100, 60});
  for (const cv::Rect box : {cv::Rect(10, 12, 42, 18), cv::Rect(70, 40, 30, 6)}) {
    expected.c[0](box) = 16;
    for (const int c : {1, 2}) expected.c[c]({box.tl() / 2, box.br() / 2}) = 128;
  }
  EXPECT_EQ(max_difference(
                run("mask", {{"regions", "0.51 0.5 0.11 0.2"}, {"detections", "71 41 99 4"}}, in),
                expected),
            0);
}

TEST(Mask, InvertedSparesTheInsideOfItsRegions) {
  const Picture in = Picture::random(info_of("RGB", 100, 60));
  Picture expected = Picture::flat(in.info, {255, 0, 0});
  for (int c = 0; c < 3; ++c) in.c[c]({10, 12, 40, 18}).copyTo(expected.c[c]({10, 12, 40, 18}));
  EXPECT_EQ(
      max_difference(
          run("mask", {{"regions", "0.1 0.2 0.5 0.5"}, {"invert", "true"}, {"color", "0xffff0000"}},
              in),
          expected),
      0);
}

TEST(Mask, PixelatesAndBlursLikeOpenCv) {
  const Picture in = Picture::random(info_of("RGB", 96, 64));
  const auto covered = [&in](const char* effect) {
    return run("mask", {{"regions", "0 0 1 1"}, {"effect", effect}, {"size", 16.0}}, in).c[1];
  };
  cv::Mat1d squares;
  cv::resize(in.c[1], squares, {6, 4}, 0, 0, cv::INTER_AREA);
  cv::resize(squares, squares, {96, 64}, 0, 0, cv::INTER_NEAREST);
  EXPECT_LE(max_difference(covered("pixelate"), squares), 0.51);
  // A quadratic B-spline is a box filtered by two more.
  for (const int anchor : {7, 8}) {
    cv::copyMakeBorder(squares, squares, 16, 16, 16, 16, cv::BORDER_REPLICATE);
    cv::blur(squares, squares, {16, 16}, {anchor, anchor});
  }
  EXPECT_LE(max_difference(covered("blur"), squares({32, 32, 96, 64})), 1);
}

TEST(Mask, FollowsAVisiblePartThatIsScaled) {
  const Picture in = Picture::random(info_of("NV12", 100, 60));
  cv::Mat1b secret = cv::Mat1b::zeros(60, 100);
  secret({31, 17, 9, 7}) = 255;
  const auto handler = make("mask", {{"detections", "10 10 9 7"}});
  const auto result = [&](const Picture& picture) {
    const Frame out = Pool(device()).acquire(in.info);
    handler->process(to_device(HostFrame(picture)), {21, 7, 30, 30}, in.info.size(), out);
    return from_device(out);
  };
  EXPECT_EQ(max_difference(result(in), result(changed_at(in, secret))), 0);
}

TEST(Mask, RefusesRegionsThatWouldHideNothing) {
  for (const auto& [regions, reason] : {std::pair{"100 100 300 200", "from 0 to 1"},
                                        {"0.1 0.1 0.5", "not 3 numbers"},
                                        {"0.5 0.5", "two or more points"},
                                        {"0 0 .3 .5, .6 .2 .9 .7", "not a comma"},
                                        {"0 0 .5 .5 1 1", "one line"},
                                        {"0.2 0.2 0.2 0.2", "two opposite corners"}})
    EXPECT_TRUE(refuses([written = regions] { make("mask", {{"regions", written}}); }, reason));
  EXPECT_TRUE(refuses([] { make("mask", {{"roi-types", "face|plate"}}); }, "face,plate"));
}

}  // namespace
}  // namespace clcam::test
