// Bayer mosaics for tests.
#pragma once

#include "running.hpp"

namespace clcam::test {

/// Takes from each pixel the colour that the format has there. The values stay as they are.
Picture mosaic(const Picture& rgb, const std::string& format);
Picture flat_raw(const std::string& format, const cv::Scalar& rgb, int width = 75, int height = 13);
/// A frame of the test data, if that is there.
std::optional<Picture> read_raw(const std::string& folder, const std::string& name,
                                const std::string& format, Size size);

/// Through the debayer.
Picture to_rgba(const Settings& settings, const Picture& raw);
/// Of red, green and blue, without a border of ten pixels.
double inner_psnr(const Picture& picture, const Picture& rgb);

}  // namespace clcam::test
