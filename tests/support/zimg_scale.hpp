// zimg, as a reference and as a peer.
#pragma once

#include <zimg.h>
#include <opencv2/core.hpp>

#include <memory>

namespace clcam::test {

/// Scales one 8-bit or 16-bit plane. The matrices' rows must be aligned to 64 bytes.
class ZimgScale {
 public:
  ZimgScale(cv::Size from, cv::Size to, int depth, zimg_resample_filter_e filter, double a,
            double b) {
    const auto describe = [depth](cv::Size size) {
      zimg_image_format format;
      zimg_image_format_default(&format, ZIMG_API_VERSION);
      format.width = size.width;
      format.height = size.height;
      format.pixel_type = depth == CV_8U ? ZIMG_PIXEL_BYTE : ZIMG_PIXEL_WORD;
      format.pixel_range = ZIMG_RANGE_FULL;
      return format;
    };
    zimg_graph_builder_params params;
    zimg_graph_builder_params_default(&params, ZIMG_API_VERSION);
    params.resample_filter = filter;
    params.filter_param_a = a;
    params.filter_param_b = b;
    params.cpu_type = ZIMG_CPU_AUTO_64B;
    const auto source = describe(from);
    const auto target = describe(to);
    graph_.reset(zimg_filter_graph_build(&source, &target, &params), zimg_filter_graph_free);
    std::size_t bytes = 0;
    zimg_filter_graph_get_tmp_size(graph_.get(), &bytes);
    scratch_.create(1, static_cast<int>(bytes), CV_8U);
  }

  static cv::Mat aligned(cv::Size size, int depth) {
    return cv::Mat(size.height, (size.width + 63) / 64 * 64, depth, cv::Scalar(0))
        .colRange(0, size.width);
  }

  void operator()(const cv::Mat& from, const cv::Mat& to) const {
    const zimg_image_buffer_const source{
        ZIMG_API_VERSION, {{from.data, static_cast<ptrdiff_t>(from.step[0]), ZIMG_BUFFER_MAX}}};
    const zimg_image_buffer target{
        ZIMG_API_VERSION, {{to.data, static_cast<ptrdiff_t>(to.step[0]), ZIMG_BUFFER_MAX}}};
    zimg_filter_graph_process(graph_.get(), &source, &target, scratch_.data, nullptr, nullptr,
                              nullptr, nullptr);
  }

 private:
  std::shared_ptr<zimg_filter_graph> graph_;
  cv::Mat scratch_;
};

}  // namespace clcam::test
