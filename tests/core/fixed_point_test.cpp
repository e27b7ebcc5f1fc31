// The ways that 8-bit video takes in fixed point, against the same work in floats. The other
// suites hold the floats to independent references.
#include "testing.hpp"

namespace clcam::test {
namespace {

class FixedPoint : public testing::Test {
 protected:
  void SetUp() override {
    if (!device()->info().serial || device()->info().family == "cpu")
      GTEST_SKIP() << "this device has no fixed point";
  }

  static const std::shared_ptr<Device>& in_floats() {
    static const auto opened = [] {
      const Variable choice("CLCAM_TUNING", "cpu");
      return Device::open();
    }();
    return opened;
  }

  /// Only results that lie close to half a code may round the other way.
  static void expect_alike(const char* type, const Settings& settings, const Picture& in,
                           const FrameInfo& out) {
    const Picture own = run(*make(type, settings), in, out, {.padding = 7, .offset = 3});
    const Picture reference = run(*make(type, settings, in_floats()), in, out);
    SCOPED_TRACE(
        text(in.info.format->name, ' ', in.info.width, " to ", out.format->name, ' ', out.width));
    EXPECT_LE(max_difference(own, reference), 1);
    for (std::size_t c = 0; c < own.c.size(); ++c)
      EXPECT_LT(std::abs(cv::mean(own.c[c] - reference.c[c])[0]), 0.04);
  }

  static Picture opaque(const char* format, int width, int height) {
    Picture picture = Picture::random(info_of(format, width, height));
    if (picture.info.format->alpha == Alpha::straight) picture.c[3] = 255;
    return picture;
  }
};

TEST_F(FixedPoint, ConvertsBetweenYuvAndRgb) {
  for (const auto& [from, to] : {std::pair{"NV12", "RGBA"},
                                 {"YV12", "BGR"},
                                 {"UYVY", "xRGB"},
                                 {"BGRx", "NV21"},
                                 {"RGB", "Y42B"}}) {
    for (const int width : {64, 202}) {
      for (const char* colorimetry : {"bt709", "1:4:7:1"}) {
        Picture in = opaque(from, width, 75);
        FrameInfo out = info_of(to, width, 75);
        FrameInfo& yuv = in.info.format->model == Model::yuv ? in.info : out;
        yuv.colorimetry = Colorimetry::parse(colorimetry);
        yuv.chroma_site = std::string_view(to) == "BGR" ? ChromaSite::center : ChromaSite::left;
        expect_alike("convertscale", {}, in, out);
      }
    }
  }
}

TEST_F(FixedPoint, KeepsEveryGreyGrey) {
  Picture in = Picture::flat(info_of("NV12", 256, 4), {0, 128, 128});
  in.c[0].forEach([](double& v, const int* at) { v = at[1]; });
  const Picture out = run("convertscale", {}, in, info_of("RGBA", 256, 4));
  EXPECT_EQ(max_difference(out.c[0], out.c[1]), 0);
  EXPECT_EQ(max_difference(out.c[0], out.c[2]), 0);
  EXPECT_EQ(max_difference(run("convertscale", {}, out, in.info).c[1], in.c[1]), 0);
}

TEST_F(FixedPoint, ScalesAtAnyRatio) {
  for (const auto& [format, method] : {std::pair{"NV12", "lanczos"},
                                       {"I420", "bilinear"},
                                       {"NV24", "bilinear"},
                                       {"NV61", "bilinear"},
                                       {"RGB", "bilinear2"},
                                       {"RGBA", "catrom"}}) {
    for (const Size size : {Size{131, 41}, {267, 67}, {400, 99}, {611, 163}}) {
      const Settings settings{{"method", method},
                              {"add-borders", 0.0},
                              {"crop-left", 6.0},
                              {"video-direction", size.width == 267 ? "180" : "identity"}};
      expect_alike("convertscale", settings, opaque(format, 403, 99),
                   info_of(format, size.width, size.height));
    }
  }
}

TEST_F(FixedPoint, LeavesWhatIsNotOpaqueToTheFloats) {
  Picture in = opaque("RGBA", 300, 90);
  in.c[3](cv::Rect(297, 40, 3, 9)) = 0;
  for (const char* method : {"catrom", "nearest-neighbour"})
    expect_alike("convertscale", {{"method", method}}, in, info_of("RGBA", 200, 60));
}

TEST_F(FixedPoint, Blurs) {
  for (const char* format : {"NV12", "YUY2", "RGBA"}) {
    for (const int width : {130, 4300}) {
      const Picture in = Picture::random(info_of(format, width, 22));
      for (const double sigma : {0.3, 1.0, 2.3})
        expect_alike("convolve", {{"sigma", sigma}}, in, in.info);
    }
  }
}

}  // namespace
}  // namespace clcam::test
