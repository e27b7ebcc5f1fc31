// Denoising Bayer mosaics.
#include "raw.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

/// A 12-bit sensor's view of an sRGB picture, with shot and read noise.
Picture exposed(const Picture& rgb, double electrons, double read_noise, int seed = 1) {
  Picture raw = mosaic(rgb, "rggb12le");
  cv::RNG generator(seed);
  for (double& v : raw.c[0]) {
    const double light = v < 10.3 ? v / 255 / 12.92 : std::pow((v / 255 + 0.055) / 1.055, 2.4);
    const double noise = generator.gaussian(std::sqrt(light / electrons + read_noise * read_noise));
    v = std::clamp(std::round(256 + 3839 * (light + noise)), 0.0, 4095.0);
  }
  return raw;
}

Picture developed(const Picture& raw) {
  return to_rgba({{"develop", "true"},
                  {"black-level", 256.0},
                  {"white-balance", "off"},
                  {"auto-exposure", "false"},
                  {"color-matrix", "1 0 0 0 1 0 0 0 1"},
                  {"transfer", "srgb"}},
                 raw);
}

TEST(DenoiseRaw, CleansEachPatternAndPackingAndKeepsTheColour) {
  for (const char* format : {"rggb", "grbg10p", "gbrg12le", "bggr16be"}) {
    const double unit = format_named(format).full_scale() / 255;
    const Picture clean = flat_raw(format, cv::Scalar(60, 140, 90) * unit, 202, 121);
    const Picture noisy = clean.noisy(5 * unit);
    const Picture out = run("denoise", {}, noisy);
    EXPECT_EQ(out.info.format, clean.info.format);
    EXPECT_GT(psnr(out, clean), psnr(noisy, clean) + 8) << format;
    EXPECT_NEAR(cv::mean(out.c[0])[0], cv::mean(clean.c[0])[0], 0.2 * unit) << format;
  }
}

TEST(DenoiseRaw, ChangesNoBitWhereItFindsNoNoise) {
  const Picture raw = mosaic(Picture::random(info_of("RGBA64_LE", 75, 41)), "grbg16le");
  EXPECT_EQ(max_difference(run("denoise", {{"sigma", 0.0}, {"chroma-strength", 0.0}}, raw), raw),
            0);
}

TEST(DenoiseRawData, IsBetterBeforeDemosaicingThanAfter) {
  const auto files = data_files("kodak", ".png");
  if (files.empty()) GTEST_SKIP();
  for (const auto& [electrons, read_noise] : {std::pair{1000, 0.003}, {200, 0.008}}) {
    for (const int frames : {1, 6}) {
      cv::Vec4d sums;  // Before, after, after as coloured noise, and not at all.
      for (const auto& file : files) {
        const Picture rgb = Picture::from_mat(read_bgr(file), "RGB");
        const std::array denoisers{make("denoise"), make("denoise"),
                                   make("denoise", {{"noise", "coloured"}})};
        cv::Vec4d last;
        for (int frame = 1; frame <= frames; ++frame) {
          const Picture raw = exposed(rgb, electrons, read_noise, frame);
          const Picture noisy = developed(raw);
          last = {inner_psnr(developed(run(*denoisers[0], raw)), rgb),
                  inner_psnr(run(*denoisers[1], noisy), rgb),
                  inner_psnr(run(*denoisers[2], noisy), rgb), inner_psnr(noisy, rgb)};
        }
        sums += last / static_cast<double>(files.size());
      }
      std::cout << "  " << electrons << " electrons, " << frames << " frames: " << sums << '\n';
      // In video, both ways average the same frames, and come out about even.
      EXPECT_GT(sums[0], frames == 1 ? std::max(sums[1] + 1, sums[2] + 0.15) : sums[1] - 0.15);
    }
  }
}

}  // namespace
}  // namespace clcam::test
