// The elements that look ahead: cldeinterlace and clstabilize.
#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

using Shown = std::vector<std::pair<GstClockTime, double>>;

FrameInfo grey(int height = 24) { return info_of("GRAY8", 70, height); }
std::string interlaced(const char* mode, const FrameInfo& info = grey()) {
  return caps_of(info) + ",framerate=25/1,interlace-mode=" + mode;
}

Buffer woven(double top, double bottom) {
  Picture picture = Picture::flat(grey(), top);
  for (int y = 1; y < picture.info.height; y += 2) picture.c[0].row(y) = bottom;
  return to_buffer(picture);
}

void push(Harness& h, const Buffer& buffer, int start_ms, int flags = 0, int duration_ms = 40) {
  std::tie(buffer->pts, buffer->duration) =
      std::pair(start_ms * GST_MSECOND, duration_ms * GST_MSECOND);
  GST_BUFFER_FLAG_SET(buffer.get(), flags);
  gst_harness_push(h.get(), gst_buffer_ref(buffer.get()));
}

/// Ends the stream, and gives the time in milliseconds and the first pixel or the second row's of
/// each output.
Shown drain(
    Harness& h, const std::function<int(GstClockTime)>& row = [](GstClockTime) { return 0; }) {
  gst_harness_push_event(h.get(), gst_event_new_eos());
  Shown shown;
  while (const Buffer out = own(gst_harness_try_pull(h.get()))) {
    EXPECT_FALSE(GST_BUFFER_FLAG_IS_SET(out.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED));
    shown.emplace_back(out->pts / GST_MSECOND,
                       to_picture(out.get(), grey()).c[0](row(out->pts / GST_MSECOND), 0));
  }
  return shown;
}

int by_turns(GstClockTime ms) { return static_cast<int>(ms / 20 % 2); }

TEST(Deinterlace, GivesEachFieldItsOwnTimeInEitherOrder) {
  for (const int first : {0, 1}) {
    Harness h("cldeinterlace", interlaced("interleaved"));
    for (int i = 0; i < 2; ++i)
      push(h, woven(100 * i + 50 * first, 100 * i + 50 * (1 - first)), 40 * i,
           first == 0 ? GST_VIDEO_BUFFER_FLAG_TFF : 0);
    EXPECT_EQ(h.output_field("framerate") + ' ' + h.output_field("interlace-mode"),
              "50/1 progressive");
    EXPECT_EQ(gst_harness_query_latency(h.get()), 40 * GST_MSECOND);
    EXPECT_EQ(drain(h, [first](GstClockTime ms) { return by_turns(ms) ^ first; }),
              (Shown{{0, 0}, {20, 50}, {40, 100}, {60, 150}}));
  }
}

TEST(Deinterlace, PlaysBackwards) {
  Harness h("cldeinterlace", interlaced("interleaved"));
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  std::tie(segment.rate, segment.stop) = std::pair(-1.0, GST_SECOND);
  gst_harness_push_event(h.get(), gst_event_new_segment(&segment));
  for (int i = 1; i >= 0; --i)
    push(h, woven(100 * i, 100 * i + 50), 40 * i, GST_VIDEO_BUFFER_FLAG_TFF);
  EXPECT_EQ(drain(h, by_turns), (Shown{{60, 150}, {40, 100}, {20, 50}, {0, 0}}));
}

TEST(Deinterlace, KeepsTheRateForOneFieldAndRemovesTheOther) {
  Harness h("cldeinterlace fields=bottom",
            interlaced("interleaved") + ",field-order=top-field-first");
  for (int i = 0; i < 2; ++i) push(h, woven(160 * i, 160 * i + 80), 40 * i);
  EXPECT_EQ(h.output_field("framerate"), "25/1");
  const Shown shown = drain(h);
  ASSERT_EQ(shown.size(), 2U);
  for (int i = 0; i < 2; ++i) EXPECT_NEAR(shown[i].second, 160 * i + 80, 2);
}

TEST(Deinterlace, LeavesAStillPictureExact) {
  for (const char* format : {"NV12", "UYVY", "P010_10LE"}) {
    const Picture still = Picture::random(info_of(format, 75, 22));
    Harness h("cldeinterlace", interlaced("interleaved", still.info));
    for (int i = 0; i < 3; ++i) push(h, to_buffer(still), 40 * i);
    for (int i = 0; i < 4; ++i)
      EXPECT_EQ(
          max_difference(to_picture(own(gst_harness_try_pull(h.get())).get(), still.info), still),
          0)
          << format;
  }
}

TEST(Deinterlace, PassesProgressiveFramesOfAMixedStream) {
  Harness h("cldeinterlace", interlaced("mixed"));
  push(h, woven(10, 60), 0, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF);
  push(h, woven(200, 120), 40);
  EXPECT_EQ(drain(h, [](GstClockTime ms) { return ms < 40 ? by_turns(ms) : 1 - by_turns(ms); }),
            (Shown{{0, 10}, {20, 60}, {40, 120}, {60, 200}}));
}

TEST(Deinterlace, TakesAFieldInEachBuffer) {
  Harness h("cldeinterlace",
            "video/x-raw(format:Interlaced),format=GRAY8,width=70,height=24,framerate=25/"
            "1,interlace-mode=alternate");
  for (int i = 0; i < 4; ++i)
    push(h, to_buffer(Picture::flat(grey(12), 50 * i)), 20 * i,
         i % 2 == 0 ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD, 20);
  EXPECT_EQ(drain(h, by_turns), (Shown{{0, 0}, {20, 50}, {40, 100}, {60, 150}})) << h.message();
}

TEST(Stabilize, ReportsItsLatencyAndLosesNoFrameWhenThatChanges) {
  Harness h("clstabilize look-ahead=5", interlaced("progressive"));
  Shown expected;
  for (int i = 0; i < 10; ++i) {
    if (i == 3) {
      EXPECT_EQ(gst_harness_query_latency(h.get()), 200 * GST_MSECOND);
    }
    if (i == 7) g_object_set(h.element(), "look-ahead", 2, nullptr);
    push(h, woven(20 * i, 20 * i), 40 * i);
    expected.emplace_back(40 * i, 20 * i);
  }
  EXPECT_EQ(drain(h), expected);
}

TEST(Warp, GivesAPanoramaAndFourViewsFromOneUpload) {
  device();
  shim::disguise({.separate_memory = true});
  std::string line = "videotestsrc num-buffers=3 ! " + caps_of(info_of("NV12", 128, 128)) +
                     " ! clconvertscale name=view5 output-memory=device ! tee name=camera";
  for (int i = 0; i < 5; ++i)
    line += text(" camera. ! queue ! clwarp lens=fisheye mount=ceiling name=view", i,
                 i == 0 ? " projection=equirectangular" : text(" fov=90 tilt=-45 pan=", 90 * i),
                 " ! fakesink");
  Pipeline p(line);
  ASSERT_EQ(p.play(), "");
  guint64 uploads = 0;
  for (int i = 0; i < 6; ++i) uploads += statistic(p.get(text("view", i).c_str()), "uploads");
  EXPECT_EQ(uploads, 3U);
}

}  // namespace
}  // namespace clcam::test
