// tests/footage_test.py measures it on real clips.
#include <opencv2/imgproc.hpp>

#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

constexpr int width = 320;
constexpr int height = 192;

cv::Mat1d landscape(int seed) {
  cv::Mat1d scene = cv::Mat1d::zeros(500, 1200);
  for (const double scale : {1.5, 5.0, 15.0}) {
    cv::Mat1d layer =
        Picture::random(info_of("GRAY8", scene.cols, scene.rows), seed++).c[0] - 127.5;
    cv::GaussianBlur(layer, layer, {}, scale);
    scene += scale * layer;
  }
  return scene + 128;
}

/// The frame of a camera whose corner is at `place`.
Picture shot(const cv::Mat1d& scene, cv::Point2d place, int number) {
  Picture picture = Picture::flat(info_of("GRAY8", width, height), 0);
  cv::warpAffine(scene, picture.c[0], cv::Matx23d(1, 0, 100 + place.x, 0, 1, 100 + place.y),
                 {width, height}, cv::INTER_CUBIC | cv::WARP_INVERSE_MAP);
  return picture.noisy(2, number);
}

cv::Point2d shake(int frame) { return {5 * std::sin(1.3 * frame), 4 * std::sin(2.1 * frame)}; }

/// How far the middle of each output lies from that of the frame that it shows. No output may have
/// a border.
std::vector<cv::Point2d> corrections(const Settings& settings, int frames,
                                     const std::function<Picture(int)>& frame_at) {
  const auto handler = make("stabilize", settings);
  const Frame out = Pool(device()).acquire(frame_at(0).info);
  std::vector<cv::Point2d> all;
  for (int i = 0; i < frames; ++i) {
    const Results results =
        handler->process({handler->parameters(), {{to_device(HostFrame(frame_at(i)))}}, out});
    for (const Point corner : {Point{0, 0}, {width, 0}, {0, height}, {width, height}}) {
      const Point seen = results.to_input(corner).value();
      EXPECT_TRUE(seen.x > -0.01 && seen.y > -0.01 && seen.x < width + 0.01 &&
                  seen.y < height + 0.01)
          << i;
    }
    const Point middle = results.to_input({width / 2.0, height / 2.0}).value();
    all.resize(results.timing().sequence + 1);
    all.back() = {middle.x - width / 2.0, middle.y - height / 2.0};
  }
  return all;
}

TEST(Stabilize, LeavesASteadyCameraAloneThoughSomebodyWalksBy) {
  const cv::Mat1d scene = landscape(1);
  const cv::Mat1d person = landscape(5)({0, 0, 100, height});
  const auto frame_at = [&](int i) {
    Picture picture = shot(scene, {}, i);
    cv::Mat1d(cv::min(cv::max(person, 0), 255)).copyTo(picture.c[0]({5 * i / 2, 0, 100, height}));
    return picture;
  };
  for (const cv::Point2d& correction : corrections({}, 80, frame_at))
    EXPECT_LT(cv::norm(correction), 0.1);
}

TEST(Stabilize, LockedUndoesTheShakeInThePicture) {
  const cv::Mat1d scene = landscape(1);
  const auto handler = make("stabilize", {{"mode", "lock"}});
  const Picture first = run(*handler, shot(scene, {}, 0));
  for (int i = 1; i < 20; ++i)
    EXPECT_GT(psnr(run(*handler, shot(scene, shake(i), i)), first), 37) << i;
}

TEST(Stabilize, FollowsAPanSmoothly) {
  const cv::Mat1d scene = landscape(1);
  const auto place = [](int i) { return cv::Point2d(3.0 * std::max(i - 20, 0), 0) + shake(i); };
  for (const auto& [ahead, roughest] : {std::pair{0.0, 1.0}, {20.0, 0.15}}) {
    std::vector<cv::Point2d> view =
        corrections({{"look-ahead", ahead}}, 140, [&](int i) { return shot(scene, place(i), i); });
    for (int i = 0; i < std::ssize(view); ++i) view[i] += place(i);
    double roughness = 0;
    for (std::size_t i = 2; i < view.size(); ++i)
      roughness += cv::norm(view[i] - 2 * view[i - 1] + view[i - 2]) / 100;
    // The camera's own is 10.
    EXPECT_LT(roughness, roughest) << ahead;
    EXPECT_NEAR(view[119].x - view[109].x, 30, 4) << ahead;
  }
}

TEST(Stabilize, GathersSpeedSteadilyBeforeAPanThatIsTooSuddenForTheMargin) {
  const cv::Mat1d scene = landscape(1);
  const auto place = [](int i) { return cv::Point2d(24.0 * std::clamp(i - 25, 0, 30), 0); };
  const auto view =
      corrections({{"look-ahead", 30.0}}, 65, [&](int i) { return shot(scene, place(i), i); });
  const auto speed = [&](int i) { return view[i].x + place(i).x - view[i - 1].x - place(i - 1).x; };
  for (int i = 18; i < 28; ++i) EXPECT_GT(speed(i), speed(i - 1) - 1) << i;
}

TEST(Stabilize, StartsAnewAtACut) {
  const std::array scenes{landscape(1), landscape(9)};
  const auto all = corrections({{"look-ahead", 4.0}}, 24, [&](int i) {
    return shot(scenes.at(i / 15), i < 15 ? shake(i) : cv::Point2d(), i);
  });
  EXPECT_GT(cv::norm(all[14]), 1);
  for (int i = 15; i < 20; ++i) EXPECT_LT(cv::norm(all[i]), 0.1) << i;
}

}  // namespace
}  // namespace clcam::test
