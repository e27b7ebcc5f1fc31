// The elements that join streams.
#include <clcam-gst.h>

#include <atomic>

#include "joiner.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo small() { return info_of("NV12", 64, 48); }
Buffer grey(double luma) { return to_buffer(Picture::flat(small(), {luma, 128, 128})); }

class EveryAggregator : public testing::TestWithParam<std::string> {
 protected:
  static Settings settings() { return busy_settings(handler_type(GetParam())); }
  static std::string line() { return launch_line(GetParam(), settings()); }
};

TEST_P(EveryAggregator, GivesTheLibrarysResultForInputsOfAnyKind) {
  const std::vector inputs{Picture::smooth(info_of("NV12", 96, 64, "1:0:0:0")).noisy(8),
                           Picture::random(info_of("RGBA", 37, 21))};
  const Picture reference = run_joined(*make(GetParam(), settings()), inputs);
  EXPECT_EQ(max_difference(Joiner::once(line(), inputs, reference.info), reference), 0);
}

TEST_P(EveryAggregator, JoinsInterlacedAndProgressiveStreamsAtTheFastestRate) {
  Joiner joiner(
      line(), {caps_of(small()) + ",framerate=10/1,interlace-mode=interleaved", caps_of(small())});
  for (int i = 0; i < 6; ++i) joiner.push(1, grey(50), i);
  for (int i = 0; i < 2; ++i) joiner.push(0, grey(50), i, 10);
  joiner.end(0);
  joiner.end(1);
  std::vector<GstClockTime> times;
  while (const Buffer out = joiner.pull()) times.push_back(out->pts / GST_MSECOND);
  EXPECT_EQ(times, (std::vector<GstClockTime>{0, 33, 66, 100, 133, 166})) << joiner.error;
}

TEST_P(EveryAggregator, RefusesAShortBuffer) {
  Joiner joiner(line(), {caps_of(small())});
  const Buffer in = grey(50);
  gst_buffer_resize(in.get(), 0, 100);
  joiner.push(0, in);
  joiner.end(0);
  EXPECT_FALSE(joiner.pull());
  EXPECT_NE(joiner.error.find("too small"), std::string::npos);
}

TEST_P(EveryAggregator, RefusesAStreamWithoutTimes) {
  Pipeline p(text("filesrc blocksize=4608 location=", temporary_file(std::string(4608, 'a')), " ! ",
                  caps_of(small()), " ! ", line(), " ! fakesink"));
  EXPECT_NE(p.play().find("add rawvideoparse"), std::string::npos);
}

TEST_P(EveryAggregator, GoesOnWhileLiveCamerasComeStallAndGo) {
  const std::string camera =
      "videotestsrc is-live=true ! " + caps_of(small()) + ",framerate=100/1 ! valve";
  std::atomic<int> frames = 0;
  const Pipeline p(text(camera, " ! ", line(), " name=joiner ! fakesink name=sink sync=false"));
  p.watch("sink", [&frames](GstBuffer*) { ++frames; });
  const auto flows = [&] {
    return eventually([&, before = frames.load()] { return frames > before + 5; });
  };
  gst_element_set_state(p.get(), GST_STATE_PLAYING);
  ASSERT_TRUE(flows());
  for (int round = 0; round < 3; ++round) {
    GstElement* other =
        gst_parse_bin_from_description((camera + " name=valve").c_str(), TRUE, nullptr);
    gst_bin_add(GST_BIN(p.get()), other);
    ASSERT_TRUE(gst_element_link(other, p.get("joiner")));
    gst_element_sync_state_with_parent(other);
    EXPECT_TRUE(flows());
    g_object_set(p.get("valve"), "drop", TRUE, nullptr);
    EXPECT_TRUE(flows());
    GstPad* pad = gst_pad_get_peer(GST_PAD(other->srcpads->data));
    gst_element_release_request_pad(p.get("joiner"), pad);
    gst_object_unref(pad);
    gst_element_set_state(other, GST_STATE_NULL);
    gst_bin_remove(GST_BIN(p.get()), other);
    EXPECT_TRUE(flows());
  }
  EXPECT_EQ(p.error(), "");
}

INSTANTIATE_TEST_SUITE_P(Elements, EveryAggregator,
                         testing::ValuesIn(handler_names(std::mem_fn(&Abilities::joins_streams))),
                         parameter_name);

/// 1.22's compositor rounds as it blends. That of 1.28 truncates, and so lies further from the
/// formula.
constexpr int truncation = GST_CHECK_VERSION(1, 24, 0) ? 2 : 0;

/// Ours and GStreamer's, with two layers that overlap and that stick out of the frame.
std::pair<Picture, Picture> from_both(const char* background, const char* blend, double alpha,
                                      double most_alpha = 255) {
  std::vector inputs{Picture::random(info_of("RGBA", 70, 40), 1),
                     Picture::random(info_of("RGBA", 45, 33), 2)};
  for (Picture& in : inputs) in.c[3] = cv::min(in.c[3], most_alpha);
  const std::string line = text(
      "compositor background=", background,
      " sink_0::xpos=-7 sink_0::ypos=13 sink_1::xpos=35 sink_1::ypos=-5 sink_1::operator=", blend,
      " sink_1::alpha=", alpha);
  const FrameInfo out = info_of("RGBA", 77, 50);
  return {Joiner::once("cl" + line, inputs, out), Joiner::once(line, inputs, out)};
}

TEST(Compositor, MatchesGStreamersForEachOperator) {
  for (const char* background : {"checker", "black", "white"}) {
    for (const char* blend : {"source", "over", "add"}) {
      const auto [ours, theirs] = from_both(background, blend, background[0] == 'w' ? 0.6 : 1);
      EXPECT_LE(max_difference(ours, theirs), 1 + truncation) << background << ' ' << blend;
    }
  }
}

/// compositor divides by an alpha of 8 bits, so its colours are exact only as far as they show. And
/// its sums of alpha wrap around past 255.
TEST(Compositor, MatchesGStreamersOnATransparentBackground) {
  for (const std::string blend : {"source", "over", "add"}) {
    const auto [ours, theirs] =
        from_both("transparent", blend.c_str(), 1, blend == "add" ? 127 : 255);
    EXPECT_LE(max_difference(ours.c[3], theirs.c[3]), 1) << blend;
    const cv::Mat1d shown = theirs.c[3] / 255;
    for (int c = 0; c < 3; ++c)
      EXPECT_LT(max_difference(ours.c[c].mul(shown), theirs.c[c].mul(shown)), 1.5 + truncation)
          << blend;
  }
}

TEST(Compositor, FollowsZorderAndKeepsAStalledCamerasLastPicture) {
  Joiner joiner("clcompositor sink_0::zorder=5 sink_0::width=32",
                {caps_of(small()), caps_of(small())});
  joiner.push(0, grey(200), 0, 10);
  for (int i = 0; i < 3; ++i) joiner.push(1, grey(50 + i), i);
  joiner.end(0);
  joiner.end(1);
  for (int i = 0; i < 3; ++i) {
    const cv::Mat1d luma = to_picture(joiner.pull().get(), small()).c[0];
    EXPECT_EQ(std::pair(luma(9, 9), luma(9, 50)), std::pair(200.0, 50.0 + i));
  }
}

TEST(Compositor, KeepsThePropertiesOfAPadThatIsLinkedLate) {
  Pipeline p(
      "clcompositor name=mix sink_0::xpos=16 ! fakesink name=sink videotestsrc num-buffers=1 ! " +
      caps_of(small()) + " ! decodebin ! mix.sink_0");
  guint width = 0;
  p.watch("sink",
          [&width](GstBuffer* buffer) { width = gst_buffer_get_video_meta(buffer)->width; });
  ASSERT_EQ(p.play(), "");
  EXPECT_EQ(width, 64U + 16);
}

TEST(Compositor, MovesRegionsWithTheirTiles) {
  Joiner joiner("clcompositor layout=grid", std::vector(4, caps_of(small())));
  for (int i = 0; i < 4; ++i) {
    const Buffer in = grey(50);
    gst_buffer_add_video_region_of_interest_meta(in.get(), "face", 8, 12, 16, 20)->id = i;
    joiner.push(i, in);
    joiner.end(i);
  }
  const Buffer out = joiner.pull();
  const auto* region = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 3);
  EXPECT_EQ(std::tuple(region->x, region->y, region->w, region->h), std::tuple(36U, 30U, 8U, 10U));
}

std::string tensor_field(const Buffer& buffer, const char* name) {
  const GstStructure* fields = gst_custom_meta_get_structure(
      gst_buffer_get_custom_meta(buffer.get(), CLCAM_GST_TENSOR_META));
  const GValue* array = gst_structure_get_value(fields, name);
  std::string all;
  for (guint i = 0; i < gst_value_array_get_size(array); ++i) {
    gchar* number = gst_value_serialize(gst_value_array_get_value(array, i));
    all += text(i > 0 ? " " : "", number);
    g_free(number);
  }
  return all;
}

TEST(Tensor, SaysWhichPadAndTimeEachItemCameFrom) {
  Joiner joiner("cltensor width=32 height=32 layout=nhwc", {caps_of(small()), caps_of(small())});
  joiner.push(0, grey(50), 0, 10);
  for (int i = 1; i < 3; ++i) joiner.push(1, grey(50), i);
  joiner.end(0);
  joiner.end(1);
  EXPECT_EQ(tensor_field(joiner.pull(), "sources"), "0 -1");
  const Buffer out = joiner.pull();
  EXPECT_EQ(tensor_field(out, "sources") + ", " + tensor_field(out, "timestamps"),
            "0 1, 0 33333333");
  EXPECT_EQ(tensor_field(out, "scale-y") + ", " + tensor_field(out, "offset-y"), "0.5 0.5, 4 4");
  EXPECT_STREQ(gst_structure_get_string(gst_caps_get_structure(joiner.caps.get(), 0), "dimensions"),
               "3:32:32:2");
}

TEST(Tensor, KeepsItsSizeWhenTheFirstCameraEnds) {
  const Picture smaller = Picture::smooth(info_of("NV12", 32, 24));
  Joiner joiner("cltensor", {caps_of(small()), caps_of(smaller.info)});
  joiner.push(0, grey(50));
  for (int i = 0; i < 2; ++i) joiner.push(1, to_buffer(smaller), i);
  joiner.end(0);
  joiner.end(1);
  EXPECT_EQ(tensor_field(joiner.pull(), "sources"), "0 1");
  EXPECT_EQ(tensor_field(joiner.pull(), "sources"), "-1 1");
}

TEST(Tensor, GivesEveryRegionOfTheListedTypesAnItem) {
  Joiner joiner("cltensor width=16 height=16 batch-size=2 roi-types=\"Face, traffic light\"",
                {caps_of(small())});
  const Buffer in = grey(50);
  int x = 0;
  for (const char* type : {"face", "car", "traffic light", "face"})
    gst_buffer_add_video_region_of_interest_meta(in.get(), type, x += 10, 4, 8, 8);
  joiner.push(0, in);
  joiner.push(0, grey(50), 1);
  joiner.end(0);
  EXPECT_EQ(tensor_field(joiner.pull(), "boxes"), "10 4 8 8 30 4 8 8");
  EXPECT_EQ(tensor_field(joiner.pull(), "boxes"), "40 4 8 8 0 0 0 0");
  EXPECT_TRUE(GST_BUFFER_FLAG_IS_SET(joiner.pull().get(), GST_BUFFER_FLAG_GAP));
}

}  // namespace
}  // namespace clcam::test
