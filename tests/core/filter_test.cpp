// Convolution, median, Sobel and Canny, against OpenCV with replicated borders.
#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {
namespace {

cv::Mat1d filtered(const cv::Mat1d& in, const cv::Mat& kernel, double neutral = 0,
                   double top = 255) {
  cv::Mat1d out;
  cv::filter2D(in - neutral, out, -1, kernel, {-1, -1}, neutral, cv::BORDER_REPLICATE);
  return cv::Mat(cv::min(cv::max(out, 0), top));
}

TEST(Median, IsExact) {
  for (const auto& [format, size] :
       {std::pair{"NV12", 3}, {"YUY2", 5}, {"RGB", 3}, {"P010_10LE", 5}, {"RGBA_F32", 3}}) {
    const auto handler = make("median", {{"window", size == 3 ? "3x3" : "5x5"}});
    for (const Size frame : {Size{203, 21}, {128, 8}, {3, 2}}) {
      Picture in = Picture::random(info_of(format, frame.width, frame.height));
      if (in.info.format->is_float()) in.c[0] = cv::Mat1f(in.c[0] - 0.5);
      const Picture out = run(*handler, in);
      for (int c = 0; c < std::ssize(in.c); ++c) {
        cv::Mat reference = cv::Mat1f(in.c[c]);
        if (c < 3) cv::medianBlur(reference.clone(), reference, size);
        EXPECT_EQ(max_difference(out.c[c], reference), 0)
            << format << ' ' << frame.width << ' ' << c;
      }
    }
  }
}

TEST(Median, TakesTheCrossOnLumaOnly) {
  for (const char* format : {"UYVY", "I420"}) {
    const Picture in = Picture::random(info_of(format, 131, 11));
    Picture reference = in.cropped({0, 0, 131, 11});
    cv::Mat1d wide;
    cv::copyMakeBorder(in.c[0], wide, 1, 1, 1, 1, cv::BORDER_REPLICATE);
    reference.c[0].forEach([&](double& v, const int* at) {
      const int y = at[0] + 1;
      const int x = at[1] + 1;
      std::array five{wide(y, x), wide(y - 1, x), wide(y + 1, x), wide(y, x - 1), wide(y, x + 1)};
      std::ranges::sort(five);
      v = five[2];
    });
    EXPECT_EQ(
        max_difference(run("median", {{"window", "cross"}, {"luma-only", 1.0}}, in), reference), 0)
        << format;
  }
}

TEST(Convolve, AppliesAnyKernelAsWritten) {
  cv::RNG generator(5);
  for (const auto& [format, size] : {std::pair{"NV12", cv::Size(5, 5)},
                                     {"YUY2", {3, 7}},
                                     {"RGBA", {4, 2}},
                                     {"GRAY16_LE", {15, 15}}}) {
    const Picture in = Picture::random(info_of(format, 101, 23));
    const auto handler = make("convolve", {{"divisor", 0.6 * size.area()}});
    long builds = 0;
    for (const bool separable : {false, true}) {
      cv::Mat1d kernel(size);
      generator.fill(kernel, cv::RNG::UNIFORM, -0.3, 1.3);
      if (separable) kernel = kernel.col(0) * kernel.row(0);
      handler->set("kernel", text(kernel));
      const Picture out = run(*handler, in);
      for (int c = 0; c < std::ssize(in.c); ++c) {
        const double neutral = in.info.format->model == Model::yuv && c > 0 ? 128 : 0;
        const cv::Mat1d reference = c == 3 ? in.c[c]
                                           : filtered(in.c[c], kernel / (0.6 * size.area()),
                                                      neutral, in.info.format->full_scale());
        EXPECT_LE(max_difference(out.c[c], reference), 0.6)
            << format << ' ' << separable << ' ' << c;
      }
      if (separable) {
        EXPECT_EQ(shim::counts().builds, builds);
      }
      builds = shim::counts().builds;
    }
  }
}

TEST(Convolve, HasPresets) {
  const Picture in = Picture::random(info_of("GRAY8", 101, 23));
  const auto gaussian = [](int side, double sigma) {
    return cv::Mat1d(cv::getGaussianKernel(side, sigma) * cv::getGaussianKernel(side, sigma).t());
  };
  cv::Mat1d unsharp = -1.5 * gaussian(7, 1);
  unsharp(3, 3) += 2.5;
  const std::vector<std::pair<Settings, cv::Mat1d>> cases = {
      {{}, gaussian(7, 1)},
      {{{"sigma", 2.0}}, gaussian(13, 2)},
      {{{"preset", "box"}, {"radius", 2.0}}, cv::Mat1d(5, 5, 1 / 25.0)},
      {{{"preset", "sharpen"}, {"amount", 1.5}}, unsharp}};
  for (const auto& [settings, kernel] : cases)
    EXPECT_LE(max_difference(run("convolve", settings, in).c[0], filtered(in.c[0], kernel)), 0.51);
}

TEST(Convolve, DividesByTheSumAndAddsTheBiasToLuma) {
  const Picture in = Picture::flat(info_of("NV12", 40, 8), {100, 90, 200});
  const char* kernel = "0 0 0 0 0\r\n0,1,2,1,0;\n0\t2\t4\t2\t0\n\n0 1 2 1 0; 0 0 0 0 0;";
  EXPECT_EQ(max_difference(run("convolve", {{"kernel", kernel}, {"bias", 5.0}}, in),
                           Picture::flat(in.info, {105, 90, 200})),
            0);
  const char* edges = "0 0 0 0 0; 0 0 0 0 0; 0 .1 .2 -.3 0; 0 0 0 0 0; 0 0 0 0 0";
  EXPECT_EQ(max_difference(run("convolve", {{"kernel", edges}, {"bias", 60.0}}, in),
                           Picture::flat(in.info, {60, 128, 128})),
            0);
}

TEST(Convolve, ReadsKernelsAsPythonPrintsThem) {
  const Picture in = Picture::random(info_of("GRAY8", 40, 12));
  const cv::Mat1d reference =
      filtered(in.c[0], cv::Mat1d({3, 3}, {1, 2, 0, 3, 4, 1, 2, 2, 1}) / 16);
  const auto handler = make("convolve");
  for (const char* kernel :
       {"[[1. 2.\n  0.]\n [3. 4.\n  1.]\n [2. 2.\n  1.]]", "((1,2,0),(3,4,1),(2,2,1))",
        "array([[1., 2., 0.],\r\n   [3., 4., 1.],\r\n   [2., 2., 1.]], dtype=float32)",
        "np.array([[1,2,0], [3,4,1], [2,2,1]])", "[1 2 0\n3 4 1\n2 2 1]"}) {
    handler->set("kernel", kernel);
    EXPECT_LE(max_difference(run(*handler, in).c[0], reference), 0.51) << kernel;
  }
  EXPECT_TRUE(handler->take_warnings().empty());
  handler->set("kernel", "1 2 0 3 4 1 2 2 1");
  run(*handler, in);
  EXPECT_NE(handler->take_warnings().at(0).find("9x1; for 3x3"), std::string::npos);

  // This one sums to -3e-8.
  handler->set("kernel", "[-0.33333334 0.66666665 -0.33333334]");
  EXPECT_LE(
      max_difference(run(*handler, in).c[0], filtered(in.c[0], cv::Mat1d({1, 3}, {-1, 2, -1}) / 3)),
      0.51);
}

TEST(Convolve, RefusesBadKernelsByRow) {
  EXPECT_TRUE(refuses([] { make("convolve", {{"kernel", "1 2 1; 2 4; 1 2 1"}}); }, "row 2 has 2"));
  EXPECT_TRUE(refuses([] { make("convolve", {{"kernel", "1 2; 1 nan"}}); }, "row 2: \"nan\""));
  EXPECT_TRUE(refuses([] { make("convolve", {{"kernel", "0,25 0,5 0,25"}}); }, "ambiguous"));
  EXPECT_TRUE(refuses(
      [] {
        make("convolve", {{"kernel", text(cv::Mat1d(1, 16, 1.0))}});
      },
      "15x15"));
}

TEST(Sobel, MatchesOpenCv) {
  const Picture in = Picture::random(info_of("GRAY8", 101, 23));
  cv::Mat x;
  cv::Mat y;
  cv::Mat both;
  cv::Sobel(in.c[0], x, -1, 1, 0, 3, 0.3, 0, cv::BORDER_REPLICATE);
  cv::Sobel(in.c[0], y, -1, 0, 1, 3, 0.3, 0, cv::BORDER_REPLICATE);
  cv::magnitude(x, y, both);
  for (const auto& [output, reference] : {std::pair{"magnitude", both}, {"x", x}, {"y", y}}) {
    EXPECT_LE(max_difference(run("sobel", {{"output", output}, {"scale", 0.3}}, in).c[0],
                             cv::min(cv::abs(reference), 255)),
              0.51)
        << output;
  }
}

TEST(Edges, AreGreyFromTheFormatsBlackToItsWhite) {
  for (const char* handler : {"sobel", "canny"}) {
    for (const auto& [format, black, white] :
         {std::tuple{"P010_10LE", cv::Scalar(64, 512, 512), cv::Scalar(940, 512, 512)},
          {"BGRA", {0, 0, 0, 77}, {255, 255, 255, 77}}}) {
      Picture in = Picture::flat(info_of(format, 70, 10), {10, 30, 20, 77});
      in.c[0].colRange(36, 70) = in.info.format->full_scale();
      const Picture out = run(handler, {}, in);
      for (int c = 0; c < std::ssize(in.c); ++c) {
        EXPECT_EQ(out.c[c](2, 3), black[c]) << handler << format;
        EXPECT_EQ(out.c[c](2, 35 * out.c[c].cols / 70), white[c]) << handler << format;
      }
    }
  }
}

/// The share of the edge pixels of either that both have.
double agreement(const cv::Mat1b& grey, double low, double high, double sigma = 0) {
  cv::Mat reference = grey.clone();
  if (sigma > 0)
    cv::GaussianBlur(cv::Mat1f(grey), reference, {7, 7}, sigma, 0, cv::BORDER_REPLICATE);
  cv::Canny(cv::Mat1b(reference), reference, low, high, 3, true);
  const cv::Mat1b ours =
      run("canny", {{"low-threshold", low}, {"high-threshold", high}, {"sigma", sigma}},
          Picture::from_mat(grey, "GRAY8"))
          .c[0];
  return 1.0 * cv::countNonZero(ours & reference) / cv::countNonZero(ours | reference);
}

TEST(Canny, MatchesOpenCv) {
  for (int seed = 1; seed <= 4; ++seed) {
    const cv::Mat1b noise = Picture::random(info_of("GRAY8", 60 + 37 * seed, 61), seed).c[0];
    EXPECT_GE(agreement(noise, 150, 750), 0.999);
    EXPECT_GE(agreement(noise, 40, 200, 1), 0.99);
  }
  for (const auto& file : data_files("kodak", ".png"))
    EXPECT_GE(agreement(read_grey(file), 50, 150), 0.999) << file;
}

TEST(Canny, FollowsAWeakSpiralFromOneStrongPixel) {
  cv::Mat1b spiral(700, 700, 100);
  std::vector<cv::Point> path;
  for (int step = 0; step < 17000; ++step) {
    const double turn = step / 100.0;
    path.emplace_back(350 + 2 * turn * std::cos(turn), 350 + 2 * turn * std::sin(turn));
  }
  cv::polylines(spiral, path, false, 125, 5, cv::LINE_AA);
  const Settings thresholds{{"low-threshold", 30.0}, {"high-threshold", 200.0}};
  EXPECT_EQ(cv::countNonZero(run("canny", thresholds, Picture::from_mat(spiral, "GRAY8")).c[0]), 0);
  *std::find(spiral[350], spiral[351], 125) = 200;
  EXPECT_GT(cv::countNonZero(run("canny", thresholds, Picture::from_mat(spiral, "GRAY8")).c[0]),
            20000);
  EXPECT_GE(agreement(spiral, 30, 200), 0.999);
}

}  // namespace
}  // namespace clcam::test
