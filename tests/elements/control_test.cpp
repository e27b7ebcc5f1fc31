// Changing properties and states while frames flow, and while kernels compile.
#include <future>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo frame() { return info_of("NV12", 96, 64); }

void set(const Harness& h, const char* name, const char* value) {
  gst_util_set_object_arg(G_OBJECT(h.element()), name, value);
}

TEST(Control, StaysInPassthroughForValuesThatDoNotWork) {
  const std::vector<std::array<const char*, 4>> cases = {
      {"clwarp", "lens", "pinhole", "needs a calibration"},
      {"clconvertscale", "crop-left", "200", "leaves nothing"},
      {"clprogram", "source", "kernel void a() { mistake; }", "mistake"}};
  for (const auto& [element, name, value, warning] : cases) {
    Harness h(element, caps_of(frame()));
    const Buffer in = to_buffer(Picture::random(frame()));
    EXPECT_EQ(h.process(in), in);
    set(h, name, value);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(h.process(in), in) << element;
    EXPECT_NE(h.message(GST_MESSAGE_WARNING).find(warning), std::string::npos) << element;
    EXPECT_EQ(h.message(GST_MESSAGE_WARNING), "") << element;
    EXPECT_EQ(h.message(), "") << element;
  }
}

TEST(Control, NeverBringsBackSettingsFromBeforeAPassthrough) {
  Harness h("clwarp zoom=2", caps_of(frame()));
  const Buffer in = to_buffer(Picture::random(frame()));
  EXPECT_NE(h.process(in), in);
  set(h, "zoom", "1");
  EXPECT_EQ(h.process(in), in);
  set(h, "lens", "pinhole");
  EXPECT_EQ(h.process(in), in);
  set(h, "intrinsics", "60 60 48 32");
  EXPECT_NE(h.process(in), in);
}

TEST(Control, TakesPackingBeforeItsBitDepth) {
  const Picture raw = Picture::random(info_of("rggb10p", 96, 64));
  const HostFrame host(raw);
  const FrameInfo rgba = info_of("RGBA", 96, 64);
  Harness h("cldebayer method=fast", caps_of(info_of("GRAY8", 96, 64)), "video/x-raw,format=RGBA");
  const Buffer in = own(gst_buffer_new_memdup(host.bytes.data(), host.bytes.size()));
  const Picture before = to_picture(h.process(in).get(), rgba);
  set(h, "packing", "mipi");
  EXPECT_EQ(max_difference(to_picture(h.process(in).get(), rgba), before), 0);
  EXPECT_NE(h.message(GST_MESSAGE_WARNING).find("bit-depth"), std::string::npos);
  set(h, "bit-depth", "10");
  EXPECT_EQ(max_difference(to_picture(h.process(in).get(), rgba),
                           run("debayer", {{"method", "fast"}}, raw, rgba)),
            0);
}

TEST(Control, TriesNewValuesOnTheBufferAndNotOnlyOnTheCaps) {
  Harness h("clconvertscale", caps_of(frame()), caps_of(frame()));
  const Buffer in = to_buffer(HostFrame(Picture::random(frame())));
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(in.get());
  std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(0, 0, 48, 32);
  const Picture before = to_picture(h.process(in).get(), frame());
  set(h, "crop-left", "60");
  EXPECT_EQ(max_difference(to_picture(h.process(in).get(), frame()), before), 0);
  EXPECT_NE(h.message(GST_MESSAGE_WARNING).find("leaves nothing"), std::string::npos);
}

TEST(Control, KeepsTheHistoryOfAMixedStream) {
  Harness h("cldenoise", caps_of(frame()) + ",interlace-mode=mixed");
  const auto reference = make("denoise");
  for (int i = 1; i <= 4; ++i) {
    Picture picture = Picture::smooth(frame()).noisy(9, i);
    picture.info.interlaced = true;
    const Buffer in = to_buffer(picture);
    GST_BUFFER_FLAG_SET(in.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
    g_object_set(h.element(), "grain", i / 16.0, nullptr);
    reference->set("grain", i / 16.0);
    EXPECT_EQ(max_difference(to_picture(h.process(in).get(), frame()), run(*reference, picture)), 0)
        << i;
  }
}

TEST(Control, LetsALiveStreamFlowOnUntilNewKernelsAreReady) {
  Harness h("clconvertscale", caps_of(frame()));
  gst_harness_set_live(h.get(), TRUE);
  const Picture picture = Picture::random(frame());
  const Buffer in = to_buffer(picture);
  EXPECT_EQ(h.process(in), in);
  shim::hold_builds(true);
  set(h, "crop-left", "16");
  for (int i = 0; i < 5; ++i) EXPECT_EQ(h.process(in), in);
  shim::hold_builds(false);
  Buffer out;
  ASSERT_TRUE(eventually([&] { return (out = h.process(in)) != in; }));
  EXPECT_EQ(max_difference(to_picture(out.get(), info_of("NV12", 80, 64)),
                           picture.cropped({16, 0, 80, 64})),
            0);
}

TEST(Control, MakesOtherStreamsWaitForNewKernels) {
  Harness h("clmedian", caps_of(frame()));
  const Picture picture = Picture::random(frame());
  ASSERT_TRUE(h.process(to_buffer(picture)));
  shim::hold_builds(true);
  set(h, "window", "cross");
  auto out = std::async([&] { return h.process(to_buffer(picture)); });
  EXPECT_EQ(out.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  shim::hold_builds(false);
  EXPECT_EQ(max_difference(to_picture(out.get().get(), frame()),
                           run("median", {{"window", "cross"}}, picture)),
            0);
}

TEST(Control, AnswersAndStopsWhileTheCompilerWorks) {
  device();
  Pipeline p("videotestsrc ! " + caps_of(frame()) +
             " ! clmedian ! clconvertscale name=ours ! video/x-raw,format=RGBA ! fakesink");
  shim::hold_builds(true);
  const long before = shim::counts().builds;
  gst_element_set_state(p.get(), GST_STATE_PLAYING);
  ASSERT_TRUE(eventually([before] { return shim::counts().builds > before; }));
  double scale = -1;
  g_object_get(p.get("ours"), "scale-x", &scale, nullptr);
  EXPECT_EQ(scale, 0);
  EXPECT_EQ(gst_element_set_state(p.get(), GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
  GstBus* bus = gst_element_get_bus(p.get());
  EXPECT_EQ(gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR), nullptr);
  gst_object_unref(bus);
  EXPECT_EQ(gst_element_set_state(p.get(), GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
}

}  // namespace
}  // namespace clcam::test
