// Warps and lenses, against OpenCV.
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {
namespace {

Picture textured(const char* format, int width, int height) {
  Picture picture = Picture::random(info_of(format, width, height));
  for (auto& component : picture.c) {
    cv::GaussianBlur(component, component, {}, 1);
    component = cv::Mat1b(3 * component - 255);
  }
  return picture;
}

constexpr const char* tilt = "0.9 0.2 -11; -0.15 1.1 9; 0.0006 -0.0004 1";
const cv::Matx33d tilt_matrix(0.9, 0.2, -11, -0.15, 1.1, 9, 0.0006, -0.0004, 1);

TEST(Warp, MatchesOpenCvInEveryFilterAndAddressMode) {
  const Picture in = textured("RGBx", 170, 90);
  const std::vector<std::tuple<const char*, int, const char*, int>> cases = {
      {"linear", cv::INTER_LINEAR, "clamp", cv::BORDER_CONSTANT},
      {"cubic", cv::INTER_CUBIC, "clamp-to-edge", cv::BORDER_REPLICATE},
      {"nearest", cv::INTER_NEAREST, "repeat", cv::BORDER_WRAP},
      {"linear", cv::INTER_LINEAR, "mirrored-repeat", cv::BORDER_REFLECT},
      {"sampler", cv::INTER_LINEAR, "clamp", cv::BORDER_CONSTANT},
      {"sampler", cv::INTER_LINEAR, "repeat", cv::BORDER_WRAP},
      {"sampler", cv::INTER_LINEAR, "mirrored-repeat", cv::BORDER_REFLECT}};
  for (const auto& [filter, flag, mode, border] : cases) {
    const Picture out = run("warp",
                            {{"matrix", tilt},
                             {"filter", filter},
                             {"address-mode", mode},
                             {"border-color", "0xff204060"}},
                            in);
    cv::Mat reference;
    cv::warpPerspective(cv::Mat1b(in.c[1]), reference, tilt_matrix, in.c[1].size(), flag, border,
                        0x40);
    EXPECT_GE(psnr(out.c[1], reference), 48) << filter << ' ' << mode;
  }
}

TEST(Warp, MovesChromaWithLumaAndFillsItWithTheBorder) {
  const Picture in = Picture::random(info_of("NV12", 170, 90));
  const auto handler = make("warp", {{"matrix", "1 0 10 0 1 4"}});
  const Picture out = run(*handler, in);
  EXPECT_EQ(max_difference(out.cropped({10, 4, 160, 86}), in.cropped({0, 0, 160, 86})), 0);
  EXPECT_EQ(max_difference(out.cropped({0, 0, 10, 90}),
                           Picture::flat(info_of("NV12", 10, 90), {16, 128, 128})),
            0);
  EXPECT_EQ(handler->map_region({20, 20, 30, 10}), (Rect{30, 24, 30, 10}));
}

/// Compares the picture with that of OpenCV's maps, and follows the region that lands on `probe`.
void expect_maps(Handler& handler, const Picture& in, const cv::Mat& x, const cv::Mat& y,
                 cv::Point probe) {
  cv::Mat reference;
  cv::remap(cv::Mat1b(in.c[0]), reference, x, y, cv::INTER_LINEAR);
  // OpenCV does not.
  handler.set("anti-alias", "false");
  EXPECT_GE(psnr(run(handler, in).c[0], reference), 48);

  const cv::Point source(cvRound(x.at<float>(probe)), cvRound(y.at<float>(probe)));
  const Rect moved = handler.map_region({source.x - 4, source.y - 4, 9, 9}).value();
  EXPECT_NEAR(moved.x + moved.width / 2.0, probe.x + 0.5, 1);
  EXPECT_NEAR(moved.y + moved.height / 2.0, probe.y + 0.5, 1);
  const Point traced = handler.to_input({probe.x + 0.5, probe.y + 0.5}).value();
  EXPECT_NEAR(traced.x - 0.5, x.at<float>(probe), 0.01);
  EXPECT_NEAR(traced.y - 0.5, y.at<float>(probe), 0.01);
}

TEST(Warp, CorrectsLensesLikeOpenCv) {
  const Picture in = textured("GRAY8", 200, 150);
  const cv::Matx33d camera(120, 0, 104, 0, 125, 71, 0, 0, 1);
  const cv::Matx33d zoomed(96, 0, 104, 0, 100, 71, 0, 0, 1);
  for (const bool fisheye : {false, true}) {
    cv::Mat x;
    cv::Mat y;
    cv::Mat turn;
    cv::Rodrigues(cv::Vec3d(0, fisheye ? -CV_PI / 9 : 0, 0), turn);
    if (fisheye) {
      cv::fisheye::initUndistortRectifyMap(camera, cv::Vec4d(-0.04, 0.02, -0.02, 0.008), turn,
                                           zoomed, {200, 150}, CV_32F, x, y);
    } else {
      cv::initUndistortRectifyMap(camera, cv::Vec<double, 5>(-0.27, -0.04, 0.002, -0.003, 0.24),
                                  turn, zoomed, {200, 150}, CV_32F, x, y);
    }
    const auto handler = make("warp", {{"lens", fisheye ? "fisheye" : "pinhole"},
                                       {"intrinsics", "240 250 208.5 142.5"},
                                       {"calibration-size", "400 300"},
                                       {"zoom", 0.8},
                                       {"rotation", fisheye ? "20 0 0" : ""},
                                       {"distortion", fisheye ? "-0.04 0.02 -0.02 0.008"
                                                              : "-0.27 -0.04 0.002 -0.003 0.24"}});
    SCOPED_TRACE(fisheye);
    expect_maps(*handler, in, x, y, {70, 50});
  }
}

TEST(Warp, TakesRationalAndTiltedModelsLikeOpenCv) {
  const Picture in = textured("GRAY8", 640, 480);
  const cv::Matx33d camera(450.534, 0, 318.922, 0, 450.308, 240.369, 0, 0, 1);
  // In the first, a pole and a zero nearly cancel.
  for (const cv::Mat1d& distortion :
       {cv::Mat1d({1, 8}, {-2.8854265693, 2.8981592740, 0.000375458, -0.000550278, -4.6677183973,
                           -2.9495472490, 3.1495119141, -4.8968151684}),
        cv::Mat1d({1, 14}, {-0.2, 0.05, 0.001, 0, 0, 0.01, 0, 0, 0.002, 0, 0, 0, 0.08, -0.12})}) {
    cv::Mat x;
    cv::Mat y;
    cv::initUndistortRectifyMap(camera, distortion, {}, camera, {640, 480}, CV_32F, x, y);
    const auto handler =
        make("warp",
             {{"lens", "pinhole"}, {"intrinsics", text(camera)}, {"distortion", text(distortion)}});
    SCOPED_TRACE(distortion);
    expect_maps(*handler, in, x, y, {560, 400});
  }
}

TEST(Warp, ShowsOnlyBorderPastAFoldOrBehindTheCamera) {
  const Picture in = Picture::flat(info_of("GRAY8", 200, 100), 200);
  EXPECT_EQ(cv::norm(run("warp", {{"rotation", "180 0 0"}}, in).c[0]), 0);
  // This model turns back at a radius of 1, which is 40 pixels.
  const Picture out = run(
      "warp", {{"lens", "pinhole"}, {"intrinsics", "40 40 100 50"}, {"distortion", "-0.333 0 0 0"}},
      in);
  EXPECT_EQ(out.c[0](50, 138), 200);
  EXPECT_EQ(cv::norm(out.c[0].colRange(142, 200)), 0);
}

TEST(Warp, KeepsRoundThingsRoundInAnOutputOfAnotherShape) {
  Picture in = Picture::flat(info_of("GRAY8", 200, 200), 0);
  cv::circle(in.c[0], {100, 100}, 20, 255, cv::FILLED);
  const auto handler = make("warp", {{"lens", "fisheye"}, {"intrinsics", "80 80 100 100"}});
  for (const double pixel_aspect : {1.0, 2.0}) {
    FrameInfo wide = info_of("GRAY8", 320, 180);
    wide.pixel_aspect = pixel_aspect;
    const cv::Moments disc = cv::moments(run(*handler, in, wide).c[0]);
    EXPECT_NEAR(std::sqrt(disc.mu02 / disc.mu20), pixel_aspect, 0.01);
    EXPECT_NEAR(disc.m01 / disc.m00, 89.5 + 0.8 * pixel_aspect, 0.1);
  }
}

TEST(Warp, SaysThatDistortionNeedsALens) {
  const Picture in = textured("GRAY8", 40, 20);
  const auto handler = make("warp", {{"distortion", "0.1 0 0 0 0"}, {"intrinsics", "32 32 20 10"}});
  EXPECT_EQ(max_difference(run(*handler, in), in), 0);
  EXPECT_NE(handler->take_warnings().at(0).find("lens=pinhole"), std::string::npos);
  handler->set("lens", "fisheye");
  EXPECT_GT(max_difference(run(*handler, in), in), 0);
}

TEST(Warp, StraightensARealChessboard) {
  const auto files = data_files("lens", "left01.jpg");
  if (files.empty()) GTEST_SKIP();
  const cv::Mat1b board = run("warp",
                              {{"lens", "pinhole"},
                               {"intrinsics", "535.9157 535.9157 342.2832 235.5708"},
                               {"distortion", "-0.266373 -0.038589 0.001783 -0.000281 0.238392"}},
                              Picture::from_mat(read_grey(files[0]), "GRAY8"))
                              .c[0];
  std::vector<cv::Point2f> corners;
  ASSERT_TRUE(cv::findChessboardCorners(board, {9, 6}, corners));
  cv::cornerSubPix(board, corners, {5, 5}, {-1, -1}, {cv::TermCriteria::COUNT, 30, 0});
  for (auto first = corners.begin(); first != corners.end(); first += 9) {
    const std::vector<cv::Point2f> row(first, first + 9);
    cv::Vec4f line;
    cv::fitLine(row, line, cv::DIST_L2, 0, 0.01, 0.01);
    for (const auto& p : row)
      EXPECT_LT(std::abs((p.x - line[2]) * line[1] - (p.y - line[3]) * line[0]), 0.5);
  }
}

TEST(Warp, RefusesBadNumbersByName) {
  EXPECT_TRUE(refuses(
      [] {
        make("warp", {{"matrix", "1 2 0 2 4 0"}});
      },
      "matrix: the matrix is singular"));
  EXPECT_TRUE(refuses(
      [] {
        make("warp", {{"matrix", "1 0 0 1"}});
      },
      "expected 6 or 9 numbers, got 4"));
  EXPECT_TRUE(refuses([] { make("warp", {{"intrinsics", "9 0 0; 0 9 0; 4 4 1"}}); }, "transposed"));
  EXPECT_TRUE(refuses([] { make("warp", {{"rotation", "1 x 3"}}); }, "rotation: row 1: \"x\""));
  EXPECT_TRUE(refuses(
      [] {
        run("warp", {{"lens", "pinhole"}}, textured("GRAY8", 8, 8));
      },
      "intrinsics"));
}

}  // namespace
}  // namespace clcam::test
