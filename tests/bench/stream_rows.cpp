// The rows for many cameras, for motion, and for textures.
#include <opencv2/imgproc.hpp>

#define STB_DXT_IMPLEMENTATION
#include <stb_dxt.h>

#include "table.hpp"

namespace clcam::bench {
namespace {

/// The pad properties that put sixteen inputs into a grid.
std::string grid_places(const FrameInfo& out) {
  std::string line;
  for (int i = 0; i < 16; ++i) {
    for (const auto& [name, value] : {std::pair{"xpos", i % 4 * out.width / 4},
                                      {"ypos", i / 4 * out.height / 4},
                                      {"width", out.width / 4},
                                      {"height", out.height / 4}})
      line += text(" sink_", i, "::", name, '=', value);
  }
  return line;
}

/// Four fisheyes on the sides of a car, each looking 45 degrees down, as seen from above. The peer
/// does not anti-alias.
test::Settings car_cameras(const FrameInfo& in, const FrameInfo& out) {
  const double focal = in.width / 3.2;
  const cv::Matx33d camera(focal, 0, in.width / 2.0, 0, focal, in.height / 2.0, 0, 0, 1);
  test::Settings settings{{"projection", "plane"}, {"anti-alias", "false"}};
  for (int i = 0; i < 4; ++i) {
    const cv::Vec2d ahead = std::array<cv::Vec2d, 4>{{{0, -1}, {1, 0}, {0, 1}, {-1, 0}}}.at(i);
    const cv::Vec2d place(out.width * (0.5 + 0.08 * ahead[0]),
                          out.height * (0.5 + 0.16 * ahead[1]));
    const double height = out.width / 12.0;
    const cv::Matx33d to_plane(-height * ahead[1], place[0], height * ahead[0], height * ahead[0],
                               place[1], height * ahead[1], 0, 1, 0);
    const cv::Matx33d looking_down(1, 0, 0, 0, M_SQRT1_2, M_SQRT1_2, 0, -M_SQRT1_2, M_SQRT1_2);
    settings.insert(settings.end(),
                    {{text("lens[", i, ']'), "fisheye"},
                     {text("intrinsics[", i, ']'),
                      text(focal, ' ', focal, ' ', in.width / 2.0, ' ', in.height / 2.0)}});
    std::string matrix;
    for (const double number : (to_plane * looking_down * camera.inv()).val)
      matrix += text(number, ' ');
    settings.emplace_back(text("matrix[", i, ']'), matrix);
  }
  return settings;
}

/// With maps and weights made beforehand, it remaps the third of the picture that each camera
/// covers, and blends the corners.
Peer remap_and_blend() {
  return library("OpenCV", [](HostFrame& in, HostFrame& out) {
    const cv::Size whole = plane(out).size();
    const cv::Size corner(whole.width * 5 / 12, whole.height * 11 / 32);
    std::vector<std::array<Mat, 3>> cameras;
    for (const cv::Size size : {cv::Size(whole.width, corner.height),
                                {corner.width, whole.height},
                                {whole.width, corner.height},
                                {corner.width, whole.height}}) {
      cv::Mat2f map(size);
      map.forEach([&, source = plane(in).size()](cv::Vec2f& to, const int* at) {
        to = cv::Vec2d((1 + 0.9 * std::sin(3.0 * at[1] / size.width - 1.5)) * source.width / 2,
                       (0.1 + 0.7 * at[0] / size.height) * source.height);
      });
      auto& each = cameras.emplace_back();
      cv::convertMaps(map, Mat(), each[0], each[1], CV_16SC2);
    }
    return [&, cameras, corner, weights = cv::Mat1f(corner, 0.5)]() mutable {
      Mat result = plane(out);
      for (auto& [places, fractions, view] : cameras) {
        cv::remap(plane(in), view, places, fractions, cv::INTER_LINEAR);
        view.copyTo(result({{}, view.size()}));
      }
      Mat target = result({{}, corner});
      for (int i = 0; i < 4; ++i)
        cv::blendLinear(cameras[i][2]({{}, corner}), cameras[(i + 1) % 4][2]({{}, corner}), weights,
                        weights, target);
    };
  });
}

Peer stb_dxt() {
  return library("stb_dxt", [](HostFrame& in, HostFrame& out) {
    return [&] {
      const Mat picture = plane(in);
      const int across = picture.cols / 4;
      cv::parallel_for_({0, picture.rows / 4}, [&](const cv::Range& rows) {
        std::array<std::uint8_t, 64> block{};
        for (int i = rows.start * across; i < rows.end * across; ++i) {
          for (int y = 0; y < 4; ++y)
            std::copy_n(picture.ptr(i / across * 4 + y, i % across * 4), 16, &block.at(16UL * y));
          stb_compress_dxt_block(&out.bytes[8UL * i], block.data(), 0, STB_DXT_HIGHQUAL);
        }
      });
    };
  });
}

}  // namespace

void add_many_cameras(Table& t) {
  const FrameInfo full = t.full("NV12");
  const Peer gl{"glvideomixer", Peer::Kind::element,
                "glvideomixer" + grid_places(full) + " ! glcolorconvert ! gldownload"};
  t.rows.push_back({"mosaic of 16",
                    t.reduced("NV12"),
                    {{"compositor", {{"layout", "grid"}}, full}},
                    {element("compositor" + grid_places(full)), gl},
                    16});
  for (const char* effect : {"fill", "blur"})
    t.filter(text("mask ", effect), "NV12",
             {{"regions", "0.1 0.1 0.5 0.2 0.3 0.8"}, {"effect", effect}});
  t.filter("overlay", "NV12", {});

  const test::Settings back_to_back{{"lens[0]", "fisheye"},
                                    {"lens-fov[0]", 195.0},
                                    {"lens[1]", "fisheye"},
                                    {"lens-fov[1]", 195.0},
                                    {"rotation[1]", "180 0 0"}};
  t.rows.push_back({"stitch sphere",
                    info_of("NV12", full.width, full.width),
                    {{"stitch", back_to_back, info_of("NV12", 2 * full.width, full.width)}},
                    {},
                    2});
  const FrameInfo camera = info_of("RGB", full.width / 2, full.width / 3);
  const FrameInfo ground = info_of("RGB", full.width * 5 / 8, full.width * 5 / 6);
  t.rows.push_back({"stitch car",
                    camera,
                    {{"stitch", car_cameras(camera, ground), ground}},
                    {remap_and_blend()},
                    4});
}

void add_motion(Table& t) {
  const FrameInfo full = t.full("NV12");
  t.filter("warp panorama", "NV12", {{"lens", "fisheye"}, {"projection", "equirectangular"}},
           {ffmpeg("v360", text("v360=fisheye:equirect:ih_fov=", 180 * full.width / full.height,
                                ":iv_fov=180:h_fov=180:v_fov=", 180 * full.height / full.width,
                                ":w=", full.width, ":h=", full.height))});
  const std::string path = test::temporary_file("");
  t.filter("stabilize", "NV12", {},
           {ffmpeg("vid.stab", "vidstabdetect=result=" + path +
                                   "|vidstabtransform=optzoom=0:zoom=20:input=" + path)});
  FrameInfo interlaced = full;
  interlaced.interlaced = true;
  t.add("deinterlace NV12", interlaced, {{"deinterlace", {}, full}}, {ffmpeg("bwdif", "bwdif=1")});
}

void add_textures(Table& t) {
  for (const auto& [texture, format] : {std::pair{"bc1", "RGBA"},
                                        {"bc1", "NV12"},
                                        {"bc7", "NV12"},
                                        {"bc6h", "P010_10LE"},
                                        {"etc2", "NV12"}}) {
    const test::Settings settings{{"format", texture}};
    t.add(text("texture ", texture, ' ', format), t.full(format),
          {{"texture", settings, test::make("texture", settings)->propose(t.full(format))}},
          format == std::string("RGBA") ? std::vector{stb_dxt()} : std::vector<Peer>());
  }
}

}  // namespace clcam::bench
