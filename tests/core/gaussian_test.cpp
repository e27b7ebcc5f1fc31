// Wide Gaussians, against OpenCV's in double precision.
#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {
namespace {

/// Noise over blocks, so that there is something to see at every sigma, also at the edges.
Picture scene(const char* format, int width, int height) {
  Picture picture = Picture::random(info_of(format, width, height));
  const double top = picture.info.format->full_scale();
  for (auto& component : picture.c) {
    component.forEach([top](double& v, const int* at) {
      if ((at[0] / 23 + at[1] / 57) % 3 != 0) v = (at[0] / 46 + at[1] / 57) % 2 == 0 ? top : 0;
    });
  }
  return picture;
}

cv::Mat1d blurred(const cv::Mat1d& samples, double sigma) {
  cv::Mat1d result;
  cv::GaussianBlur(samples, result, {}, sigma, sigma, cv::BORDER_REPLICATE);
  return result;
}

TEST(Gaussian, IsTrueAtEverySigma) {
  for (const char* format : {"NV12", "YUY2", "RGB", "A420_10LE"}) {
    const auto handler = make("convolve");
    for (const Size size : {Size{301, 131}, {5, 3}}) {
      const Picture in = scene(format, size.width, size.height);
      for (const double sigma : {2.34, 3.99, 5.0, 20.0, 100.0}) {
        handler->set("sigma", sigma);
        const Picture out = run(*handler, in);
        for (int c = 0; c < std::ssize(in.c); ++c) {
          EXPECT_LE(max_difference(out.c[c], c < 3 ? blurred(in.c[c], sigma) : in.c[c]), 1)
              << format << ' ' << size.width << ' ' << sigma << ' ' << c;
        }
      }
    }
  }
}

TEST(Gaussian, KeepsFlatSixteenBitsFlat) {
  const Picture in = Picture::flat(info_of("GRAY16_LE", 100, 100), 60001);
  EXPECT_EQ(max_difference(run("convolve", {{"sigma", 13.0}}, in), in), 0);
}

TEST(Gaussian, MakesAWideUnsharpMask) {
  const Picture in = scene("NV12", 150, 90);
  const Picture out = run(
      "convolve",
      {{"preset", "sharpen"}, {"sigma", 12.0}, {"amount", 0.5}, {"bias", -9.0}, {"luma-only", 1.0}},
      in);
  const cv::Mat1d sharpened = 1.5 * in.c[0] - 0.5 * blurred(in.c[0], 12) - 9;
  EXPECT_LE(max_difference(out.c[0], cv::min(cv::max(sharpened, 0), 255)), 1);
  EXPECT_EQ(max_difference(out.c[1], in.c[1]), 0);
}

TEST(Gaussian, ComesBeforeCannyAtItsFullWidth) {
  const Picture in = scene("GRAY8", 301, 131);
  const Settings thresholds{{"low-threshold", 10.0}, {"high-threshold", 20.0}};
  Settings with_blur = thresholds;
  with_blur.emplace_back("sigma", 8.0);
  const Picture edges = run("canny", with_blur, in);
  EXPECT_GT(cv::countNonZero(edges.c[0]), 100);
  EXPECT_EQ(max_difference(edges, run("canny", thresholds, run("convolve", {{"sigma", 8.0}}, in))),
            0);
}

TEST(Gaussian, CompilesAndAllocatesOnlyOnceAsSigmaGrows) {
  const Picture in = scene("NV12", 150, 90);
  const auto handler = make("convolve");
  handler->configure(in.info, in.info);
  handler->set("sigma", 50.0);
  handler->configure(in.info, in.info);
  const long builds = shim::counts().builds;
  const auto allocations = device()->allocations();
  for (int tenths = 5; tenths <= 1000; tenths += 3) {
    handler->set("sigma", tenths / 10.0);
    handler->configure(in.info, in.info);
  }
  EXPECT_EQ(shim::counts().builds, builds);
  EXPECT_EQ(device()->allocations(), allocations);
}

}  // namespace
}  // namespace clcam::test
