// Formats and colour, against the standards' formulas in double precision.
#include <linux/videodev2.h>

#include <opencv2/imgproc.hpp>

#include <numeric>

#include "testing.hpp"

namespace clcam::test {
namespace {

struct Standard {
  double kr, kb;
};

Standard standard_of(const FrameInfo& info) {
  if (info.colorimetry.matrix == Matrix::bt709) return {0.2126, 0.0722};
  return info.colorimetry.matrix == Matrix::bt2020 ? Standard{0.2627, 0.0593}
                                                   : Standard{0.299, 0.114};
}

/// The offset and span of a component's codes.
std::pair<double, double> coding(const FrameInfo& info, int c) {
  const bool chroma = info.format->model == Model::yuv && (c == 1 || c == 2);
  const double unit = 1 << (info.format->depth - 8);
  if (info.colorimetry.range == Range::full || c == 3)
    return {chroma ? 128 * unit : 0, info.format->full_scale()};
  return {(chroma ? 128 : 16) * unit, (chroma ? 224 : 219) * unit};
}

/// Centred samples on another grid: interpolated where there are more, and averaged where fewer.
cv::Mat1d resampled(cv::Mat1d samples, cv::Size size) {
  for (const cv::Size next : {cv::Size(size.width, samples.rows), size}) {
    const bool shrinks = next.area() < samples.size().area();
    cv::resize(samples, samples, next, 0, 0, shrinks ? cv::INTER_AREA : cv::INTER_LINEAR);
  }
  return samples;
}

std::vector<cv::Mat1d> to_rgba(const Picture& in, cv::Size size) {
  const FrameInfo info = in.info.with_defaults();
  std::vector<cv::Mat1d> v(4);
  v[3] = cv::Mat1d(size, 1.0);
  for (int c = 0; c < std::ssize(in.c); ++c)
    v[c] = resampled((in.c[c] - coding(info, c).first) / coding(info, c).second, size);
  if (info.format->model == Model::gray) return {v[0], v[0], v[0], v[3]};
  if (info.format->model == Model::rgb) return v;
  const auto [kr, kb] = standard_of(info);
  const cv::Mat1d r = v[0] + 2 * (1 - kr) * v[2];
  const cv::Mat1d b = v[0] + 2 * (1 - kb) * v[1];
  return {r, (v[0] - kr * r - kb * b) / (1 - kr - kb), b, v[3]};
}

Picture expected(const Picture& in, const FrameInfo& out) {
  const FrameInfo info = out.derived_from(in.info);
  Picture result = Picture::flat(out, {});
  for (int c = 0; c < std::ssize(result.c); ++c) {
    std::vector<cv::Mat1d> v = to_rgba(in, result.c[c].size());
    if (info.format->model != Model::rgb) {
      const auto [kr, kb] = standard_of(info);
      const cv::Mat1d y = kr * v[0] + (1 - kr - kb) * v[1] + kb * v[2];
      v = {y, (v[2] - y) / (2 * (1 - kb)), (v[0] - y) / (2 * (1 - kr)), v[3]};
    }
    const cv::Mat1d codes = v[c] * coding(info, c).second + coding(info, c).first;
    result.c[c] = cv::min(cv::max(codes, 0), out.format->full_scale());
  }
  return result;
}

/// All but Bayer, which comes last.
std::span<const Format> picture_formats() {
  return {formats().begin(), std::ranges::find(formats(), Model::bayer, &Format::model)};
}

/// Each format is read once and written once, with a partner of another kind.
class EveryFormat : public testing::TestWithParam<int> {};

TEST_P(EveryFormat, ConvertsWithinOneCode) {
  const auto all = picture_formats();
  const Format& from = all[GetParam()];
  const Format& partner = all[(GetParam() + 29) % all.size()];
  // No standard says how 4:1:1 is interpolated, so it is compared at its own depth.
  const Format& to = from.chroma_shift_x == 2 ? format_named("RGBA") : partner;
  const Picture in = Picture::smooth({&from, 148, 94});
  const Picture out = run("convertscale", {}, in, {&to, 148, 94});
  const Picture reference = expected(in, out.info);
  for (int c = 0; c < std::ssize(out.c); ++c) {
    EXPECT_LE(max_difference(out.c[c], reference.c[c]),
              code_step(to, c) * (from.chroma_shift_x == 2 ? 2 : 1))
        << from.name << " to " << to.name << ", component " << c;
  }
}

INSTANTIATE_TEST_SUITE_P(Convert, EveryFormat, testing::Range<int>(0, picture_formats().size()));

TEST(Formats, AnswerToV4l2sCodes) {
  const std::vector<std::pair<std::uint32_t, const char*>> cases = {
      {V4L2_PIX_FMT_YUYV, "YUY2"},        {V4L2_PIX_FMT_NV12M, "NV12"},
      {V4L2_PIX_FMT_YVU420M, "YV12"},     {V4L2_PIX_FMT_Y16, "GRAY16_LE"},
      {V4L2_PIX_FMT_SRGGB8, "rggb"},      {V4L2_PIX_FMT_SBGGR8, "bggr"},
      {V4L2_PIX_FMT_SRGGB12, "rggb12le"}, {V4L2_PIX_FMT_SGRBG10, "grbg10le"},
      {V4L2_PIX_FMT_SGRBG14, "grbg14le"}, {V4L2_PIX_FMT_SBGGR16, "bggr16le"},
      {V4L2_PIX_FMT_SGRBG10P, "grbg10p"}, {V4L2_PIX_FMT_SGBRG10P, "gbrg10p"},
      {V4L2_PIX_FMT_SGRBG12P, "grbg12p"}, {V4L2_PIX_FMT_SGBRG12P, "gbrg12p"},
      {V4L2_PIX_FMT_SGRBG14P, "grbg14p"}, {V4L2_PIX_FMT_SGBRG14P, "gbrg14p"}};
  for (const auto& [code, name] : cases)
    EXPECT_EQ(format_named({reinterpret_cast<const char*>(&code), 4}).name, name);
}

TEST(Convert, FollowsEachMatrixAndRange) {
  const auto handler = make("convertscale");
  for (const char* colorimetry :
       {"2:4:0:0", "1:4:0:0", "2:3:0:0", "1:3:0:0", "2:6:0:0", "1:6:0:0"}) {
    const Picture yuv = Picture::random(info_of("Y444", 67, 9, colorimetry));
    const FrameInfo rgb_info = info_of("RGBA", 67, 9);
    EXPECT_LE(max_difference(run(*handler, yuv, rgb_info), expected(yuv, rgb_info)), 0.51)
        << colorimetry;
    const Picture rgb = Picture::random(rgb_info);
    EXPECT_LE(max_difference(run(*handler, rgb, yuv.info), expected(rgb, yuv.info)), 0.51)
        << colorimetry;

    const bool full = colorimetry[0] == '1';
    for (const double grey : {0, 255}) {
      const Picture codes =
          Picture::flat(yuv.info, {full ? grey : 16 + grey * 219 / 255, 128, 128});
      const Picture pixels = Picture::flat(rgb_info, {grey, grey, grey, 255});
      EXPECT_EQ(max_difference(run(*handler, codes, rgb_info), pixels), 0);
      EXPECT_EQ(max_difference(run(*handler, pixels, yuv.info), codes), 0);
    }
  }
}

TEST(Convert, ReordersExactly) {
  for (const auto& [from, to] : {std::pair{"NV12", "I420"}, {"YUY2", "NV16"}, {"RGBA", "ABGR"}}) {
    const Picture in = Picture::random(info_of(from, 99, 7));
    EXPECT_EQ(max_difference(run("convertscale", {}, in, info_of(to, 99, 7)), in), 0) << from;
  }
}

TEST(Convert, RoundsSixteenBitsToEight) {
  Picture in = Picture::flat(info_of("GRAY16_LE", 256, 256), {});
  std::iota(in.c[0].begin(), in.c[0].end(), 0);
  EXPECT_LT(
      max_difference(run("convertscale", {}, in, info_of("GRAY8", 256, 256)).c[0], in.c[0] / 257),
      0.5);
}

TEST(Convert, TakesEightBitsThroughHalfWithoutLoss) {
  const Picture in = Picture::random(info_of("RGBA", 64, 64));
  const Picture halves = run("convertscale", {}, in, info_of("RGBA_F16", 64, 64));
  EXPECT_EQ(max_difference(run("convertscale", {}, halves, in.info), in), 0);
}

TEST(Convert, DithersToTheRightMeanAndLeavesExactCodesAlone) {
  const auto handler = make("convertscale", {{"dither", "true"}});
  for (const double code : {100.0, 100.25}) {
    const cv::Mat1d out = run(*handler, Picture::flat(info_of("GRAY16_LE", 64, 16), code * 257),
                              info_of("GRAY8", 64, 16))
                              .c[0];
    EXPECT_NEAR(cv::mean(out)[0], code, 0.02);
    EXPECT_EQ(cv::countNonZero(out != 100) == 0, code == 100);
  }
}

TEST(Convert, DithersDownToFiveBits) {
  const Picture in = Picture::flat(info_of("RGB", 64, 16), {100, 100, 100});
  const Picture out = run("convertscale", {{"dither", "true"}}, in, info_of("RGB16", 64, 16));
  for (const auto& component : out.c) EXPECT_NEAR(cv::mean(component)[0], 100, 0.5);
}

TEST(Convert, BringsGreyOfTwelveBitsToFullScale) {
  Picture in = Picture::flat(info_of("GRAY16_LE", 64, 64), {});
  std::iota(in.c[0].begin(), in.c[0].end(), 0);
  const auto handler = make("convertscale", {{"bit-depth", 12.0}});
  EXPECT_FALSE(handler->is_idle(in.info, in.info));
  EXPECT_LE(max_difference(run(*handler, in, info_of("GRAY8", 64, 64)).c[0], in.c[0] * 255 / 4095),
            0.501);
}

TEST(Convert, OverridesWrongColorimetry) {
  Picture in = Picture::random(info_of("Y444", 67, 9, "bt709"));
  const Picture out =
      run("convertscale", {{"input-colorimetry", "1:4:0:0"}}, in, info_of("RGBA", 67, 9));
  in.info.colorimetry = Colorimetry::parse("1:4:0:0");
  EXPECT_LE(max_difference(out, expected(in, out.info)), 0.51);
}

TEST(Convert, NeverRelabelsHdr) {
  EXPECT_TRUE(refuses(
      [] {
        make("convertscale")
            ->configure(info_of("P010_10LE", 8, 8, "bt2100-pq"), info_of("NV12", 8, 8, "bt709"));
      },
      "add tonemap"));
}

/// Where a rising edge lies, from the area under it.
double edge_position(const cv::Mat1d& line) {
  const double low = line(0);
  const double high = line(static_cast<int>(line.total()) - 1);
  return static_cast<double>(line.total()) - cv::sum((line - low) / (high - low))[0];
}

TEST(Convert, KeepsColourEdgesOnTheirLumaEdges) {
  for (const ChromaSite site : {ChromaSite::center, ChromaSite::left}) {
    for (const int width : {128, 192}) {
      const double offset = site == ChromaSite::center ? 1 : 0.5;
      const auto ramp = [](double x) { return 60 + 140 / (1 + std::exp((61.3 - x) / 2)); };
      Picture in = Picture::flat(info_of("NV12", 128, 8), {0, 128, 128});
      in.info.chroma_site = site;
      in.c[0].forEach([&](double& v, const int* at) { v = ramp(at[1] + 0.5); });
      in.c[1].forEach([&](double& v, const int* at) { v = ramp(2 * at[1] + offset); });
      const Picture full =
          run("convertscale", {{"add-borders", 0.0}}, in, info_of("Y444", width, 8));
      EXPECT_NEAR(edge_position(full.c[1].row(3)), edge_position(full.c[0].row(3)), 0.1);

      const Picture back = run("convertscale", {{"add-borders", 0.0}}, full, in.info);
      EXPECT_NEAR(2 * edge_position(back.c[1].row(2)), 2 * edge_position(in.c[1].row(2)), 0.1);
    }
  }
}

TEST(Convert, KeepsTheFieldsOfInterlacedChromaApart) {
  Picture in = Picture::flat(info_of("NV12", 64, 22), {120, 100, 128});
  in.info.interlaced = true;
  for (int y = 1; y < 11; y += 2) in.c[1].row(y) = 160;
  FrameInfo out = info_of("Y444", 64, 22);
  out.interlaced = true;
  const Picture both = run("convertscale", {}, in, out);
  for (int y = 0; y < 22; ++y) EXPECT_EQ(both.c[1](y, 9), y % 2 == 0 ? 100 : 160) << y;

  out.interlaced = false;
  EXPECT_EQ(max_difference(run("convertscale", {}, in, out), Picture::flat(out, {120, 100, 128})),
            0);
  EXPECT_TRUE(refuses(
      [&] {
        run("convertscale", {{"video-direction", "90r"}}, in);
      },
      "interlaced"));
  EXPECT_TRUE(refuses([&] { run("warp", {}, in); }, "interlaced"));
}

}  // namespace
}  // namespace clcam::test
