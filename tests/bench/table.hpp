// What the files of rows share.
#pragma once

#include <opencv2/core.hpp>

#include "rows.hpp"

namespace clcam::bench {

using test::info_of;
using Mat = cv::Mat;

/// A plane as pixels of its channels. With `all`, the later planes follow as further rows.
inline Mat plane(HostFrame& frame, int p = 0, bool all = false) {
  const FrameInfo& info = frame.external.info;
  const int columns = info.samples(p).width;
  const int channels =
      static_cast<int>(info.row_bytes(p)) * 8 / info.format->sample_bits() / columns;
  const ExternalPlane& memory = frame.external.planes.at(p);
  const int rows = all ? info.height * (info.format->chroma_shift_y + 2) / 2 : info.rows(p);
  return {rows, columns, CV_MAKETYPE(info.format->depth > 8 ? CV_16U : CV_8U, channels),
          &frame.bytes[memory.offset], memory.stride};
}

inline Peer library(std::string name, std::function<Work(HostFrame&, HostFrame&)> prepare) {
  return {std::move(name), Peer::Kind::library, "", std::move(prepare)};
}

inline Peer element(const std::string& line) {
  return {line.substr(0, line.find(' ')), Peer::Kind::element, line};
}
inline Peer ffmpeg(const std::string& name, const std::string& graph) {
  return {name, Peer::Kind::ffmpeg, graph};
}

inline Peer stock(const std::string& method = "bilinear2") {
  return element(text("videoconvertscale n-threads=", cv::getNumberOfCPUs(), " method=", method));
}
class Table {
 public:
  explicit Table(Size size) : size_(size) {}

  [[nodiscard]] FrameInfo full(const char* format, const char* colorimetry = "") const {
    return info_of(format, size_.width, size_.height, colorimetry);
  }
  /// 720p from 1080p and from anything larger.
  [[nodiscard]] FrameInfo reduced(const char* format) const {
    return size_.height >= 1080 ? info_of(format, 1280, 720)
                                : info_of(format, size_.width / 3 * 2, size_.height / 3 * 2);
  }

  void add(const std::string& name, const FrameInfo& in, std::vector<Step> steps,
           std::vector<Peer> peers = {}) {
    rows.push_back({name, in, std::move(steps), std::move(peers)});
  }
  void filter(const std::string& name, const char* format, const test::Settings& settings,
              std::vector<Peer> peers = {}) {
    add(text(name, ' ', format), full(format),
        {{name.substr(0, name.find(' ')), settings, full(format)}}, std::move(peers));
  }
  void convert(const char* from, const char* to, std::vector<Peer> peers = {}) {
    peers.push_back(stock());
    add(text("convert ", from, " to ", to), full(from), {{"convertscale", {}, full(to)}}, peers);
  }
  void scale(const char* from, const char* to, const char* method, std::vector<Peer> peers) {
    add(text("scale ", method, ' ', from, " to ", to), full(from),
        {{"convertscale", {{"method", method}, {"add-borders", 0.0}}, reduced(to)}},
        std::move(peers));
  }

  std::vector<Row> rows;

 private:
  Size size_;
};

void add_many_cameras(Table& t);
void add_motion(Table& t);
void add_textures(Table& t);

}  // namespace clcam::bench
