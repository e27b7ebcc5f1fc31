// Formats that kernels do not work on directly, and those with a plane of alpha.
#include "testing.hpp"

namespace clcam::test {
namespace {

/// The same samples in another format.
Picture relabelled(Picture picture, const Format& format) {
  picture.info.format = &format;
  return picture;
}

TEST(PackedFormats, ComeBackUnchangedAtAnyWidth) {
  for (const char* name :
       {"v210", "NV12_10LE40", "NV16_10LE32", "RGB16", "RGB10A2_LE", "GRAY16_BE", "Y41B"}) {
    const auto handler = make("convertscale");
    for (const int width : {1, 2, 5, 6, 47, 100}) {
      Picture in = Picture::random(info_of(name, width, 7));
      in.info.chroma_site = width % 2 == 0 ? ChromaSite::left : ChromaSite::center;
      in.info.interlaced = width == 47;
      EXPECT_EQ(max_difference(run(*handler, in, in.info, {3, 1}), in), 0) << name << ' ' << width;
    }
  }
}

TEST(PackedFormats, OfRawDataDevelopLikePlainOnes) {
  for (const auto& [name, packing] : {std::pair{"grbg14p", "mipi"},
                                      {"grbg10lsb", "lsb"},
                                      {"grbg12lsb", "lsb"},
                                      {"grbg12gige", "gige"}}) {
    const Picture raw = Picture::random(info_of(name, 70, 12));
    const Settings settings{{"method", "fast"}};
    EXPECT_EQ(
        max_difference(run("debayer", settings, raw),
                       run("debayer", settings, relabelled(raw, raw.info.format->unpacked()))),
        0)
        << name;
    const double depth = raw.info.format->depth;
    EXPECT_EQ(make("debayer", {{"pattern", "grbg"}, {"packing", packing}, {"bit-depth", depth}})
                  ->interpret(info_of("GRAY8", 70, 12))
                  .format,
              raw.info.format);
  }
}

class EveryPictureHandler : public testing::TestWithParam<std::string> {
 protected:
  static Picture result(const Picture& in) {
    const auto handler = make(GetParam(), busy_settings(handler_type(GetParam())));
    return run(*handler, in,
               FrameInfo{in.info.format, 75, 21}.derived_from(handler->propose(in.info)));
  }
};

TEST_P(EveryPictureHandler, TreatsAnOpaquePlaneOfAlphaAsNone) {
  const Picture plain = Picture::smooth(info_of("I420", 75, 21)).noisy(6);
  Picture opaque = relabelled(plain, format_named("A420"));
  opaque.c.emplace_back(21, 75, 255.0);
  const Picture out = result(opaque);
  EXPECT_LE(max_difference(out, result(plain)), 1);
  EXPECT_EQ(max_difference(out.c[3], opaque.c[3]), 0);
}

TEST_P(EveryPictureHandler, GivesForPackedSamplesWhatItGivesForPlainOnes) {
  const Picture packed = Picture::smooth(info_of("v308", 75, 21)).noisy(6);
  EXPECT_EQ(max_difference(result(packed), result(relabelled(packed, format_named("Y444")))), 0);
}

std::vector<std::string> picture_handlers() {
  return handler_names([](const Abilities& can) { return !can.takes_raw && !can.makes_data; });
}

INSTANTIATE_TEST_SUITE_P(Core, EveryPictureHandler, testing::ValuesIn(picture_handlers()),
                         parameter_name);

TEST(AlphaPlanes, AreCopiedByFilters) {
  for (const auto& [type, format] :
       {std::pair{"median", "AV12"}, {"denoise", "A420"}, {"convolve", "GBRA_10LE"}}) {
    const Picture in = Picture::random(info_of(format, 75, 21));
    EXPECT_EQ(max_difference(run(type, {}, in).c[3], in.c[3]), 0) << type;
  }
}

/// Resamples a disc of one colour on a transparent ground of another.
void expect_no_fringe(const char* type, const Settings& settings, const char* format,
                      const char* out_format) {
  const cv::Scalar disc(230, 200, 60, 255);
  Picture in = Picture::flat(info_of(format, 96, 64), {0, 20, 250, 0});
  for (int c = 0; c < 4; ++c) {
    const int shift = in.c[c].cols < 96 ? 0 : 1;
    in.c[c].forEach([&](double& v, const int* at) {
      if (std::hypot((at[0] >> shift) - 16, (at[1] >> shift) - 24) < 11) v = disc[c];
    });
  }
  const Picture out = run(type, settings, in, info_of(out_format, 42, 28));
  const Picture flat = run(type, settings, Picture::flat(in.info, disc), out.info);
  EXPECT_GT(cv::countNonZero((out.c[3] > 0) & (out.c[3] < 255)), 20);
  for (int c = 0; c < 3; ++c) {
    const int scale = out.c[c].cols < 42 ? 2 : 1;
    // The filter of halved chroma does not reach all the pixels that have a trace of alpha.
    const double faintest = in.c[c].cols < 96 ? 32 : 0;
    double worst = 0;
    for (int y = 0; y < out.c[c].rows; ++y) {
      for (int x = 0; x < out.c[c].cols; ++x) {
        if (out.c[3](scale * y, scale * x) > faintest)
          worst = std::max(worst, std::abs(out.c[c](y, x) - flat.c[c](y, x)));
      }
    }
    EXPECT_LE(worst, 1) << type << ' ' << format << ' ' << out_format << ' ' << c;
  }
}

TEST(Alpha, WeightsColourInScaling) {
  expect_no_fringe("convertscale", {}, "RGBA", "RGBA");
  expect_no_fringe("convertscale", {{"method", "sampler"}}, "RGBA", "RGBA");
  expect_no_fringe("convertscale", {}, "A420", "A420");
  expect_no_fringe("convertscale", {}, "A420", "A444");
}

TEST(Alpha, WeightsColourInWarps) {
  const Settings settings{{"rotation", "0 0 20"}, {"zoom", 2.2}, {"address-mode", "clamp-to-edge"}};
  expect_no_fringe("warp", settings, "RGBA", "RGBA");
  expect_no_fringe("warp", settings, "A420", "A420");
}

TEST(Alpha, LeavesFlatColourFlatUnderSharpFilters) {
  Picture in = Picture::flat(info_of("RGBA", 96, 64), {250, 200, 100, 0});
  in.c[3](cv::Rect(30, 20, 31, 23)) = 255;
  const FrameInfo info = info_of("RGBA", 150, 100);
  for (const auto& [type, settings] : {std::pair{"convertscale", Settings{{"method", "lanczos"}}},
                                       {"warp", {{"filter", "cubic"}, {"zoom", 1.3}}}}) {
    const Picture out = run(type, settings, in, info);
    for (int c = 0; c < 3; ++c)
      EXPECT_LE(max_difference(out.c[c], Picture::flat(info, {250, 200, 100, 0}).c[c]), 1) << type;
  }
}

TEST(Alpha, LeavesTheColourOfWhatIsAllTransparent) {
  const Picture in = Picture::flat(info_of("RGBA", 96, 64), {200, 100, 50, 0});
  const FrameInfo out = info_of("RGBA", 42, 28);
  for (const char* type : {"convertscale", "warp"})
    EXPECT_EQ(max_difference(run(type, {}, in, out), Picture::flat(out, {200, 100, 50, 0})), 0);
}

}  // namespace
}  // namespace clcam::test
