// What must hold for each registered handler. A new handler is covered without new code here.
#include <filesystem>
#include <fstream>

#include "c_chain.hpp"
#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

class EveryHandler : public testing::TestWithParam<std::string> {
 protected:
  static std::unique_ptr<Handler> busy(const std::shared_ptr<Device>& on = device()) {
    return make(GetParam(), busy_settings(handler_type(GetParam())), on);
  }
  /// Two devices' results. Compressed bytes are no codes: where two encodings of a block are
  /// equally good, rounding picks one. So there it counts the bytes that differ, in twentieths.
  static double disagreement(const Picture& a, const Picture& b) {
    if (GetParam() != "texture") return max_difference(a, b);
    return 20.0 * cv::countNonZero(a.c[0] != b.c[0]) / a.c[0].cols;
  }
  static FrameInfo input(int width, int height) { return usual_input(GetParam(), width, height); }
};

TEST_P(EveryHandler, GivesTheSameBytesForAnyLayout) {
  cv::RNG generator(11);
  for (const Size size :
       {Size{1, 1}, {3, 3}, {64, 6}, {generator.uniform(33, 80), generator.uniform(17, 40)}}) {
    const Picture in = Picture::smooth(input(size.width, size.height)).noisy(6);
    const FrameInfo out = busy()->propose(in.info);
    const Picture tight = run(*busy(), in, out, {});
    for (const Layout layout : {Layout{1, 1}, {12, 4}, {64, 64}}) {
      EXPECT_EQ(max_difference(run(*busy(), in, out, layout), tight), 0)
          << size.width << ' ' << layout.padding;
    }
  }
}

TEST_P(EveryHandler, GivesThoseBytesThroughCFromADecodersLayout) {
  const Picture picture = Picture::smooth(input(1920, 1080)).noisy(6);
  const Picture tight = run(*busy(), picture, busy()->propose(picture.info), {});
  const CChain c(picture.info);
  const int step =
      c.add(CLCAM_INPUT, GetParam().c_str(), tight.info, busy_settings(handler_type(GetParam())));
  const Layout decoder{.padding = 128, .offset = 8UL * 2048};
  const HostFrame in(picture, decoder);
  const HostFrame out(tight.info, decoder);
  c.process(c_buffer(in), {{step, c_buffer(out)}});
  EXPECT_EQ(max_difference(out.picture(), tight), 0);
  EXPECT_TRUE(out.guards_intact());
}

/// The first driver to run this leaves its result in $CLCAM_TEST_RESULTS for the others.
TEST_P(EveryHandler, AgreesWithOtherDrivers) {
  const char* folder = std::getenv("CLCAM_TEST_RESULTS");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) GTEST_SKIP() << "./dev test-drivers runs this";
  const Picture in = Picture::smooth(input(150, 50)).noisy(8);
  const auto handler = busy();
  run(*handler, in);
  const Picture own = run(*handler, in.noisy(4, 2));
  HostFrame first(own);
  char* bytes = reinterpret_cast<char*>(first.bytes.data());
  const auto file = std::filesystem::path(folder) / GetParam();
  if (!std::filesystem::exists(file)) std::ofstream(file).write(bytes, std::ssize(first.bytes));
  ASSERT_TRUE(std::ifstream(file).read(bytes, std::ssize(first.bytes)));
  EXPECT_LE(disagreement(own, first.picture()), 1);
}

TEST_P(EveryHandler, TakesMemoryInProportionAndNamesTheLimit) {
  const auto configure = [](Handler& handler, int width, int height) {
    const long before = shim::counts().allocated_bytes;
    handler.configure(input(width, height), handler.propose(input(width, height)));
    return shim::counts().allocated_bytes - before;
  };
  EXPECT_LE(configure(*busy(), 6072, 3415), 10.1 * configure(*busy(), 1920, 1080));
  EXPECT_TRUE(refuses([&] { configure(*busy(), 16385, 2); }, "16384"));
}

TEST_P(EveryHandler, KeepsAFlatColourFlatToTheLastPixel) {
  if (handler_type(GetParam()).abilities.makes_data) GTEST_SKIP() << "it makes no picture";
  const auto result = [](Size size) {
    FrameInfo info = input(size.width, size.height);
    // The default changes with the size.
    info.colorimetry.matrix = Matrix::bt601;
    return run(*busy(), Picture::flat(info, {90, 110, 150}));
  };
  const Picture reference = result({32, 32});
  for (const Size size : {Size{1, 1}, {3, 3}, {321, 241}, {2852, 1841}}) {
    const Picture out = result(size);
    for (std::size_t c = 0; c < out.c.size(); ++c) {
      EXPECT_EQ(cv::norm(out.c[c] - reference.c[c](8, 8), cv::NORM_INF), 0)
          << size.width << ' ' << c;
    }
  }
}

TEST_P(EveryHandler, AgreesOnSmallDevices) {
  const Picture in = Picture::smooth(input(150, 50)).noisy(8);
  const auto twice = [&in](Handler& handler) {
    return run(handler, in), run(handler, in.noisy(4, 2));
  };
  const Picture usual = twice(*busy());
  const bool needs_larger_groups = GetParam() == "denoise" && driver_cuts_loops_short();
  for (const std::size_t work_group : {1, 12, 64}) {
    if (work_group < 64 && needs_larger_groups) continue;
    shim::Disguise small = shim::embedded;
    small.work_group = work_group;
    EXPECT_LE(disagreement(twice(*busy(disguised_device(small))), usual), 1) << work_group;
  }
}

TEST_P(EveryHandler, NeitherCompilesNorAllocatesWhileFramesFlowAndValuesChange) {
  const auto handler = busy();
  // Going from no blur to some is a choice of kernels.
  if (GetParam() == "canny") handler->set("sigma", 1.0);
  if (GetParam() == "warp") handler->set("pan", 1.0);
  if (GetParam() == "compositor") handler->set("alpha[0]", 0.25);
  const Frame in = Pool(device()).acquire(input(96, 64));
  Pool outputs(device());
  const auto flow = [&] { handler->process(in, outputs.acquire(handler->propose(in.info))); };
  flow();
  const auto before = std::pair(shim::counts().builds, device()->allocations());
  for (const Parameter& parameter : handler->type().parameters) {
    if (parameter.kind != Parameter::Kind::real || parameter.read_only()) continue;
    const std::string name = first_inputs(parameter);
    const double old = std::get<double>(handler->get(name));
    handler->set(name, old + 0.5 <= parameter.maximum ? old + 0.5 : old - 0.5);
    if (name != "white-level") flow();
    handler->set(name, old);
  }
  flow();
  handler->finish();
  EXPECT_EQ(std::pair(shim::counts().builds, device()->allocations()), before);
}

TEST_P(EveryHandler, TreatsFieldsAsPicturesOfTheirOwn) {
  const Abilities& can = handler_type(GetParam()).abilities;
  // The denoiser evens its fields out, and has tests of its own for that. Warps refuse fields.
  if (can.takes_raw || can.converts || can.joins_fields || can.makes_data || can.deinterlaces ||
      GetParam() == "warp" || GetParam() == "denoise")
    GTEST_SKIP();
  Picture woven = Picture::random(input(70, 24));
  woven.info.interlaced = true;
  const auto field = [](const Picture& frame, int parity) {
    Picture half = Picture::flat(input(70, 12), {});
    for (int c = 0; c < 3; ++c) {
      for (int y = 0; y < half.c[c].rows; ++y)
        frame.c[c].row(2 * y + parity).copyTo(half.c[c].row(y));
    }
    return half;
  };
  const Picture out = run(*busy(), woven);
  for (const int parity : {0, 1})
    EXPECT_EQ(max_difference(field(out, parity), run(*busy(), field(woven, parity))), 0);
}

TEST_P(EveryHandler, ReportsAKernelThatFailsLateAndThenRecovers) {
  const Picture in = Picture::smooth(input(64, 32));
  const auto handler = busy();
  const Picture good = run(*busy(), in);
  shim::fail_kernel(0);
  EXPECT_TRUE(refuses([&] { run(*handler, in); }, "CL_OUT_OF_RESOURCES"));
  EXPECT_EQ(max_difference(run(*handler, in), good), 0);
}

INSTANTIATE_TEST_SUITE_P(Core, EveryHandler, testing::ValuesIn(handler_names()), parameter_name);

/// The paths that the defaults leave out, at a size that Oclgrind can bear.
TEST(EveryKernel, AgreesBetweenAlignedAndUnalignedFrames) {
  const std::vector<std::tuple<const char*, Settings, const char*, const char*, int>> cases = {
      {"denoise", {{"quality", "best"}}, "NV12", "NV12", 37},
      {"denoise", {{"quality", "fast"}}, "NV12", "NV12", 37},
      {"convertscale", {}, "NV12", "RGBA", 37},
      {"convertscale", {{"method", "lanczos"}, {"video-direction", "90r"}}, "NV12", "NV12", 50},
      {"convertscale", {{"method", "sampler"}}, "NV12", "RGBA", 50},
      {"convertscale", {}, "RGB", "YUY2", 37},
      {"median", {{"window", "5x5"}}, "YUY2", "YUY2", 37},
      {"convolve",
       {{"kernel", "1 2 3 4 5; 5 1 1 1 1; 1 1 1 1 1; 1 1 1 1 1; 0 0 1 1 1"}},
       "NV12",
       "NV12",
       37},
      {"convolve", {{"sigma", 6.0}}, "NV12", "NV12", 37},
      {"convertscale", {{"add-borders", 0.0}}, "A420", "A420", 3},
      {"convertscale", {}, "v210", "Y41B", 37},
      {"warp", {{"zoom", 1.2}}, "A420", "A420", 37},
      {"mask", {{"regions", "0.2 0.1 1 0.7"}}, "YUY2", "YUY2", 37},
      {"overlay", {{"draw-regions", "true"}, {"detections", "3 3 20 11"}}, "NV12", "NV12", 37},
      {"compositor", {{"xpos[0]", -3.0}, {"ypos[0]", 5.0}, {"alpha[0]", 0.5}}, "RGBA", "NV12", 50},
      {"stitch", {{"projection", "plane"}, {"blend", "multiband"}}, "NV12", "NV12", 37},
      {"denoise", {}, "grbg", "grbg", 37},
      {"enhance", {{"method", "clahe"}, {"tiles", 2.0}}, "NV12", "NV12", 37},
      {"statistics", {{"zones-x", 2.0}, {"zones-y", 1.0}}, "gbrg", "gbrg", 37},
      {"debayer", {{"develop", "true"}, {"lens-shading", "1 2; 2 1"}}, "bggr12le", "NV12", 37},
      {"debayer", {{"method", "fast"}, {"white-balance", "auto"}}, "grbg10p", "RGBA", 37}};
  for (const auto& [type, settings, from, to, width] : cases) {
    const Picture in = Picture::smooth(info_of(from, 37, 22)).noisy(6);
    std::vector<Picture> results;
    for (const Layout layout : {Layout{11, 0}, {2, 1}}) {
      const auto handler = make(type, settings);
      run(*handler, in.noisy(5, 2), info_of(to, width, 22), layout);
      results.push_back(run(*handler, in, info_of(to, width, 22), layout));
    }
    EXPECT_EQ(max_difference(results[0], results[1]), 0) << type << ' ' << from;
  }
}

}  // namespace
}  // namespace clcam::test
