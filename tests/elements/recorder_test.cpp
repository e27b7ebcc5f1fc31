// Privacy masks and overlays, and a whole recorder.
#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

Picture white(int width = 96, int height = 64) {
  return Picture::flat(info_of("NV12", width, height), {235, 128, 128});
}

int black_pixels(Harness& h, const Buffer& in, const Picture& like = white()) {
  return cv::countNonZero(to_picture(h.process(in).get(), like.info).c[0] == 16);
}

TEST(Mask, CoversTheRegionsOfTheListedTypes) {
  Harness h("clmask roi-types=\"face plate\"", caps_of(white().info));
  const Buffer in = to_buffer(white());
  gst_buffer_add_video_region_of_interest_meta(in.get(), "Face", 11, 11, 10, 10);
  gst_buffer_add_video_region_of_interest_meta(in.get(), "plate", -4, 40, 10, 10);
  gst_buffer_add_video_region_of_interest_meta(in.get(), "car", 50, 10, 10, 10);
  EXPECT_EQ(black_pixels(h, in), 12 * 12 + 6 * 10);
  EXPECT_EQ(black_pixels(h, to_buffer(white())), 0);
}

TEST(Mask, HidesEverythingWhileASettingIsBad) {
  Harness h("clmask", caps_of(white().info));
  EXPECT_EQ(black_pixels(h, to_buffer(white())), 0);
  g_object_set(h.element(), "regions", "0 0 48 32", "size", 8, nullptr);
  EXPECT_NE(h.message(GST_MESSAGE_WARNING).find("hiding the whole picture"), std::string::npos);
  EXPECT_EQ(black_pixels(h, to_buffer(white())), 96 * 64);
  g_object_set(h.element(), "regions", "0 0 0.5 0.5", nullptr);
  EXPECT_EQ(black_pixels(h, to_buffer(white())), 48 * 32);
}

TEST(Mask, MakesEvenALiveStreamWaitForItsKernelsAndFollowsANewSizeAtOnce) {
  const Variable no_cache("CLCAM_CACHE_DIR", "/dev/null");
  Harness h("clmask", caps_of(white().info));
  gst_harness_set_live(h.get(), TRUE);
  EXPECT_EQ(black_pixels(h, to_buffer(white())), 0);
  g_object_set(h.element(), "regions", "0 0 0.5 0.5", nullptr);
  EXPECT_EQ(black_pixels(h, to_buffer(white())), 48 * 32);
  const Picture larger = white(200, 120);
  gst_harness_set_src_caps_str(h.get(), caps_of(larger.info).c_str());
  EXPECT_EQ(black_pixels(h, to_buffer(larger), larger), 100 * 60);
}

TEST(Overlay, MatchesTextThatGStreamerBlendsItself) {
  const Picture in = Picture::smooth(info_of("RGB", 320, 120));
  const auto through = [&in](const std::string& rest) {
    Pipeline p("appsrc name=source format=time caps=\"" + caps_of(in.info) +
               "\" ! textoverlay text=Gate font-desc=\"Sans 60\" ! " + rest +
               " ! fakesink name=sink");
    Picture out;
    p.watch("sink", [&](GstBuffer* buffer) {
      EXPECT_EQ(gst_buffer_get_video_overlay_composition_meta(buffer), nullptr);
      out = to_picture(buffer, in.info);
    });
    const Buffer buffer = to_buffer(in);
    buffer->pts = 0;
    GstFlowReturn flow = GST_FLOW_OK;
    gst_element_set_state(p.get(), GST_STATE_PAUSED);
    g_signal_emit_by_name(p.get("source"), "push-buffer", buffer.get(), &flow);
    g_signal_emit_by_name(p.get("source"), "end-of-stream", &flow);
    EXPECT_EQ(p.play(), "");
    return out;
  };
  const Picture ours = through("cloverlay ! video/x-raw");
  EXPECT_GT(max_difference(ours, in), 50);
  EXPECT_LE(max_difference(ours, through("video/x-raw")), 1);
}

TEST(Overlay, OutlinesRegions) {
  Harness h("cloverlay draw-regions=true color=0xff000000", caps_of(white().info));
  const Buffer in = to_buffer(white());
  gst_buffer_add_video_region_of_interest_meta(in.get(), "face", 10, 10, 30, 20);
  EXPECT_EQ(black_pixels(h, in), 30 * 20 - 26 * 16);
}

TEST(Recorder, UploadsEachFrameOnceAndDownloadsOnlyWhatIsRead) {
  device();
  shim::disguise({.separate_memory = true});
  constexpr guint64 frames = 6;
  std::string line =
      "clcompositor name=mosaic layout=grid ! fakesink name=screen cltensor name=tensor width=32 "
      "height=32 ! fakesink name=detector";
  for (int i = 0; i < 2; ++i) {
    line += text(" videotestsrc num-buffers=", frames, " ! ", caps_of(white(160, 120).info),
                 " ! cldenoise name=denoise", i, " ! clmask regions=\"0 0 0.3 0.3\" name=mask", i,
                 " ! textoverlay text=Gate ! cloverlay name=overlay", i, " ! tee name=tee", i,
                 " tee", i, ". ! queue ! fakesink name=encoder", i, " tee", i,
                 ". ! queue ! mosaic. tee", i, ". ! queue ! tensor.");
  }
  Pipeline p(line);
  for (const char* reader : {"detector", "encoder0"}) {
    p.watch(reader, [](GstBuffer* buffer) {
      guint8 byte = 0;
      gst_buffer_extract(buffer, 0, &byte, 1);
    });
  }
  ASSERT_EQ(p.play(), "");
  using Transfers = std::pair<guint64, guint64>;
  // An overlay uploads its text once.
  const std::map<std::string, Transfers> expected{
      {"denoise0", {frames, 0}}, {"mask0", {0, 0}},  {"overlay0", {1, frames}},
      {"overlay1", {1, 0}},      {"mosaic", {0, 0}}, {"tensor", {0, frames}}};
  for (const auto& [name, transfers] : expected) {
    GstElement* element = p.get(name.c_str());
    EXPECT_EQ(Transfers(statistic(element, "uploads"), statistic(element, "downloads")), transfers)
        << name;
  }
}

}  // namespace
}  // namespace clcam::test
