// What the denoiser's tests share.
#pragma once

#include <fstream>
#include <opencv2/imgproc.hpp>

#include "testing.hpp"

namespace clcam::test {

using Clip = std::vector<Picture>;

/// Discs of many sizes and colours on a smooth ground.
inline Picture scene(const char* format, int width = 320, int height = 192, int seed = 1) {
  Picture picture = Picture::smooth(info_of(format, width, height));
  cv::RNG generator(seed);
  for (int i = 0; i < 25; ++i) {
    const cv::Point centre(generator.uniform(0, width), generator.uniform(0, height));
    const int radius = generator.uniform(6, 30);
    for (int c = 0; c < picture.info.format->colours(); ++c) {
      const int shrink = width / picture.c[c].cols;
      cv::circle(picture.c[c], centre / shrink, radius / shrink,
                 std::round(generator.uniform(0.2, 0.8) * picture.info.format->full_scale()),
                 cv::FILLED);
    }
  }
  return picture;
}

/// Grey detail of every size, which no filter in space can tell from noise without losing some.
inline cv::Mat1d texture(int width, int height, int seed = 1) {
  cv::RNG generator(seed);
  cv::Mat1d sum(height, width, 128.0);
  for (const double size : {1, 2, 4, 8, 16}) {
    cv::Mat1d octave(height, width);
    generator.fill(octave, cv::RNG::NORMAL, 0, 36 * size);
    cv::GaussianBlur(octave, octave, {}, size);
    sum += octave;
  }
  return sum;
}

inline Picture grey(const cv::Mat& codes) {
  cv::Mat bytes;
  codes.convertTo(bytes, CV_8U);
  return Picture::from_mat(bytes, "GRAY8");
}

/// Each frame gets noise of its own.
inline Clip noisy(Clip clip, double sigma) {
  int seed = 0;
  for (Picture& frame : clip) frame = frame.noisy(sigma, ++seed);
  return clip;
}

inline Clip denoised(Clip clip, const Settings& settings = {}) {
  const auto handler = make("denoise", settings);
  for (Picture& frame : clip) frame = run(*handler, frame);
  return clip;
}

/// Of one component, from the sixth frame on.
inline double settled_psnr(const Clip& a, const Clip& b, int c = 0, cv::Rect area = {}) {
  if (area.empty()) area = {{}, a[0].c[c].size()};
  double sum = 0;
  for (std::size_t i = 5; i < a.size(); ++i) sum += psnr(a[i].c[c](area), b[i].c[c](area));
  return sum / static_cast<double>(a.size() - 5);
}

/// An I420 clip as FFmpeg encodes it with these options, in a file.
inline std::string encoded(const Clip& clip, const std::string& options) {
  std::string bytes;
  for (const Picture& frame : clip) {
    const HostFrame host(frame);
    bytes.append(host.bytes.begin(), host.bytes.end());
  }
  std::string file = temporary_file("", ".mkv");
  run_ffmpeg(text("-f rawvideo -pix_fmt yuvj420p -s ", clip[0].info.width, 'x', clip[0].info.height,
                  " -i ", temporary_file(bytes), " -threads 1 ", options, ' ', file));
  return file;
}

inline Clip compressed(const Clip& clip, const std::string& options) {
  const std::string file = temporary_file("", ".y4m");
  run_ffmpeg(text("-i ", encoded(clip, options), ' ', file));
  return read_y4m(file);
}

inline double measured(const Handler& handler) {
  return std::get<double>(handler.get("measured-sigma"));
}

/// Prints a figure, so that a run of the tests also reports the quality.
inline double shown(const std::string& name, double figure) {
  std::cout << "  " << name << ": " << figure << '\n';
  return figure;
}

}  // namespace clcam::test
