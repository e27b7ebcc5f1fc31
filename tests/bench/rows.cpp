#include "rows.hpp"

#include <libyuv.h>

#include <opencv2/imgproc.hpp>

#include "table.hpp"
#include "zimg_scale.hpp"

namespace clcam::bench {
namespace {

constexpr std::array camera_formats{"NV12", "YUY2", "RGBA", "P010_10LE"};

using Call = std::function<void(const Mat&, Mat&)>;

/// OpenCV on each plane in turn. It takes YUY2 as two channels, and so mixes Cb with Cr.
Peer opencv(const Call& call) {
  return library("OpenCV", [call](HostFrame& in, HostFrame& out) {
    return [&, call] {
      for (int p = 0; p < in.external.info.format->planes(); ++p) {
        Mat target = plane(out, p);
        call(plane(in, p), target);
      }
    };
  });
}

/// OpenCV on 8-bit luma, with a grey picture of the frame's format as the result.
Peer opencv_on_luma(const Call& call) {
  return library("OpenCV", [call](HostFrame& in, HostFrame& out) {
    const Mat neutral(plane(in).size(), CV_8U, 128);
    return [&, call, neutral, luma = Mat(), result = Mat()]() mutable {
      const Mat from = plane(in);
      Mat to = plane(out);
      if (from.channels() == 4) {
        cv::cvtColor(from, luma, cv::COLOR_RGBA2GRAY);
        call(luma, result);
        cv::cvtColor(result, to, cv::COLOR_GRAY2RGBA);
      } else if (from.channels() == 2) {
        cv::extractChannel(from, luma, 0);
        call(luma, result);
        cv::merge(std::vector{result, neutral}, to);
      } else if (from.depth() == CV_16U) {
        from.convertTo(luma, CV_8U, 1 / 256.0);
        call(luma, result);
        result.convertTo(to, CV_16U, 256);
      } else {
        call(from, to);
      }
      if (out.external.info.format->planes() > 1) plane(out, 1) = cv::Scalar::all(128);
    };
  });
}

Peer cvt_color(int code, const char* name = "OpenCV (nearest chroma)") {
  return library(name, [code](HostFrame& in, HostFrame& out) {
    return [&, code] { cv::cvtColor(plane(in, 0, true), plane(out, 0, true), code); };
  });
}

constexpr const char* libyuv_name = "libyuv (one thread, simpler filter)";

/// libyuv takes a pointer and a stride for each plane.
template <int planes>
auto yuv_planes(HostFrame& frame) {
  const ExternalPlane& last = frame.external.planes.at(planes - 1);
  const std::tuple own(&frame.bytes[last.offset], static_cast<int>(last.stride));
  if constexpr (planes == 1)
    return own;
  else
    return std::tuple_cat(yuv_planes<planes - 1>(frame), own);
}

auto yuv_size(const HostFrame& frame) {
  return std::tuple(frame.external.info.width, frame.external.info.height);
}

template <int from, int to>
Peer yuv_convert(auto function) {
  return library(libyuv_name, [function](HostFrame& in, HostFrame& out) {
    const auto arguments = std::tuple_cat(yuv_planes<from>(in), yuv_planes<to>(out), yuv_size(in));
    return [=] { std::apply(function, arguments); };
  });
}

template <int planes>
Peer yuv_scale(auto function) {
  return library(libyuv_name, [function](HostFrame& in, HostFrame& out) {
    const auto arguments =
        std::tuple_cat(yuv_planes<planes>(in), yuv_size(in), yuv_planes<planes>(out), yuv_size(out),
                       std::tuple(libyuv::kFilterBilinear));
    return [=] { std::apply(function, arguments); };
  });
}

/// Only the picture's rows are written, so the letterbox's borders cost OpenCV nothing.
Peer opencv_tensor(int filter) {
  return library("OpenCV", [filter](HostFrame& in, HostFrame& /*out*/) {
    const FrameInfo& info = in.external.info;
    const cv::Size size(640, 640 * info.height / info.width);
    return [&, filter, size, rgb = Mat(), small = Mat(), floats = Mat(),
            planes = std::vector<Mat>()]() mutable {
      cv::cvtColor(plane(in, 0, true), rgb, cv::COLOR_YUV2RGB_NV12);
      cv::resize(rgb, small, size, 0, 0, filter);
      small.convertTo(floats, CV_32F, 2 / 255.0, -1);
      cv::split(floats, planes);
    };
  });
}

Peer zimg(zimg_resample_filter_e filter, double a, double b) {
  return library("zimg (one thread)", [=](HostFrame& in, HostFrame& out) {
    std::vector<Work> planes;
    for (int c = 0; c < in.external.info.format->colours(); ++c) {
      const auto sized = [c](const HostFrame& frame) {
        const auto [width, height] = frame.external.info.samples(c);
        return test::ZimgScale::aligned({width, height}, CV_8U);
      };
      planes.emplace_back([from = sized(in), to = sized(out),
                           scale = test::ZimgScale(sized(in).size(), sized(out).size(), CV_8U,
                                                   filter, a, b)] { scale(from, to); });
    }
    return [planes] { std::ranges::for_each(planes, [](const Work& work) { work(); }); };
  });
}

void add_conversions(Table& t) {
  t.convert("NV12", "RGBA",
            {cvt_color(cv::COLOR_YUV2RGBA_NV12), yuv_convert<2, 1>(libyuv::NV12ToABGR)});
  t.convert("v210", "NV12");
  t.convert("NV12", "RGB",
            {cvt_color(cv::COLOR_YUV2RGB_NV12), yuv_convert<2, 1>(libyuv::NV12ToRAW)});
  t.convert("I420", "BGRx",
            {cvt_color(cv::COLOR_YUV2BGRA_I420), yuv_convert<3, 1>(libyuv::I420ToARGB)});
  t.convert("YUY2", "RGBA",
            {cvt_color(cv::COLOR_YUV2RGBA_YUY2), yuv_convert<1, 1>(libyuv::YUY2ToARGB)});
  t.convert("P010_10LE", "RGBA");
  t.convert("RGBA", "NV12", {yuv_convert<1, 2>(libyuv::ABGRToNV12)});
  t.convert("BGRx", "I420",
            {cvt_color(cv::COLOR_BGRA2YUV_I420), yuv_convert<1, 3>(libyuv::ARGBToI420)});
  t.convert("RGB", "NV12");
  t.convert("YUY2", "NV12", {yuv_convert<1, 2>(libyuv::YUY2ToNV12)});
  t.convert("YUY2", "I420", {yuv_convert<1, 3>(libyuv::YUY2ToI420)});
  t.convert("I420", "NV12", {yuv_convert<3, 2>(libyuv::I420ToNV12)});
  t.convert("P010_10LE", "NV12");
  t.convert("RGB", "RGBA",
            {cvt_color(cv::COLOR_RGB2RGBA, "OpenCV"), yuv_convert<1, 1>(libyuv::RGB24ToARGB)});
  t.convert("RGBA", "BGRx",
            {cvt_color(cv::COLOR_RGBA2BGRA, "OpenCV"), yuv_convert<1, 1>(libyuv::ARGBToABGR)});
}

/// Frames so small that only the overhead counts.
void add_overheads(Table& t) {
  const FrameInfo tiny = info_of("NV12", 64, 4);
  for (const int count : {1, 5})
    t.add(text("overhead of ", count), tiny, std::vector<Step>(count, {"median", {}, tiny}));
}

void add_scaling(Table& t) {
  const auto resize = [](int flag) {
    return opencv([flag](const Mat& in, Mat& out) { cv::resize(in, out, out.size(), 0, 0, flag); });
  };
  t.scale("NV12", "RGBA", "bilinear", {stock("bilinear")});
  t.scale("NV12", "RGBA", "bilinear2", {stock()});
  t.scale("NV12", "NV12", "nearest-neighbour",
          {stock("nearest-neighbour"), resize(cv::INTER_NEAREST)});
  t.scale("NV12", "NV12", "bilinear",
          {stock("bilinear"), resize(cv::INTER_LINEAR), yuv_scale<2>(libyuv::NV12Scale)});
  t.scale("NV12", "NV12", "bilinear2", {stock(), zimg(ZIMG_RESIZE_BILINEAR, 0, 0)});
  t.scale("NV12", "NV12", "area", {resize(cv::INTER_AREA)});
  t.scale("NV12", "NV12", "catrom", {stock("catrom"), zimg(ZIMG_RESIZE_BICUBIC, 0, 0.5)});
  t.scale("NV12", "NV12", "lanczos", {stock("lanczos"), zimg(ZIMG_RESIZE_LANCZOS, 3, 0)});
  t.scale("RGBA", "RGBA", "bilinear",
          {stock("bilinear"), resize(cv::INTER_LINEAR), yuv_scale<1>(libyuv::ARGBScale)});
  t.scale("RGBA", "RGBA", "mitchell", {stock("mitchell")});
  for (const char* format : {"YUY2", "RGBA", "P010_10LE"})
    t.scale(format, format, "bilinear2", {stock()});
  const FrameInfo tensor{
      .format = &format_named("float32"), .width = 640, .height = 640, .outer = {3, 1}};
  const auto to_tensor = [&tensor](const char* method) {
    return Step{
        "tensor",
        {{"width", 640.0}, {"height", 640.0}, {"mean", "0.5"}, {"scale", "2"}, {"method", method}},
        tensor};
  };
  t.add("tensor NV12", t.full("NV12"), {to_tensor("bilinear2")}, {opencv_tensor(cv::INTER_AREA)});
  t.add("tensor bilinear NV12", t.full("NV12"), {to_tensor("bilinear")},
        {opencv_tensor(cv::INTER_LINEAR)});
  t.add("scale NV12 to 8 columns", t.full("NV12"),
        {{"convertscale", {{"add-borders", 0.0}}, info_of("NV12", 8, t.full("NV12").height)}},
        {stock()});
  FrameInfo turned = t.full("NV12");
  std::swap(turned.width, turned.height);
  t.add("turn NV12", t.full("NV12"), {{"convertscale", {{"video-direction", "90r"}}, turned}},
        {element("videoflip video-direction=90r"),
         opencv([](const Mat& in, Mat& out) { cv::rotate(in, out, cv::ROTATE_90_CLOCKWISE); })});
}

void add_warps(Table& t) {
  const double width = t.full("NV12").width;
  const double height = t.full("NV12").height;
  const Peer remap = library("OpenCV", [=](HostFrame& in, HostFrame& out) {
    std::vector<std::array<Mat, 4>> planes;
    for (int p = 0; p < in.external.info.format->planes(); ++p) {
      cv::Mat2f map(plane(in, p).size());
      map.forEach([&](cv::Vec2f& to, const int* at) {
        const cv::Vec2d centre(map.cols / 2.0, map.rows / 2.0);
        const cv::Vec2d ray = (cv::Vec2d(at[1], at[0]) - centre) / map.cols;
        to = centre + ray * map.cols * (1 - 0.25 * ray.dot(ray));
      });
      auto& each = planes.emplace_back(std::array{plane(in, p), plane(out, p), Mat(), Mat()});
      cv::convertMaps(map, Mat(), each[2], each[3], CV_16SC2);
    }
    return [planes] {
      for (const auto& each : planes)
        cv::remap(each[0], each[1], each[2], each[3], cv::INTER_LINEAR);
    };
  });
  const test::Settings lens{
      {"lens", "pinhole"},
      {"intrinsics", text(width, ' ', width, ' ', width / 2, ' ', height / 2)},
      {"distortion", "-0.25 0 0 0"}};
  for (const char* format : camera_formats) t.filter("warp lens", format, lens, {remap});
}

void add_filters(Table& t, const char* format) {
  for (const int side : {3, 5}) {
    const auto median = opencv([side](const Mat& in, Mat& out) { cv::medianBlur(in, out, side); });
    t.filter(text("median ", side, 'x', side), format, {{"window", text(side, 'x', side)}},
             {median});
  }
  cv::Mat1f kernel(5, 5);
  cv::randu(kernel, 0, 0.08);
  const auto filter = opencv([kernel](const Mat& in, Mat& out) {
    cv::filter2D(in, out, -1, kernel, {-1, -1}, 0, cv::BORDER_REPLICATE);
  });
  const auto blur = opencv([](const Mat& in, Mat& out) {
    cv::GaussianBlur(in, out, {7, 7}, 1, 1, cv::BORDER_REPLICATE);
  });
  t.filter("convolve 5x5", format, {{"kernel", text(kernel)}, {"divisor", 1.0}}, {filter});
  t.filter("convolve gaussian", format, {}, {blur});
  t.filter("sobel x", format, {{"output", "x"}},
           {opencv_on_luma([wide = Mat()](const Mat& in, Mat& out) mutable {
             cv::Sobel(in, wide, CV_16S, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE);
             cv::convertScaleAbs(wide, out);
           })});
  t.filter("canny", format, {},
           {opencv_on_luma([](const Mat& in, Mat& out) { cv::Canny(in, out, 50, 150, 3, true); })});
  t.filter("program", format, test::busy_settings(handler_type("program")),
           {opencv([](const Mat& in, Mat& out) { cv::bitwise_not(in, out); })});
}

void add_all_filters(Table& t) {
  add_filters(t, "GRAY8");
  t.filter("convolve sigma 20", "GRAY8", {{"sigma", 20.0}}, {opencv([](const Mat& in, Mat& out) {
             cv::GaussianBlur(in, out, {}, 20, 20, cv::BORDER_REPLICATE);
           })});
  for (const char* format : camera_formats) add_filters(t, format);
}

void add_denoising(Table& t) {
  for (const char* format : camera_formats)
    t.filter("denoise", format, {}, {ffmpeg("vaguedenoiser", "vaguedenoiser")});
  t.filter("denoise fast", "NV12", {{"quality", "fast"}}, {ffmpeg("hqdn3d", "hqdn3d")});
  t.filter("denoise best", "NV12", {{"quality", "best"}}, {ffmpeg("nlmeans", "nlmeans")});
  const FrameInfo small = t.reduced("RGBA");
  t.add("main job", t.full("NV12"), {{"denoise", {}, t.full("NV12")}, {"convertscale", {}, small}},
        {ffmpeg("vaguedenoiser and scale",
                text("vaguedenoiser,scale=", small.width, ':', small.height, ",format=rgba"))});
}

void add_adjustments(Table& t) {
  for (const char* format : {"NV12", "RGBA"}) {
    t.filter("balance", format,
             {{"brightness", 0.1}, {"contrast", 1.2}, {"saturation", 1.3}, {"hue", 0.1}},
             {element("videobalance brightness=0.1 contrast=1.2 saturation=1.3 hue=0.1")});
    t.filter("enhance", format, {}, {});
  }
  const cv::Ptr<cv::CLAHE> clahe = cv::createCLAHE();
  t.filter("enhance clahe", "GRAY8", {{"method", "clahe"}},
           {opencv([clahe](const Mat& in, Mat& out) { clahe->apply(in, out); })});
  for (const char* format : {"NV12", "rggb12le"}) t.filter("statistics", format, {}, {});
}

void add_raw_and_hdr(Table& t) {
  std::vector bilinear{cvt_color(cv::COLOR_BayerBG2RGBA, "OpenCV (bilinear)")};
  // It cannot read padded rows.
  if (layout_for(t.full("rggb")).padding == 0) bilinear.push_back(element("bayer2rgb"));
  t.add("debayer fast", t.full("rggb"), {{"debayer", {{"method", "fast"}}, t.full("RGBA")}},
        bilinear);
  t.add("debayer fast from MIPI", t.full("rggb10p"),
        {{"debayer", {{"method", "fast"}}, t.full("RGBA")}});
  t.add("debayer best to RGB", t.full("rggb"), {{"debayer", {}, t.full("RGB")}},
        {cvt_color(cv::COLOR_BayerBG2RGB_VNG, "OpenCV (VNG)")});
  for (const char* format : camera_formats)
    t.add(text("debayer best to ", format), t.full("rggb"), {{"debayer", {}, t.full(format)}});
  const FrameInfo raw = t.full("rggb12le");
  const Step develop{"debayer",
                     {{"develop", "true"}, {"lens-shading", "2 1.5 2; 1.5 1 1.5; 2 1.5 2"}},
                     t.full("NV12")};
  t.add("develop plainly", raw, {{"debayer", {{"transfer", "bt709"}}, t.full("NV12")}});
  t.add("develop", raw, {develop});
  t.add("develop, denoised first", raw, {{"denoise", {}, raw}, develop});
  t.add("debayer, then convert", t.full("rggb12le"),
        {{"debayer", {{"method", "fast"}}, t.full("RGBA64_LE")},
         {"convertscale", {}, t.full("NV12")}});
  t.add("raw job", t.full("rggb12le"),
        {{"debayer", {{"transfer", "bt709"}}, t.full("NV12")},
         {"denoise", {}, t.full("NV12")},
         {"convertscale", {}, t.reduced("NV12")}});
  const Peer zscale =
      ffmpeg("zscale and tonemap",
             "setparams=range=tv:color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc,"
             "zscale=t=linear,format=gbrpf32le,zscale=p=bt709,tonemap=hable,zscale=t=bt709:m="
             "bt709:r=tv,format=yuv420p");
  for (const char* format : camera_formats) {
    const bool rgb = format_named(format).model == Model::rgb;
    t.add(text("tonemap ", format), t.full(format, rgb ? "1:1:14:7" : "bt2100-pq"),
          {{"tonemap", {}, t.full("NV12", "bt709")}},
          rgb ? std::vector<Peer>() : std::vector{zscale});
  }
  std::string cube = "LUT_3D_SIZE 33\n";
  for (int i = 0; i < 33 * 33 * 33; ++i) {
    const auto [r, g, b] = std::array{i % 33, i / 33 % 33, i / 1089};
    cube += text(std::sqrt(r / 32.0), ' ', g / 32.0, ' ', b / 40.0, '\n');
  }
  const std::string file = test::temporary_file(cube, ".cube");
  for (const char* format : camera_formats)
    t.filter("lut", format, {{"location", file}}, {ffmpeg("lut3d", "lut3d=" + file)});
}

}  // namespace

std::vector<Row> rows(Size size, bool gpu) {
  Table table(size);
  for (const auto add :
       {add_conversions, add_scaling, add_warps, add_overheads, add_all_filters, add_denoising,
        add_adjustments, add_raw_and_hdr, add_many_cameras, add_motion, add_textures})
    add(table);
  if (!gpu) {
    for (Row& row : table.rows)
      std::erase_if(row.peers, [](const Peer& peer) { return peer.name.starts_with("gl"); });
    return table.rows;
  }
  const Peer stock = table.rows[0].peers.back();
  for (Row& row : table.rows)
    std::erase_if(row.peers, [](const Peer& peer) { return !peer.name.starts_with("gl"); });
  const char* gl =
      "glupload ! glcolorconvert ! video/x-raw(memory:GLMemory),format=RGBA ! gldownload";
  table.rows[0].peers = {stock,
                         {"GL elements", Peer::Kind::element, gl},
                         {"GL elements, queued", Peer::Kind::queued, gl}};
  return table.rows;
}

test::Layout layout_for(const FrameInfo& info) {
  return {.padding = info.width % 16 == 0 ? 0 : 128 - info.row_bytes(0) % 64};
}

test::Picture scene(const FrameInfo& info) {
  test::Picture picture = test::Picture::smooth(info);
  const double top = info.format->full_scale();
  cv::RNG generator(1);
  for (int i = 0; i < info.width * info.height / 2000; ++i) {
    const cv::Point centre{generator.uniform(0, info.width), generator.uniform(0, info.height)};
    cv::circle(picture.c[0], centre, 5 + i % 40, generator.uniform(0.15, 0.85) * top, cv::FILLED);
  }
  picture = picture.noisy(top / 50);
  // A camera's frames are opaque, and no peer weights colour by alpha.
  if (info.format->alpha == Alpha::straight) picture.c[3] = top;
  return picture;
}

}  // namespace clcam::bench
