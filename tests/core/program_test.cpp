// Users' own kernels.
#include <filesystem>
#include <opencv2/imgproc.hpp>
#include <regex>

#include "testing.hpp"

namespace clcam::test {
namespace {

std::string plane_kernel(const std::string& more, const std::string& body) {
  return "kernel void mine(global const uchar *in, global uchar *out, int width, int height,\n"
         "    int out_stride, int in_stride" +
         more +
         ") {\n"
         "  int x = get_global_id(0), y = get_global_id(1);\n" +
         body + "\n}\n";
}

TEST(Program, GivesEachComponentAsAPlaneOfItsOwn) {
  const std::string mirror =
      plane_kernel("",
                   "if (get_global_size(0) == width && get_global_size(1) == height)"
                   "  out[y * out_stride + x] = in[y * in_stride + width - 1 - x];");
  for (const auto& [format, luma_only] : {std::pair{"YUY2", 0.0}, {"ARGB", 0.0}, {"NV12", 1.0}}) {
    const Picture in = Picture::random(info_of(format, 75, 9));
    Picture reference = in.cropped({0, 0, 75, 9});
    for (int c = 0; c < (luma_only != 0 ? 1 : 3); ++c) cv::flip(in.c[c], reference.c[c], 1);
    EXPECT_EQ(max_difference(run("program", {{"source", mirror}, {"luma-only", luma_only}}, in),
                             reference),
              0)
        << format;
  }
}

TEST(Program, KeepsTheInputWhereTheKernelWritesNothing) {
  const auto handler = make(
      "program", {{"source", plane_kernel("", "if (in[0] > 200) out[y * out_stride + x] = 1;")}});
  EXPECT_EQ(run(*handler, Picture::flat(info_of("GRAY8", 75, 9), 250)).c[0](4, 4), 1);
  EXPECT_EQ(run(*handler, Picture::flat(info_of("GRAY8", 75, 9), 10)).c[0](4, 4), 10);
}

TEST(Program, RunsATaskFromAFileSavedOnWindows) {
  const std::string file =
      temporary_file("\xEF\xBB\xBF// A task\r\n" +
                     plane_kernel("",
                                  "for (y = 0; y < height; ++y)\r\n for (x = 0; x < width; ++x) "
                                  "out[y * out_stride + x] = BASE + get_global_size(0);"));
  const Picture in = Picture::random(info_of("GRAY8", 75, 9));
  EXPECT_EQ(
      max_difference(
          run("program", {{"location", file}, {"launch", "task"}, {"options", "-DBASE=40"}}, in),
          Picture::flat(in.info, 41)),
      0);
}

TEST(Program, GivesImageKernelsRgba) {
  if (device()->info().max_image_side == 0) GTEST_SKIP();
  const auto handler = make("program", {{"source", R"(
      kernel void mine(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, float red) {
        const int2 at = {get_global_id(0), get_global_id(1)};
        write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) + 0.5f) * (float4)(red, 1, 1, 1));
      })"},
                                        {"args", "red=1"}});
  const Picture yuv = Picture::random(info_of("NV12", 74, 10));
  EXPECT_EQ(max_difference(run(*handler, yuv), yuv), 0);

  handler->set("args", "red = 0");
  Picture rgb = Picture::random(info_of("BGRA", 75, 9));
  const Picture out = run(*handler, rgb);
  rgb.c[0] = 0;
  EXPECT_EQ(max_difference(out, rgb), 0);
}

TEST(Program, KeepsDeepSamplesForAKernelOnUshort) {
  const std::string invert = plane_kernel(
      ", int max_code", "out[y * out_stride + x] = max_code + 1 - in[y * in_stride + x];");
  const std::string deep = std::regex_replace(invert, std::regex("uchar"), "ushort");
  for (const char* format : {"P010_10LE", "v210", "GRAY8"}) {
    const Picture in = Picture::random(info_of(format, 75, 9));
    const double top = in.info.format->full_scale();
    const Picture out = run("program", {{"source", deep}}, in);
    for (std::size_t c = 0; c < in.c.size(); ++c)
      EXPECT_EQ(max_difference(out.c[c], cv::min(top + 1 - in.c[c], top)), 0) << format;
  }
  EXPECT_TRUE(refuses(
      [&] {
        run("program", {{"source", invert}}, Picture::random(info_of("P010_10LE", 8, 8)));
      },
      "write it for ushort"));
}

TEST(Program, GivesIntegerImageFunctionsCodes) {
  if (device()->info().max_image_side == 0) GTEST_SKIP();
  const auto handler = make("program", {{"source", R"(
      kernel void mine(read_only image2d_t in, write_only image2d_t out, uint max_code) {
        const int2 at = {get_global_id(0), get_global_id(1)};
        write_imageui(out, at, max_code - read_imageui(in, at));
      })"}});
  for (const char* format : {"RGBA", "RGBA64_LE"}) {
    const Picture in = Picture::random(info_of(format, 75, 9));
    EXPECT_EQ(max_difference(run(*handler, in).c[1], in.info.format->full_scale() - in.c[1]), 0);
  }
}

TEST(Program, RunsFfmpegsKernelsAtASizeOfTheirOwn) {
  if (device()->info().max_image_side == 0) GTEST_SKIP();
  const auto handler = make("program", {{"source", R"(
      __kernel void slide(__write_only image2d_t dst, unsigned int n, __read_only image2d_t src) {
        const int2 at = {get_global_id(0), get_global_id(1)};
        write_imagef(dst, at, read_imagef(src, at + (int2)(n, 0)));
      })"}});
  const Picture in = Picture::random(info_of("RGBA", 75, 9));
  for (const int index : {0, 1, 2, 0}) {
    if (index == 0) handler->reset();
    EXPECT_EQ(
        max_difference(run(*handler, in, info_of("RGBA", 40, 5)), in.cropped({index, 0, 40, 5})),
        0);
  }
}

TEST(Program, GivesPlanesAtTheirOwnSizeOnlyToKernelsThatAskForIt) {
  const Picture in = Picture::random(info_of("NV12", 96, 32));
  const FrameInfo half = info_of("NV12", 48, 16);
  const std::string corner = plane_kernel(
      ", int in_width, int in_height",
      "out[y * out_stride + x] = in[(in_height - height + y) * in_stride + in_width - width + x];");
  EXPECT_EQ(
      max_difference(run("program", {{"source", corner}}, in, half), in.cropped({48, 16, 48, 16})),
      0);
  const std::string copy = plane_kernel("", "out[y * out_stride + x] = in[y * in_stride + x];");
  EXPECT_EQ(max_difference(run("program", {{"source", copy}}, in, half),
                           run("convertscale", {}, in, half)),
            0);
}

TEST(Program, StretchesWhatAKernelThatResizesLeavesAlone) {
  const Picture in = Picture::flat(info_of("NV12", 96, 32), {100, 60, 200});
  const FrameInfo square = info_of("NV12", 32, 32);
  const std::string narrow = plane_kernel(
      ", int in_width", "out[y * out_stride + x] = in[y * in_stride + x * in_width / width];");
  EXPECT_EQ(max_difference(run("program", {{"source", narrow}, {"luma-only", 1.0}}, in, square),
                           Picture::flat(square, {100, 60, 200})),
            0);
}

TEST(Program, FindsIncludesBesideTheFileAndNamesTheirLines) {
  const auto name_of = [](const std::string& path) {
    return std::filesystem::path(path).filename().string();
  };
  const auto program = [&](const std::string& header, const std::string& body) {
    const std::string line =
        "#include \"" + name_of(temporary_file(header, " one.h")) + "\" // Twice.\r\n";
    return temporary_file(line + "/*\n#include \"absent.h\"\n*/\n#if 0\n" + line + "#endif\n  " +
                              line + plane_kernel("", body),
                          ".cl");
  };
  const std::string header = "\xEF\xBB\xBF#pragma once\nint answer() { return 42; }\n";
  const Picture in = Picture::flat(info_of("GRAY8", 75, 9), 10);
  const auto with = [&in](const std::string& file) {
    return run("program", {{"location", file}}, in);
  };
  EXPECT_EQ(with(program(header, "out[y * out_stride + x] = answer();")).c[0](4, 4), 42);
  EXPECT_TRUE(refuses([&] { with(program(header + "mistake here;", "")); }, "one.h:3"));
  EXPECT_TRUE(refuses([&] { with(program(header, "mistake;")); }, ".cl:12"));
}

TEST(Program, SwapsSourceAndKeepsTheOldOneIfTheNewIsBroken) {
  const Picture in = Picture::flat(info_of("GRAY8", 75, 9), 10);
  const auto handler =
      make("program", {{"source", plane_kernel(", int add, float gain",
                                               "out[y * out_stride + x] = in[0] * gain + add;")},
                       {"args", "add=3, gain=2.0f"}});
  EXPECT_EQ(run(*handler, in).c[0](4, 4), 23);
  const long builds = shim::counts().builds;
  handler->set("args", "gain=1,add=-4");
  EXPECT_EQ(run(*handler, in).c[0](4, 4), 6);
  EXPECT_EQ(shim::counts().builds, builds);

  const Value working = handler->get("source");
  handler->set("source", plane_kernel("", "mistake;"));
  EXPECT_TRUE(refuses([&] { run(*handler, in); }, "mistake"));
  handler->set_forgiving(true);
  handler->set("source", working);
  run(*handler, in);
  handler->set("source", plane_kernel("", "mistake;"));
  EXPECT_EQ(run(*handler, in).c[0](4, 4), 6);
  EXPECT_NE(handler->take_warnings().at(0).find("mistake"), std::string::npos);

  handler->set("source", plane_kernel("", "out[y * out_stride + x] = 99;"));
  handler->set("args", "");
  EXPECT_EQ(run(*handler, in).c[0](4, 4), 99);
  EXPECT_TRUE(handler->take_warnings().empty());
}

TEST(Program, TakesAnArgumentNamedLikeABuiltInFunction) {
  const Settings settings{{"source", plane_kernel(", int step", "out[y * out_stride + x] = step;")},
                          {"args", "step=64"}};
  EXPECT_EQ(run("program", settings, Picture::flat(info_of("GRAY8", 8, 8), 0)).c[0](0), 64);
}

TEST(Program, NamesWhatIsWrong) {
  const auto with = [](const Settings& settings) {
    return [settings] { run("program", settings, Picture::flat(info_of("GRAY8", 8, 8), 0)); };
  };
  const std::string adds = plane_kernel(", uchar add", "");
  EXPECT_TRUE(refuses(with({{"source", plane_kernel("", "mistake;")}}), ":4:1"));
  EXPECT_TRUE(
      refuses(with({{"source", "kernel void a(global float* p) {}"}}), "unknown signature"));
  EXPECT_TRUE(refuses(with({{"source", adds}, {"kernel-name", "other"}}), "one of mine"));
  EXPECT_TRUE(refuses(with({{"source", adds}}), "add needs a value"));
  EXPECT_TRUE(refuses(with({{"source", adds}, {"args", "add=256"}}), "cannot hold 256"));
  EXPECT_TRUE(refuses(with({{"source", adds}, {"args", "add=1,sub=2"}}), "called sub"));
  EXPECT_TRUE(refuses(with({{"location", "/nonexistent.cl"}}), "/nonexistent.cl"));
}

}  // namespace
}  // namespace clcam::test
