// Behaviour over time, and details of single elements.
#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo frame() { return info_of("NV12", 96, 64); }

TEST(Streaming, TakesBayerAsCamerasSendIt) {
  const Picture mosaic = Picture::random(info_of("grbg12le", 96, 64));
  const Picture reference = run("debayer", {}, mosaic);
  for (const char* caps : {"format=grbg12le", "format=grbg12,colorimetry=(string)1:1:1:0"}) {
    Harness h("cldebayer", text("video/x-bayer,width=96,height=64,", caps));
    const Buffer in = to_buffer(mosaic);
    gst_buffer_add_video_meta(in.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY16_LE, 96,
                              64)
        ->n_planes = 0;
    const Buffer out = h.process(in);
    ASSERT_TRUE(out) << h.message();
    EXPECT_EQ(max_difference(to_picture(out.get(), reference.info), reference), 0);
  }
}

TEST(Streaming, ReadsYuvThatIsLabelledSrgbLikeVideoconvert) {
  const FrameInfo rgb = info_of("RGBA", 96, 64);
  const auto by = [&](const char* element) {
    Harness h(element, caps_of(frame()) + ",colorimetry=sRGB", caps_of(rgb));
    return to_picture(h.process(to_buffer(Picture::flat(frame(), {40, 120, 140}))).get(), rgb);
  };
  EXPECT_LE(max_difference(by("clconvertscale"), by("videoconvert")), 3);
}

TEST(Streaming, PassesThroughOnlyWhileThereIsNothingToDo) {
  Harness h("clconvertscale", caps_of(frame()));
  const Picture picture = Picture::random(frame());
  const Buffer in = to_buffer(picture);
  EXPECT_EQ(h.process(in), in);
  EXPECT_EQ(
      max_difference(to_picture(h.process(to_buffer(HostFrame(picture, {32, 0}))).get(), frame()),
                     picture),
      0);
  gst_util_set_object_arg(G_OBJECT(h.element()), "video-direction", "horiz");
  EXPECT_NE(h.process(in), in);
  gst_util_set_object_arg(G_OBJECT(h.element()), "video-direction", "identity");
  EXPECT_EQ(h.process(in), in);
}

TEST(Streaming, KeepsChromaOnLumaAtAnOddCropMeta) {
  Picture ramp = Picture::flat(frame(), {0, 0, 128});
  ramp.c[0].forEach([](double& v, const int* at) { v = 20 + 2 * at[1]; });
  ramp.c[1].forEach([](double& v, const int* at) { v = 21 + 4 * at[1]; });
  for (const char* element : {"clmedian", "clconvertscale"}) {
    const Buffer in = to_buffer(HostFrame(ramp));
    GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(in.get());
    std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(11, 5, 70, 50);
    const Picture out =
        to_picture(Harness(element, caps_of(info_of("NV12", 70, 50))).process(in).get(),
                   info_of("NV12", 70, 50));
    EXPECT_EQ(out.c[0](9, 20), 20 + 2 * 31) << element;
    EXPECT_EQ(out.c[1](9, 10), out.c[0](9, 20) + 1) << element;
  }
}

TEST(Streaming, MovesDetectorBoxesIntoTheLetterbox) {
  const FrameInfo in = info_of("NV12", 1920, 1080);
  Harness h("clconvertscale border-color=0xff727272", caps_of(in),
            "video/x-raw,format=RGBA,width=640,height=640,pixel-aspect-ratio=1/1");
  const Buffer buffer = to_buffer(Picture::flat(in, {235, 128, 128}));
  gst_buffer_add_video_region_of_interest_meta(buffer.get(), "car", 300, 300, 600, 90);
  const Buffer out = h.process(buffer);
  cv::Mat1d reference(640, 640, 0x72);
  reference.rowRange(140, 500) = 255;
  EXPECT_EQ(max_difference(to_picture(out.get(), info_of("RGBA", 640, 640)).c[0], reference), 0);
  const auto* box = gst_buffer_get_video_region_of_interest_meta(out.get());
  EXPECT_EQ(std::tuple(box->x, box->y, box->w, box->h), std::tuple(100U, 240U, 200U, 30U));
}

TEST(Streaming, TreatsEachBufferOfAMixedStreamAsItIsFlagged) {
  Harness h("clmedian", caps_of(frame()) + ",interlace-mode=mixed");
  for (const bool interlaced : {false, true, false}) {
    Picture picture = Picture::random(frame());
    picture.info.interlaced = interlaced;
    const Buffer in = to_buffer(picture);
    if (interlaced) GST_BUFFER_FLAG_SET(in.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
    EXPECT_EQ(max_difference(to_picture(h.process(in).get(), frame()), run("median", {}, picture)),
              0);
  }
}

TEST(Streaming, DropsLateFrames) {
  Harness h("clmedian", caps_of(frame()));
  gst_harness_push_upstream_event(
      h.get(), gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, GST_SECOND));
  for (const int second : {1, 9}) {
    const Buffer in = to_buffer(Picture::random(frame()));
    in->pts = second * GST_SECOND;
    EXPECT_EQ(h.process(in) != nullptr, second == 9);
  }
}

TEST(Streaming, ForgetsHistoryAtASeek) {
  Pipeline p("videotestsrc num-buffers=6 pattern=snow ! " + caps_of(frame()) +
             " ! cldenoise name=denoise sigma=90 ! fakesink name=sink");
  Picture given;
  std::vector<double> errors;
  p.watch("denoise", [&](GstBuffer* buffer) { given = to_picture(buffer, frame()); });
  p.watch("sink", [&](GstBuffer* buffer) {
    errors.push_back(
        max_difference(to_picture(buffer, frame()), run("denoise", {{"sigma", 90.0}}, given)));
  });
  gst_element_set_state(p.get(), GST_STATE_PAUSED);
  gst_element_get_state(p.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
  ASSERT_TRUE(gst_element_seek_simple(p.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SECOND));
  ASSERT_EQ(p.play(), "");
  EXPECT_EQ(errors.at(1), 0);
  EXPECT_GT(errors.at(2), 0);
}

TEST(Properties, StopTheStartIfBadAndAreSkippedWhilePlaying) {
  EXPECT_NE(Pipeline("videotestsrc ! clconvolve kernel=\"1 2; 3\" ! fakesink").play().find("row 2"),
            std::string::npos);
  EXPECT_NE(Pipeline("videotestsrc ! clmedian device=abacus ! fakesink").play().find("abacus"),
            std::string::npos);
  EXPECT_NE(Pipeline("videotestsrc ! clprogram source=\"kernel void a() { mistake; }\" ! fakesink")
                .play()
                .find("mistake"),
            std::string::npos);

  Harness h("clwarp matrix=\"1 0 2 0 1 0\"", caps_of(frame()));
  const Buffer in = to_buffer(Picture::random(frame()));
  const Picture before = to_picture(h.process(in).get(), frame());
  g_object_set(h.element(), "matrix", "0 0 0 0 0 0", nullptr);
  EXPECT_NE(h.message(GST_MESSAGE_WARNING).find("singular"), std::string::npos);
  EXPECT_EQ(max_difference(to_picture(h.process(in).get(), frame()), before), 0);
}

TEST(Properties, MayContradictEachOtherForAMoment) {
  Harness h("clconvertscale crop-right=60", caps_of(frame()));
  const Buffer in = to_buffer(Picture::random(frame()));
  ASSERT_TRUE(h.process(in));
  g_object_set(h.element(), "crop-left", 50, nullptr);
  EXPECT_TRUE(h.process(in));
  EXPECT_NE(h.message(GST_MESSAGE_WARNING).find("leaves nothing"), std::string::npos);
  g_object_set(h.element(), "crop-right", 0, nullptr);
  EXPECT_TRUE(h.process(in));
  EXPECT_EQ(h.output_field("width"), "46");
}

TEST(Streaming, JoinsARunningPipeline) {
  Pipeline p("videotestsrc ! " + caps_of(frame()) + " ! tee name=tee ! fakesink sync=false");
  gst_element_set_state(p.get(), GST_STATE_PLAYING);
  GstElement* median = gst_element_factory_make("clmedian", nullptr);
  GstElement* sink = gst_element_factory_make("fakesink", nullptr);
  g_object_set(sink, "async", FALSE, nullptr);
  gst_bin_add_many(GST_BIN(p.get()), median, sink, nullptr);
  gst_element_link(median, sink);
  // Upstream's first event comes the moment that the pad takes any.
  GstPad* pad = GST_PAD(median->sinkpads->data);
  static const GstPadActivateModeFunction usual = GST_PAD_ACTIVATEMODEFUNC(pad);
  const GstPadActivateModeFunction hasty = [](GstPad* own, GstObject* parent, GstPadMode mode,
                                              gboolean on) {
    if (on != FALSE) gst_pad_send_event(own, gst_event_new_stream_start("early"));
    return usual(own, parent, mode, on);
  };
  gst_pad_set_activatemode_function(pad, hasty);
  for (GstElement* element : {sink, median}) gst_element_sync_state_with_parent(element);
  gst_element_link(p.get("tee"), median);
  EXPECT_TRUE(eventually([&] { return statistic(median, "frames") > 2; }));
}

TEST(Streaming, AnswersQueriesAfterItHasStopped) {
  Harness h("clmedian", caps_of(frame()));
  ASSERT_TRUE(h.process(to_buffer(Picture::random(frame()))));
  gst_element_set_state(h.element(), GST_STATE_READY);
  GstCaps* caps = gst_caps_from_string(caps_of(frame()).c_str());
  GstQuery* query = gst_query_new_allocation(caps, TRUE);
  EXPECT_FALSE(gst_pad_peer_query(h.get()->srcpad, query));
  gst_query_unref(query);
  gst_caps_unref(caps);
  gst_element_set_state(h.element(), GST_STATE_PLAYING);
}

TEST(Properties, ReportKernelTimeWhileProfiling) {
  Pipeline p("videotestsrc num-buffers=3 ! " + caps_of(frame()) +
             " ! clmedian name=on profile=true ! clmedian name=off ! fakesink");
  ASSERT_EQ(p.play(), "");
  EXPECT_GT(statistic(p.get("on"), "kernel-time"), 0U);
  EXPECT_NE(statistic(p.get("on"), "kernel-time"), G_MAXUINT64);
  EXPECT_EQ(statistic(p.get("off"), "kernel-time"), G_MAXUINT64);
}

TEST(Debayer, ReadsDeepPaddedAndPackedRows) {
  const std::vector<std::tuple<const char*, const char*, const char*, std::size_t>> cases = {
      {"bggr14be", "video/x-bayer,format=bggr14be", "", 4},
      {"grbg10p", "video/x-raw,format=GRAY8", " pattern=grbg bit-depth=10 packing=mipi stride=96",
       1}};
  for (const auto& [format, caps, properties, padding] : cases) {
    const Picture raw = Picture::random(info_of(format, 74, 12));
    const HostFrame host(raw, {padding, 0});
    Harness h(text("cldebayer method=fast", properties),
              text(caps, ",width=74,height=12,framerate=30/1"), "video/x-raw,format=RGBA");
    const FrameInfo rgba = info_of("RGBA", 74, 12);
    const Buffer out = h.process(own(gst_buffer_new_memdup(host.bytes.data(), host.bytes.size())));
    ASSERT_TRUE(out) << h.message();
    EXPECT_EQ(max_difference(to_picture(out.get(), rgba),
                             run("debayer", {{"method", "fast"}}, raw, rgba)),
              0)
        << format;
  }
}

}  // namespace
}  // namespace clcam::test
