// Elements behind real decoders, with their pools, padding and metas. The reference is the same
// decoder alone, followed by the library.
#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

struct Clip {
  const char* name;
  const char* encoding;  ///< FFmpeg's options.
  const char* ending;
  const char* decoder;  ///< An element that the test needs.
  int depth;
  bool has_alpha;
};

/// A size that no codec's blocks divide.
constexpr Size size{202, 118};

/// The frames that reach the end of `line`, in whatever format and layout they have.
std::vector<Picture> frames_of(const std::string& line) {
  Pipeline p(line + " ! fakesink name=sink");
  std::vector<Picture> frames;
  p.watch("sink", [&](GstBuffer* buffer) {
    GstCaps* caps = gst_pad_get_current_caps(GST_PAD(p.get("sink")->sinkpads->data));
    GstVideoInfo video;
    gst_video_info_from_caps(&video, caps);
    gst_caps_unref(caps);
    frames.push_back(to_picture(buffer, info_of(video.finfo->name, video.width, video.height)));
    // pngdec 1.22 leaves the first pixel's alpha unwritten, and a half turn makes that the last.
    if (video.finfo->format != GST_VIDEO_FORMAT_ARGB64) return;
    frames.back().c[3](0, 0) = frames.back().c[3](video.height - 1, video.width - 1) = 0;
  });
  EXPECT_EQ(p.play(), "") << line;
  return frames;
}

class Decoders : public testing::TestWithParam<Clip> {};

TEST_P(Decoders, FeedOurElementsEveryBit) {
  const Clip& clip = GetParam();
  gst_init(nullptr, nullptr);
  if (!has_ffmpeg() ||
      gst_registry_check_feature_version(gst_registry_get(), clip.decoder, 1, 0, 0) == FALSE)
    GTEST_SKIP() << "it needs FFmpeg and " << clip.decoder;
  const std::string file = temporary_file("", clip.ending);
  run_ffmpeg(text("-f lavfi -i 'testsrc2=size=", size.width, 'x', size.height,
                  ":alpha=120,format=rgba' ", clip.encoding, ' ', file));
  const std::string decoded = text("filesrc location=", file, " ! decodebin");
  const auto given = frames_of(decoded + " ! video/x-raw");
  const auto filtered = frames_of(decoded + " ! clmedian ! clconvertscale video-direction=180");
  ASSERT_FALSE(given.empty());
  ASSERT_EQ(filtered.size(), given.size());
  EXPECT_GE(given[0].info.format->depth, clip.depth);
  EXPECT_TRUE(!clip.has_alpha || given[0].info.format->alpha == Alpha::straight);
  for (std::size_t i = 0; i < given.size(); ++i) {
    ASSERT_EQ(filtered[i].info.format, given[i].info.format);
    const Picture reference = run("median", {}, given[i]);
    // Sited chroma moves within its grid when it is turned, so luma and alpha are compared.
    for (std::size_t c = 0; c < reference.c.size(); c += 3) {
      cv::Mat turned;
      cv::flip(reference.c[c], turned, -1);
      EXPECT_EQ(max_difference(filtered[i].c[c], turned), 0) << i << ' ' << c;
    }
  }
  const auto medians = frames_of(decoded + " ! clmedian");
  EXPECT_EQ(max_difference(medians.back(), run("median", {}, given.back())), 0);
}

INSTANTIATE_TEST_SUITE_P(
    Elements, Decoders,
    testing::Values(
        Clip{"H264", "-frames:v 12 -c:v libx264 -pix_fmt yuv420p", ".mp4", "avdec_h264", 8, false},
        Clip{"Hevc422",
             "-frames:v 12 -c:v libx265 -x265-params log-level=none -pix_fmt yuv422p10le", ".mkv",
             "avdec_h265", 10, false},
        Clip{"ProRes422", "-frames:v 3 -c:v prores_ks -pix_fmt yuv422p10le", ".mov", "avdec_prores",
             10, false},
        Clip{"ProRes4444", "-frames:v 3 -c:v prores_ks -profile:v 4444 -pix_fmt yuva444p10le",
             ".mov", "avdec_prores", 10, true},
        Clip{"Vp9Alpha", "-frames:v 6 -c:v libvpx-vp9 -pix_fmt yuva420p", ".webm",
             "vp9alphadecodebin", 8, true},
        Clip{"PngGrey16", "-frames:v 1 -update 1 -pix_fmt gray16be", ".png", "pngdec", 16, false},
        Clip{"PngRgba16", "-frames:v 1 -update 1 -pix_fmt rgba64be", ".png", "pngdec", 16, true}),
    [](const testing::TestParamInfo<Clip>& each) { return each.param.name; });

}  // namespace
}  // namespace clcam::test
