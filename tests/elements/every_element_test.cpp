// What must hold for each element with one sink pad. A new handler is covered without new code
// here.
#include <atomic>
#include <thread>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

bool is_filter(const Abilities& can) { return !can.joins_streams() && !can.makes_data; }

class EveryElement : public testing::TestWithParam<std::string> {
 protected:
  static Settings settings() { return busy_settings(handler_type(GetParam())); }
  static std::string line() {
    // The deinterlacer would pass these progressive frames through.
    return launch_line(GetParam(), settings()) +
           (GetParam() == "deinterlace" ? " output-memory=device" : "");
  }
  static Picture input(int width = 96, int height = 64) {
    return Picture::smooth(usual_input(GetParam(), width, height)).noisy(8);
  }
  /// How far the element's output for a buffer is from the library's for a picture.
  static double error(const Buffer& in, const Picture& picture) {
    const Picture reference = run(GetParam(), settings(), picture);
    Harness h(line(), caps_of(picture.info));
    const Buffer out = h.process(in);
    EXPECT_EQ(h.message(), "");
    EXPECT_EQ(gst_buffer_get_video_crop_meta(out.get()), nullptr);
    return max_difference(to_picture(out.get(), reference.info), reference);
  }
};

TEST_P(EveryElement, GivesTheLibrarysPictureForAnyLayout) {
  const Picture picture = input(75, 41);
  EXPECT_EQ(error(to_buffer(picture), picture), 0);
  EXPECT_EQ(error(to_buffer(HostFrame(picture)), picture), 0);
  const HostFrame padded(picture, {53, 1024});
  EXPECT_EQ(error(to_buffer(padded), picture), 0);
  for (const gsize cut : {gsize{2000}, std::max<gsize>(padded.external.planes[1].offset, 1)}) {
    const Buffer whole = to_buffer(padded);
    const Buffer two = own(gst_buffer_copy_region(
        whole.get(), static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_ALL | GST_BUFFER_COPY_DEEP), 0,
        -1));
    gst_buffer_resize(two.get(), 0, static_cast<gssize>(cut));
    gst_buffer_copy_into(two.get(), whole.get(), GST_BUFFER_COPY_MEMORY, cut, -1);
    EXPECT_EQ(error(two, picture), 0) << cut;
  }
}

TEST_P(EveryElement, TakesCropMetaForARealCrop) {
  const Picture picture = input();
  const Buffer in = to_buffer(HostFrame(picture));
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(in.get());
  std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(10, 6, 70, 50);
  EXPECT_EQ(error(in, picture.cropped({10, 6, 70, 50})), 0);
}

TEST_P(EveryElement, RefusesAShortBuffer) {
  Harness h(line(), caps_of(input().info));
  const Buffer in = to_buffer(input());
  gst_buffer_resize(in.get(), 0, static_cast<gssize>(gst_buffer_get_size(in.get())) - 1);
  EXPECT_FALSE(h.process(in));
  EXPECT_NE(h.message().find("too small"), std::string::npos);
}

TEST_P(EveryElement, SkipsAFrameThatUpstreamHasLost) {
  Harness h(line(), caps_of(input().info));
  for (const auto& [size, flags] :
       {std::pair(0, GstBufferFlags{}), std::pair(0, GST_BUFFER_FLAG_GAP),
        std::pair(100, GST_BUFFER_FLAG_CORRUPTED)}) {
    const Buffer lost = to_buffer(input());
    gst_buffer_resize(lost.get(), 0, size);
    GST_BUFFER_FLAG_SET(lost.get(), flags);
    EXPECT_FALSE(h.process(lost));
    EXPECT_NE(h.message(GST_MESSAGE_WARNING).find("skipped"), std::string::npos);
  }
  const Picture reference = run(GetParam(), settings(), input());
  const Buffer out = h.process(to_buffer(input()));
  ASSERT_TRUE(out);
  EXPECT_EQ(max_difference(to_picture(out.get(), reference.info), reference), 0);
}

TEST_P(EveryElement, KeepsTimestampsFlagsAndMetas) {
  Harness h(line(), caps_of(input().info));
  const Buffer in = to_buffer(input());
  std::tie(in->pts, in->duration, in->offset) = std::tuple(5 * GST_SECOND, GST_SECOND, 150);
  GST_BUFFER_FLAG_SET(in.get(), GST_BUFFER_FLAG_MARKER);
  GstCaps* clock = gst_caps_new_empty_simple("timestamp/x-test");
  gst_buffer_add_reference_timestamp_meta(in.get(), clock, 77, 0);
  gst_caps_unref(clock);
  gst_buffer_add_video_region_of_interest_meta(in.get(), "face", 40, 24, 16, 16)->id = 9;
  const Buffer out = h.process(in);
  EXPECT_EQ(std::tuple(out->pts, out->duration, out->offset),
            std::tuple(in->pts, in->duration, in->offset));
  EXPECT_TRUE(GST_BUFFER_FLAG_IS_SET(out.get(), GST_BUFFER_FLAG_MARKER));
  EXPECT_EQ(gst_buffer_get_reference_timestamp_meta(out.get(), nullptr)->timestamp, 77U);
  const auto* region = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 9);
  EXPECT_EQ(std::pair(2 * region->x + region->w, 2 * region->y + region->h), std::pair(96U, 64U));
}

TEST_P(EveryElement, PostsALateKernelFailure) {
  Harness h(line(), caps_of(input().info));
  shim::fail_kernel(0);
  h.process(to_buffer(input()));
  gst_harness_push_event(h.get(), gst_event_new_eos());
  EXPECT_NE(h.message().find("CL_OUT_OF_RESOURCES"), std::string::npos);
}

TEST_P(EveryElement, PostsEachFailingCallAndWorksAfterARestart) {
  const Picture picture = input(40, 12);
  const Picture reference = run(GetParam(), settings(), picture);
  Harness h(line(), caps_of(picture.info));
  const auto restart = [&] {
    gst_element_set_state(h.element(), GST_STATE_READY);
    gst_element_set_state(h.element(), GST_STATE_PLAYING);
    gst_harness_push_event(h.get(), gst_event_new_stream_start("again"));
  };
  const auto process = [&] {
    gst_harness_set_src_caps_str(h.get(), caps_of(picture.info).c_str());
    return h.process(to_buffer(picture));
  };
  const long faults = fail_each_call([&](const std::function<void()>& arm) {
    restart();
    arm();
    const Buffer out = process();
    gst_harness_push_event(h.get(), gst_event_new_eos());
    shim::fail_call(-1);
    if (const std::string message = h.message(); !message.empty() || !out) {
      EXPECT_TRUE(names_failed_call(message));
      EXPECT_EQ(h.message(), "") << "a second error after " << message;
    } else {
      EXPECT_EQ(max_difference(to_picture(out.get(), reference.info), reference), 0)
          << shim::failed_call();
    }
    restart();
    EXPECT_EQ(max_difference(to_picture(process().get(), reference.info), reference), 0)
        << "after " << shim::failed_call();
  });
  EXPECT_GT(faults, 10);
}

TEST_P(EveryElement, HoldsBackItsSourceBehindAStalledConsumer) {
  Pipeline p(text("videotestsrc ! ", caps_of(input().info), " ! ", line(),
                  " name=ours ! queue name=queue max-size-buffers=4 ! appsink name=sink "
                  "max-buffers=2 sync=false"));
  gst_element_set_state(p.get(), GST_STATE_PLAYING);
  // The sink and the queue are full, and each of the two threads holds one more frame.
  constexpr guint64 held = 2 + 4 + 2;
  ASSERT_TRUE(eventually([&] { return statistic(p.get("ours"), "frames") >= held; }));
  for (int round = 1; round <= 20; ++round) {
    GstSample* sample = nullptr;
    g_signal_emit_by_name(p.get("sink"), "pull-sample", &sample);
    gst_sample_unref(sample);
    ASSERT_TRUE(eventually([&] { return statistic(p.get("ours"), "frames") >= held + round; }));
    EXPECT_EQ(statistic(p.get("ours"), "frames"), held + round);
  }
}

TEST_P(EveryElement, SwitchesSizeWithFlatMemoryAndNoHistory) {
  if (GetParam() == "denoise" && driver_keeps_arguments())
    GTEST_SKIP() << "kernels that run at only some sizes would keep old buffers alive";
  Harness h(line(), caps_of(input().info));
  const std::array pictures{input(), input(40, 24), input(64, 50)};
  const auto cycle = [&](int switches) {
    for (int i = 0; i < switches; ++i) {
      gst_harness_set_src_caps_str(h.get(), caps_of(pictures.at(i % 3).info).c_str());
      ASSERT_TRUE(h.process(to_buffer(pictures.at(i % 3))));
    }
    const Picture reference = run(GetParam(), settings(), pictures[0]);
    gst_harness_set_src_caps_str(h.get(), caps_of(pictures[0].info).c_str());
    EXPECT_EQ(max_difference(to_picture(h.process(to_buffer(pictures[0])).get(), reference.info),
                             reference),
              0);
  };
  cycle(6);
  const auto before = std::pair(shim::counts().live_buffers, open_fd_count());
  cycle(501);
  EXPECT_TRUE(eventually([&] {
    return shim::counts().live_buffers <= before.first + 2 && open_fd_count() <= before.second;
  }));
}

TEST_P(EveryElement, TakesPropertiesFromAnotherThread) {
  Harness h(line(), caps_of(input().info), "video/x-raw,width=96,height=64");
  std::atomic<bool> playing = true;
  std::thread fiddler([&] {
    for (int round = 0; playing; ++round) {
      for (const Parameter& p : handler_type(GetParam()).parameters) {
        // The others would compile, or contradict each other.
        const bool tunable = p.kind == Parameter::Kind::real || p.name.starts_with("crop-");
        if (!tunable || p.read_only() || p.name == "white-level") continue;
        const double value = std::min(std::get<double>(p.initial) + round % 3, p.maximum);
        gst_util_set_object_arg(G_OBJECT(h.element()), p.name.c_str(), text(value).c_str());
      }
      statistic(h.element(), "frames");
      std::this_thread::yield();
    }
  });
  for (int i = 0; i < 60; ++i) EXPECT_TRUE(h.process(to_buffer(input()))) << h.message();
  playing = false;
  fiddler.join();
  EXPECT_EQ(h.output_field("width"), "96");
}

TEST_P(EveryElement, FollowedByAnyOtherEqualsTheTwoApart) {
  const Picture first = run(
      GetParam(), settings(), input(),
      info_of("NV12", 96, 64).derived_from(make(GetParam(), settings())->propose(input().info)));
  for (const HandlerType& next : handler_types()) {
    if (next.abilities.takes_raw || !is_filter(next.abilities)) continue;
    Harness h(
        line() + " ! video/x-raw,format=NV12 ! " + launch_line(next.name, busy_settings(next)),
        caps_of(input().info), "video/x-raw,format=NV12");
    const Picture second = run(next.name, busy_settings(next), first);
    EXPECT_EQ(max_difference(to_picture(h.process(to_buffer(input())).get(), second.info), second),
              0)
        << next.name;
    EXPECT_TRUE(gst_harness_push_event(h.get(), gst_event_new_eos()));
  }
}

INSTANTIATE_TEST_SUITE_P(Elements, EveryElement, testing::ValuesIn(handler_names(is_filter)),
                         parameter_name);

}  // namespace
}  // namespace clcam::test
