// Statistics, against plain loops, and in the loops that they are for.
#include <deque>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "../../wrapper/examples/exposure.h"
#include "c_chain.hpp"
#include "raw.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

using Numbers = std::vector<double>;

Results measure(Handler& handler, const Picture& picture) {
  const Frame frame = to_device(HostFrame(picture, {.padding = 3}));
  return handler.process({handler.parameters(), {{frame}}, {frame.info}});
}

double mean_of(const Numbers& numbers) { return cv::mean(numbers)[0]; }

/// The pixels of a zone. Its sides lie at even columns and rows.
cv::Rect zone_of(const FrameInfo& info, Size zones, int index) {
  const auto side = [](int i, int length, int count) {
    return std::min(2 * (i * ((length + 1) / 2) / count), length);
  };
  const int x = index % zones.width;
  const int y = index / zones.width;
  return {cv::Point(side(x, info.width, zones.width), side(y, info.height, zones.height)),
          cv::Point(side(x + 1, info.width, zones.width), side(y + 1, info.height, zones.height))};
}

/// What the docs say, pixel by pixel.
struct Reference {
  explicit Reference(const Picture& picture) : top(picture.info.format->full_scale()) {
    const Format& format = *picture.info.format;
    const cv::Mat1d& first = picture.c[0];
    luma = first.clone();
    clipped = first >= 0.98 * top;
    for (int c = 0; c < 3; ++c) rgb.at(c) = picture.c[format.colours() == 3 ? c : 0] / top;
    if (format.model == Model::bayer) {
      for (int c = 0; c < 3; ++c) {
        cv::Scalar only;
        only[c] = 1;
        has.at(c) = flat_raw(format.name, only, first.cols, first.rows).c[0] > 0;
      }
    } else if (format.model == Model::rgb) {
      luma = 0.299 * picture.c[0] + 0.587 * picture.c[1] + 0.114 * picture.c[2];
      for (double& v : luma) v = std::round(v);
      clipped = cv::max(cv::max(picture.c[0], picture.c[1]), picture.c[2]) >= 0.98 * top;
    } else if (format.model == Model::yuv) {
      from_bt601(picture);
    }
  }

  void from_bt601(const Picture& picture) {
    const double unit = (top + 1) / 256;
    const Format& format = *picture.info.format;
    std::array<cv::Mat1d, 2> chroma;
    for (int c = 0; c < 2; ++c) {
      cv::resize((picture.c[c + 1] / unit - 128) / 224, chroma.at(c), {},
                 1 << format.chroma_shift_x, 1 << format.chroma_shift_y, cv::INTER_NEAREST);
      chroma.at(c) = chroma.at(c)(cv::Rect({}, luma.size()));
    }
    const cv::Mat1d y = (luma / unit - 16) / 219;
    rgb = {y + 1.402 * chroma[1], y - 0.344136 * chroma[0] - 0.714136 * chroma[1],
           y + 1.772 * chroma[0]};
    clipped = y >= 0.98;
  }

  [[nodiscard]] double mean(int c, const cv::Rect& zone) const {
    const cv::Mat mask = has.at(c).empty() ? cv::Mat() : has.at(c)(zone);
    return std::clamp(cv::mean(rgb.at(c)(zone), mask)[0], 0.0, 1.0);
  }

  [[nodiscard]] Numbers histogram(int bins) const {
    Numbers counts(bins);
    for (int i = 0; i < luma.rows * luma.cols; ++i) {
      if (has[1].empty() || has[1](i) != 0)
        ++counts.at(static_cast<int>(luma(i) * bins / (top + 1)));
    }
    return counts;
  }

  double top;
  cv::Mat1d luma;
  cv::Mat1b clipped;
  std::array<cv::Mat1d, 3> rgb;
  std::array<cv::Mat1b, 3> has;  ///< In a mosaic.
};

void expect_reference(const Picture& picture, Size zones, int bins) {
  SCOPED_TRACE(text(picture.info.to_string(), ' ', zones.width, ' ', bins));
  const Results results = measure(*make("statistics", {{"zones-x", 1.0 * zones.width},
                                                       {"zones-y", 1.0 * zones.height},
                                                       {"bins", 1.0 * bins}}),
                                  picture);
  const Reference reference(picture);
  // Of RGB, luma may lie at just half a code, and then round either way.
  const double ties = picture.info.format->model == Model::rgb ? 0.003 * reference.luma.total() : 0;
  EXPECT_LE(cv::norm(results.numbers("histogram"), reference.histogram(bins), cv::NORM_L1), ties);
  const std::array lists{results.numbers("red"), results.numbers("green"), results.numbers("blue"),
                         results.numbers("clipped")};
  for (int i = 0; i < zones.width * zones.height; ++i) {
    const cv::Rect zone = zone_of(picture.info, zones, i);
    for (int c = 0; c < 3; ++c) ASSERT_NEAR(lists.at(c).at(i), reference.mean(c, zone), 1e-5) << i;
    ASSERT_NEAR(lists[3].at(i), cv::mean(reference.clipped(zone))[0] / 255, 1e-6) << i;
  }
}

TEST(Statistics, MatchesAPlainReference) {
  for (const char* format : {"NV12", "grbg12le", "RGB"}) {
    expect_reference(Picture::random(info_of(format, 640, 360)), {16, 12}, 256);
    expect_reference(Picture::random(info_of(format, 203, 77)), {5, 3}, 100);
    expect_reference(Picture::random(info_of(format, 21, 50)), {1, 1}, 4096);
  }
}

TEST(Statistics, MatchesItInEveryKindOfFormat) {
  for (const char* format : {"YUY2", "P010_10LE", "Y444", "GRAY16_LE", "BGRA", "bggr10p", "gbrg"})
    expect_reference(Picture::random(info_of(format, 204, 77)), {7, 4}, 64);
}

TEST(Statistics, GiveTheMeanSquaredGradientAsFocus) {
  const auto handler = make("statistics", {{"zones-x", 2.0}, {"zones-y", 1.0}});
  Picture picture = Picture::random(info_of("NV12", 200, 60));
  cv::Mat1d right = picture.c[0].colRange(100, 200);
  cv::GaussianBlur(right.clone(), right, {}, 1);
  for (double& v : right) v = std::round(v);
  const Numbers focus = measure(*handler, picture).numbers("focus");
  for (int i = 0; i < 2; ++i) {
    cv::Mat1d cells;
    cv::resize(picture.c[0].colRange(100 * i, 100 * i + 100) / 255, cells, {50, 30}, 0, 0,
               cv::INTER_AREA);
    const double sum = cv::norm(cells.colRange(1, 50), cells.colRange(0, 49), cv::NORM_L2SQR) +
                       cv::norm(cells.rowRange(1, 30), cells.rowRange(0, 29), cv::NORM_L2SQR);
    EXPECT_NEAR(focus.at(i), sum / (50 * 30), 1e-5);
  }
  EXPECT_GT(focus[0], 4 * focus[1]);
}

/// A dim scene between black bars, with a textured box that covers one zone of 40x30.
Picture night(const char* format, double sigma, int frame, int box_zone) {
  Picture picture = Picture::flat(info_of(format, 640, 360), {70, 128, 128});
  const Picture texture = Picture::random(info_of("GRAY8", 10, 10));
  cv::Mat1d box = picture.c[0]({40 * box_zone, 150, 40, 30});
  cv::resize(texture.c[0] / 4 + 130, box, box.size(), 0, 0, cv::INTER_NEAREST);
  picture = picture.noisy(sigma, frame + 1);
  picture.c[0].rowRange(0, 105) = picture.c[0].rowRange(255, 360) = 0;
  return picture;
}

TEST(Statistics, JudgeMotionAgainstTheNoise) {
  for (const char* format : {"NV12", "grbg"}) {
    for (const double sigma : {0, 2, 8}) {
      SCOPED_TRACE(text(format, " with noise of ", sigma));
      const auto handler = make("statistics");
      const auto motion = [&](double noise, int frame, int box_zone) {
        return measure(*handler, night(format, noise, frame, box_zone)).numbers("motion");
      };
      // Frame 2 is repeated, and then the gain rises.
      for (const int frame : {0, 1, 2, 2, 2, 3, 4})
        EXPECT_LT(std::ranges::max(motion(frame < 4 ? sigma : 1.3 * sigma, frame, 3)), 0.02)
            << frame;
      Numbers moved = motion(sigma, 5, 4);
      for (const int zone : {5 * 16 + 3, 5 * 16 + 4})
        EXPECT_GT(std::exchange(moved.at(zone), 0), 0.5);
      EXPECT_LT(std::ranges::max(moved), 0.02);
    }
  }
}

TEST(StatisticsData, SeeWalkersAndNotTheNoiseOfANight) {
  const auto files = data_files("video", "vtest_384x288.y4m");
  if (files.empty()) GTEST_SKIP();
  const std::vector<Picture> clip = read_y4m(files[0]);
  const auto still = make("statistics");
  const auto moving = make("statistics");
  for (int i = 0; i < 10; ++i) {
    EXPECT_LT(mean_of(measure(*still, clip[0].noisy(12, i + 1)).numbers("motion")), 0.001);
    const Numbers motion = measure(*moving, clip.at(i).noisy(12, i + 1)).numbers("motion");
    EXPECT_EQ(std::ranges::max(motion) > 0.04, i > 0) << i;
  }
}

TEST(StatisticsData, DoNotTakeKeyFramesForMotion) {
  const auto files = data_files("video", "vtest_384x288.y4m");
  if (files.empty() || !has_ffmpeg()) GTEST_SKIP();
  const std::string coded = temporary_file("", ".mkv");
  const std::string decoded = temporary_file("", ".y4m");
  run_ffmpeg(text("-i ", files[0], " -vf trim=end_frame=1,loop=39:1,noise=alls=9:allf=t ",
                  "-c:v libx264 -preset veryfast -crf 28 -g 15 ", coded));
  run_ffmpeg(text("-i ", coded, ' ', decoded));
  const auto handler = make("statistics");
  for (const Picture& frame : read_y4m(decoded))
    EXPECT_LT(std::ranges::max(measure(*handler, frame).numbers("motion")), 0.05);
}

TEST(Statistics, BelongToTheirOwnFrameWithEightInFlight) {
  const FrameInfo info = info_of("NV12", 96, 64);
  const CChain c(info, c_device());
  const int step = c.add(CLCAM_INPUT, "statistics", info);
  check(clcam_chain_prepare(c.chain.get()));
  std::deque<HostFrame> frames;
  std::vector<CRequest> requests;
  requests.reserve(8);
  shim::hold_next_kernel();
  for (int i = 0; i < 8; ++i)
    requests.push_back(
        c.measure(c_buffer(frames.emplace_back(Picture::flat(info, {30.0 + i}))), step));
  shim::release_kernel();
  for (int i = 7; i >= 0; --i) {
    Numbers histogram(256);
    std::size_t count = 0;
    check(clcam_request_get_numbers(requests[i].get(), step, "histogram", histogram.data(), 256,
                                    &count));
    EXPECT_EQ(histogram.at(30 + i), 96 * 64);
  }
  check(clcam_chain_flush(c.chain.get()));
}

TEST(Statistics, CostNoCopyOnTheWayToAnotherStep) {
  const Picture raw = Picture::random(info_of("grbg10p", 96, 64));
  const FrameInfo rgba = info_of("RGBA", 96, 64);
  const CChain c(raw.info, c_device());
  const int measured = c.add(CLCAM_INPUT, "statistics", raw.info);
  const int developed = c.add(measured, "debayer", rgba, {{"method", "fast"}});
  const HostFrame in(raw);
  const HostFrame out(rgba);
  const HostFrame copy(raw.info);
  const auto launches = [&](const std::vector<CChain::Output>& outputs) {
    const long before = shim::counts().launches;
    c.process(c_buffer(in), outputs);
    return shim::counts().launches - before;
  };
  EXPECT_EQ(launches({{developed, c_buffer(out)}}) + 1,
            launches({{developed, c_buffer(out)}, {measured, c_buffer(copy)}}));
  EXPECT_EQ(max_difference(copy.picture(), raw), 0);
  EXPECT_EQ(max_difference(out.picture(), to_rgba({{"method", "fast"}}, raw)), 0);
  EXPECT_TRUE(refuses([&] { std::ignore = c.measure(c_buffer(in), developed); }, "needs a buffer"));
}

TEST(Statistics, SettleTheDaemonsExposureWithinTenFrames) {
  const FrameInfo info = info_of("NV12", 160, 120);
  const cv::Mat1d scene = Picture::smooth(info).c[0] / 128;
  const CChain c(info, c_device());
  const int step = c.add(CLCAM_INPUT, "statistics", info);
  // An exposure of about 100 is right.
  for (const double start : {1, 20, 400, 5000}) {
    exposure loop{start, 1, 10000, 0};
    std::deque<double> pending(SENSOR_DELAY + 1, start);
    for (int frame = 0; frame < 20; ++frame, pending.pop_front()) {
      Picture picture = Picture::flat(info, {0, 128, 128});
      cv::pow(cv::min(scene.mul(scene) * pending.front() * 0.0016, 1), 1 / 2.2, picture.c[0]);
      picture.c[0] = 16 + 219 * picture.c[0];
      const HostFrame host(picture.noisy(2, frame + 1));
      const CRequest request = c.measure(c_buffer(host), step);
      double factor = 0;
      check(exposure_error(request.get(), step, &factor));
      check(clcam_request_wait(request.get(), step, -1));
      follow_exposure(&loop, factor);
      pending.push_back(loop.value);
      if (frame >= 9) {
        EXPECT_NEAR(factor, 1, 0.1) << "from " << start << ", frame " << frame;
      }
    }
  }
}

}  // namespace
}  // namespace clcam::test
