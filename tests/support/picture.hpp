// Pictures on the host, as one matrix of code values for each component.
#pragma once

#include <opencv2/core.hpp>

#include <string>
#include <vector>

#include "clcam/importer.hpp"

namespace clcam::test {

FrameInfo info_of(std::string_view format, int width, int height,
                  std::string_view colorimetry = "");

/// From one value that a component can hold to the next. That is 1 unless it is stored in fewer
/// bits than the format's depth, or as floating point.
double code_step(const Format& format, int c);

struct Picture {
  FrameInfo info;
  std::vector<cv::Mat1d> c;  ///< The colour components, and alpha if there is any.

  static Picture flat(const FrameInfo& info, const cv::Scalar& codes);
  /// Every code is equally likely.
  static Picture random(const FrameInfo& info, int seed = 1);
  /// Slow waves of moderate saturation, the same at every size.
  static Picture smooth(const FrameInfo& info);
  /// Grey, or RGB from OpenCV's BGR.
  static Picture from_mat(const cv::Mat& mat, std::string_view format);

  /// With rounded and clipped Gaussian noise.
  [[nodiscard]] Picture noisy(double sigma, int seed = 1) const;
  [[nodiscard]] Picture cropped(const Rect& area) const;
};

double max_difference(const Picture& a, const Picture& b);
double max_difference(const cv::Mat& a, const cv::Mat& b);
/// Over all components, for a peak of 255.
double psnr(const Picture& a, const Picture& b);
double psnr(const cv::Mat& a, const cv::Mat& b);

struct Layout {
  std::size_t padding = 0;  ///< Bytes after each row of a picture.
  std::size_t offset = 0;   ///< Bytes before each plane.
};

/// A frame in host memory. All bytes that are not pixels hold a guard value.
class HostFrame {
 public:
  explicit HostFrame(const FrameInfo& info, Layout layout = {});
  explicit HostFrame(const Picture& picture, Layout layout = {});
  HostFrame(const HostFrame&) = delete;

  [[nodiscard]] Picture picture() const;
  [[nodiscard]] bool guards_intact() const;

  std::vector<std::uint8_t> bytes;
  ExternalFrame external;
};

/// Between a picture and planes of any layout.
void pack(const Picture& picture, const ExternalFrame& host);
Picture unpack(const ExternalFrame& host);

}  // namespace clcam::test
