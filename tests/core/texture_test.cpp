#include <filesystem>
#include <fstream>

#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {
namespace {

/// The levels that another program's decoder finds, with `white` as their largest code.
std::vector<Picture> decoded(const char* decoder, const Picture& file, Size size,
                             double white = 255) {
  const HostFrame bytes(file);
  const std::string source = temporary_file({bytes.bytes.begin(), bytes.bytes.end()});
  const std::string target = temporary_file("");
  const std::string command =
      text("/usr/bin/python3 " CLCAM_SOURCE "/tests/support/decode_texture.py ", decoder, ' ',
           source, ' ', target);
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (std::system(command.c_str()) != 0) throw std::runtime_error(command + " failed");
  std::ifstream floats(target, std::ios::binary);
  std::vector<Picture> levels;
  for (cv::Mat4f level(size.height, size.width);
       floats.read(level.ptr<char>(), level.rows * level.step[0]);
       level = cv::Mat4f(std::max(level.rows / 2, 1), std::max(level.cols / 2, 1))) {
    Picture& picture =
        levels.emplace_back(Picture::flat(info_of("RGBA_F32", level.cols, level.rows), {}));
    cv::split(cv::Mat4d(level * white), picture.c);
  }
  return levels;
}

Picture round_trip(const char* format, const Picture& in, double white = 255) {
  return decoded("mesa", run("texture", {{"format", format}, {"container", "ktx"}}, in),
                 in.info.size(), white)
      .at(0);
}

struct Case {
  const char* format;
  int channels;
  double least_psnr;
  std::vector<const char*> dds_decoders;
};

class EveryTexture : public testing::TestWithParam<Case> {};

TEST_P(EveryTexture, IsReadByOtherDecodersAtAnOddSizeWithItsMipmaps) {
  if (!has_ffmpeg()) GTEST_SKIP();
  const auto& [format, channels, least_psnr, dds_decoders] = GetParam();
  const Picture in = Picture::smooth(info_of("RGBA", 149, 75)).noisy(1);
  const auto check = [&, channels = channels, least_psnr = least_psnr](const char* decoder,
                                                                       const Picture& file) {
    const std::vector<Picture> levels = decoded(decoder, file, in.info.size());
    ASSERT_EQ(levels.size(), decoder == std::string("mesa") ? 8U : 1U);
    for (int c = 0; c < channels; ++c) {
      EXPECT_GT(psnr(levels[0].c[c], in.c[c]), least_psnr) << decoder << ' ' << c;
      for (const Picture& level : levels)
        EXPECT_NEAR(cv::mean(level.c[c])[0], cv::mean(in.c[c])[0], 14) << level.info.width;
    }
  };
  check("mesa",
        run("texture", {{"format", format}, {"container", "ktx"}, {"mipmaps", "true"}}, in));
  for (const char* decoder : dds_decoders)
    check(decoder,
          run("texture", {{"format", format}, {"container", "dds"}, {"mipmaps", "true"}}, in));
}

INSTANTIATE_TEST_SUITE_P(Core, EveryTexture,
                         testing::Values(Case{"bc1", 3, 39, {"mesa", "pillow", "ffmpeg"}},
                                         Case{"bc3", 4, 39, {"pillow", "ffmpeg"}},
                                         Case{"bc4", 1, 50, {"pillow", "ffmpeg"}},
                                         Case{"bc5", 2, 50, {"mesa", "pillow", "ffmpeg"}},
                                         Case{"bc6h", 3, 42, {"mesa", "pillow"}},
                                         Case{"bc7", 4, 42, {"mesa", "pillow"}},
                                         Case{"etc2", 3, 38, {}}),
                         [](const auto& info) { return info.param.format; });

TEST(Texture, FiltersMipmapsInLinearLight) {
  Picture in = Picture::flat(info_of("GRAY8", 8, 8), 0);
  for (int x = 0; x < 8; x += 2) in.c[0].col(x) = 255;
  const Picture file =
      run("texture", {{"format", "bc4"}, {"container", "ktx"}, {"mipmaps", "true"}}, in);
  // That is sRGB's code for half of white.
  EXPECT_NEAR(decoded("mesa", file, in.info.size()).at(1).c[0](1, 1), 188, 1);
}

TEST(Texture, KeepsOpaqueAndTransparentAsTheyAre) {
  Picture in = Picture::random(info_of("RGBA", 32, 16));
  in.c[3] = 255;
  in.c[3].colRange(16, 32) = 0;
  for (const char* format : {"bc3", "bc7"})
    EXPECT_LT(max_difference(round_trip(format, in).c[3], in.c[3]), 0.01) << format;
}

TEST(Texture, RawBlocksAreThoseOfTheFile) {
  const Picture in = Picture::random(info_of("NV12", 37, 21));
  const cv::Mat1d blocks = run("texture", {}, in).c[0];
  EXPECT_EQ(
      max_difference(
          blocks, run("texture", {{"container", "dds"}}, in).c[0].colRange(128, 128 + 10 * 6 * 8)),
      0);
}

TEST(Texture, RefusesWhatItCannotHold) {
  const Picture in = Picture::smooth(info_of("P010_10LE", 16, 16, "bt2100-pq"));
  EXPECT_TRUE(refuses([&] { run("texture", {{"format", "bc7"}}, in); }, "cltonemap"));
  EXPECT_TRUE(refuses(
      [&] {
        run("texture", {{"format", "etc2"}, {"container", "dds"}}, in);
      },
      "dds cannot hold etc2"));
}

TEST(TextureData, KeepsThePhotographs) {
  const auto files = data_files("kodak", ".png");
  if (files.empty()) GTEST_SKIP();
  for (const auto& [format, least] : {std::pair{"bc1", 35.07}, {"bc7", 42.0}, {"etc2", 35.0}}) {
    double mean = 0;
    for (const std::string& file : files) {
      const Picture in = Picture::from_mat(read_bgr(file), "RGB");
      mean += psnr(in, round_trip(format, in)) / static_cast<double>(files.size());
    }
    std::cout << format << ": " << mean << " dB\n";
    EXPECT_GE(mean, least) << format;
  }
}

TEST(TextureData, KeepsHdrThroughAToneMap) {
  const auto files = data_files("hdr", ".exr");
  if (files.empty() || !has_ffmpeg()) GTEST_SKIP();
  const std::string raw = temporary_file("");
  run_ffmpeg("-y -i " + files[0] + " -pix_fmt gbrapf32le -f rawvideo " + raw);
  Picture in = Picture::flat(info_of("RGBA_F32", 644, 874), {0, 0, 0, 1});
  ASSERT_EQ(std::filesystem::file_size(raw), in.c[0].total() * 16);
  std::ifstream floats(raw, std::ios::binary);
  for (const int c : {1, 2, 0}) {
    cv::Mat1f plane(in.c[c].size());
    floats.read(plane.ptr<char>(), plane.rows * plane.step[0]);
    plane.convertTo(in.c[c], CV_64F);
  }
  const auto shown = [&in](const Picture& picture) {
    return run("tonemap", {{"curve", "knee"}}, picture,
               info_of("RGB", in.info.width, in.info.height, "sRGB"));
  };
  const double quality = psnr(shown(in), shown(round_trip("bc6h", in, 1)));
  std::cout << "bc6h: " << quality << " dB\n";
  EXPECT_GE(quality, 40);
}

}  // namespace
}  // namespace clcam::test
