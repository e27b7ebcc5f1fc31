// The denoiser on real pictures and clips, where they are at hand. docs/quality.md lists them.
#include <filesystem>

#include "denoise_scenes.hpp"

namespace clcam::test {
namespace {

class DenoiseData : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* folder : {"clips", "video", "kodak", "set12", "polyu"})
      if (data_files(folder, "").empty()) GTEST_SKIP();
  }

  static std::vector<Picture> greys(const char* folder) {
    std::vector<Picture> pictures;
    for (const auto& file : data_files(folder, ".png")) pictures.push_back(grey(read_grey(file)));
    return pictures;
  }

  /// By name.
  static std::map<std::string, Clip> clips(const std::vector<const char*>& folders = {"clips",
                                                                                      "video"}) {
    std::map<std::string, Clip> all;
    for (const char* folder : folders) {
      for (const auto& file : data_files(folder, ".y4m"))
        all[std::filesystem::path(file).stem()] = read_y4m(file);
    }
    return all;
  }

  static Clip luma_of(Clip clip) {
    for (Picture& frame : clip) frame = grey(frame.c[0]);
    return clip;
  }
};

TEST_F(DenoiseData, ReachesItsFiguresOnPhotographs) {
  const std::vector<std::tuple<const char*, const char*, double, double>> targets = {
      {"set12", "fast", 31.05, 28.05},
      {"set12", "normal", 31.85, 29.29},
      {"set12", "best", 32.05, 29.55},
      {"kodak", "normal", 30.97, 28.33},
      {"kodak", "best", 31.28, 28.58}};
  for (const auto& [folder, quality, at_15, at_25] : targets) {
    for (const int sigma : {15, 25}) {
      double mean = 0;
      int seed = 0;
      for (const Picture& clean : greys(folder))
        mean += psnr(run("denoise", {{"quality", quality}}, clean.noisy(sigma, ++seed)), clean);
      EXPECT_GE(shown(text(folder, ' ', quality, ' ', sigma), mean / seed),
                sigma == 15 ? at_15 : at_25);
    }
  }
}

TEST_F(DenoiseData, LeavesAnyPartOfACleanPhotographAlone) {
  cv::RNG generator(1);
  double worst = 100;
  for (const auto& file : data_files("kodak", ".png")) {
    const Picture whole = Picture::from_mat(read_bgr(file), "RGBA");
    for (int i = 0; i < 40; ++i) {
      const int side = 64 << i % 4;
      const Picture part =
          whole.cropped({generator.uniform(0, whole.info.width - side + 1),
                         generator.uniform(0, whole.info.height - side + 1), side, side});
      for (const Picture& clean : {part, grey(part.c[1])})
        worst = std::min(worst, psnr(run("denoise", {}, clean).c[0], clean.c[0]));
    }
  }
  EXPECT_GE(shown("worst clean crop", worst), 48.5);
}

TEST_F(DenoiseData, LeavesEveryFrameOfCleanVideoAlone) {
  for (const auto& [name, clean] : clips()) {
    for (const char* quality : {"fast", "normal", "best"}) {
      const Clip out = denoised(clean, {{"quality", quality}});
      double worst = 100;
      for (std::size_t i = 0; i < clean.size(); ++i)
        for (int c = 0; c < 3; ++c) worst = std::min(worst, psnr(out[i].c[c], clean[i].c[c]));
      EXPECT_GE(shown(text(name, ' ', quality, ", clean"), worst), 50.3);
    }
  }
}

TEST_F(DenoiseData, GainsOnFaintNoise) {
  for (const auto& [name, clean] : clips()) {
    const Clip given = noisy(clean, 4);
    EXPECT_GE(shown(name, settled_psnr(denoised(given), clean) - settled_psnr(given, clean)), 1.9);
  }
}

TEST_F(DenoiseData, NeverLosesByTimeOrByAHigherQuality) {
  for (const auto& [name, clip] : clips()) {
    const Clip clean = luma_of(clip);
    for (const int sigma : {8, 20}) {
      double lower = 0;
      for (const char* quality : {"fast", "normal", "best"}) {
        const auto result = [&, quality = quality](double temporal) {
          return settled_psnr(
              denoised(noisy(clean, sigma), {{"quality", quality}, {"temporal", temporal}}), clean);
        };
        const double own = result(1);
        EXPECT_GE(own, result(0) - 0.1) << name << ' ' << sigma << ' ' << quality;
        EXPECT_GE(own, std::exchange(lower, own)) << name << ' ' << sigma << ' ' << quality;
      }
    }
  }
}

TEST_F(DenoiseData, ReachesItsFiguresOnFastMotion) {
  for (const auto& [quality, target] : {std::pair{"normal", 29.45}, {"best", 29.75}}) {
    double mean = 0;
    for (const auto& [name, clip] : clips({"clips"})) {
      const Clip clean = luma_of(clip);
      mean += settled_psnr(denoised(noisy(clean, 20), {{"quality", quality}}), clean) / 4;
    }
    EXPECT_GE(shown(quality, mean), target);
  }
}

TEST_F(DenoiseData, ReachesItsFiguresOnFixedAndHandHeldCameras) {
  const auto all = clips({"video"});
  for (const auto& [name, quality, target] : {std::tuple{"vtest_384x288", "fast", 35.9},
                                              {"vtest_384x288", "normal", 36.25},
                                              {"flower_480x270", "fast", 32.25},
                                              {"flower_480x270", "normal", 35.4},
                                              {"flower_480x270", "best", 35.8}}) {
    const Clip& clean = all.at(name);
    EXPECT_GE(shown(text(name, ' ', quality),
                    settled_psnr(denoised(noisy(clean, 15), {{"quality", quality}}), clean)),
              target);
  }
}

TEST_F(DenoiseData, RemovesRealCameraNoiseFromStillsWhenToldOfIt) {
  const auto real = data_files("polyu", "_real.JPG");
  const auto mean = data_files("polyu", "_mean.JPG");
  double sum = 0;
  for (std::size_t i = 0; i < real.size(); ++i) {
    sum +=
        psnr(run("denoise", {{"noise", "coloured"}}, Picture::from_mat(read_bgr(real[i]), "RGB")),
             Picture::from_mat(read_bgr(mean[i]), "RGB"));
  }
  EXPECT_GE(shown("polyu", sum / static_cast<double>(real.size())), 37.1);
}

/// Adds the luma noise of a real picture, shifted anew for each frame.
Clip with_noise_of(const std::string& real, const std::string& mean, Clip clip) {
  cv::Mat1d noise;
  cv::subtract(read_grey(real), read_grey(mean), noise, cv::noArray(), CV_64F);
  noise = cv::repeat(noise, 2, 2);
  cv::RNG generator(1);
  for (Picture& frame : clip) {
    const cv::Point shift(generator.uniform(0, noise.cols / 2),
                          generator.uniform(0, noise.rows / 2));
    frame = grey(frame.c[0] + noise(cv::Rect(shift, frame.c[0].size())));
  }
  return clip;
}

TEST_F(DenoiseData, GainsOnRealNoiseAndBehindCodecs) {
  if (!has_ffmpeg()) GTEST_SKIP();
  const auto real = data_files("polyu", "_real.JPG");
  const auto mean = data_files("polyu", "_mean.JPG");
  std::size_t pair = 0;
  for (const auto& [name, clean] : clips()) {
    const auto gain = [&clean = clean](const Clip& given) {
      return settled_psnr(denoised(given), clean) - settled_psnr(given, clean);
    };
    EXPECT_GE(shown(name + ", real", gain(with_noise_of(real[pair], mean[pair], clean))), 0.7);
    EXPECT_GE(shown(name + ", H.264", gain(compressed(noisy(clean, 8), "-crf 23"))), 1.9);
    EXPECT_GE(shown(name + ", MJPEG", gain(compressed(noisy(clean, 6), "-c:v mjpeg -q:v 4"))), 2);
    ++pair;
  }
}

}  // namespace
}  // namespace clcam::test
