#include "raw.hpp"

#include <fstream>

namespace clcam::test {

Picture mosaic(const Picture& rgb, const std::string& format) {
  Picture raw = Picture::flat(info_of(format, rgb.info.width, rgb.info.height), {});
  raw.c[0].forEach([&](double& v, const int* at) {
    v = rgb.c[std::string_view("rgb").find(format[at[0] % 2 * 2 + at[1] % 2])](at[0], at[1]);
  });
  return raw;
}

Picture flat_raw(const std::string& format, const cv::Scalar& rgb, int width, int height) {
  return mosaic(Picture::flat(info_of("RGB", width, height), rgb), format);
}

std::optional<Picture> read_raw(const std::string& folder, const std::string& name,
                                const std::string& format, Size size) {
  const auto files = data_files(folder, name);
  if (files.empty()) return std::nullopt;
  cv::Mat1w words(size.height, size.width);
  std::ifstream(files[0], std::ios::binary)
      .read(words.ptr<char>(), static_cast<std::streamsize>(2 * words.total()));
  return Picture{info_of(format, size.width, size.height), {words}};
}

Picture to_rgba(const Settings& settings, const Picture& raw) {
  return run("debayer", settings, raw, info_of("RGBA", raw.info.width, raw.info.height));
}

double inner_psnr(const Picture& picture, const Picture& rgb) {
  const Rect inner{10, 10, rgb.info.width - 20, rgb.info.height - 20};
  Picture colours = picture.cropped(inner);
  colours.c.resize(3);
  return psnr(colours, rgb.cropped(inner));
}

}  // namespace clcam::test
