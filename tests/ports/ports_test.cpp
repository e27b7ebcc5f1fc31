// The operations of operations.cpp through C, C++ and GStreamer.
#include "c_chain.hpp"
#include "clcam/chain.hpp"
#include "clcam/pool.hpp"
#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo grey() { return info_of("GRAY8", 96, 64); }

std::vector<std::uint32_t> row_sums(const Picture& picture) {
  std::vector<std::uint32_t> sums(picture.info.height);
  for (int y = 0; y < picture.info.height; ++y)
    sums[y] = static_cast<std::uint32_t>(cv::sum(picture.c[0].row(y))[0]);
  return sums;
}

TEST(TwoInputs, JoinInAChain) {
  const Picture a = Picture::random(grey(), 1);
  const Picture b = Picture::random(grey(), 2);
  const CChain c(grey());
  const auto info = c_info(grey());
  int second = 0;
  int mix = 0;
  check(clcam_chain_add_input(c.chain.get(), &info, &second));
  const std::array parents{CLCAM_INPUT, c.add(second, "median", grey())};
  check(clcam_chain_add_joining(c.chain.get(), parents.data(), 2, "mix", nullptr, &mix));
  check(clcam_chain_set_number(c.chain.get(), mix, "weight[0]", 0.25));
  const HostFrame first(a);
  const HostFrame other(b);
  const HostFrame out(grey());
  c.process(c_buffer(first), {{mix, c_buffer(out)}}, [&](clcam_request* own) {
    check(clcam_request_add_input(own, second, c_buffer(other).get(), -1));
    check(clcam_request_set_number(own, mix, "weight[1]", 0.75));
  });
  EXPECT_LE(max_difference(out.picture().c[0], 0.25 * a.c[0] + 0.75 * run("median", {}, b).c[0]),
            0.5);

  EXPECT_TRUE(refuses(
      [&] {
        c.process(c_buffer(first), {{mix, c_buffer(out)}});
      },
      "need a buffer for input 1"));
  EXPECT_TRUE(refuses([&] { check(clcam_chain_set_number(c.chain.get(), mix, "weight", 1)); },
                      "as in weight[0]"));
  EXPECT_TRUE(
      refuses([] { CChain(grey()).add(CLCAM_INPUT, "mix", grey()); }, "takes 2 inputs, not 1"));
}

TEST(TwoInputs, MakeAnElementWithRequestPadsThatDownloadsOnlyItsOutput) {
  device();
  shim::disguise({.separate_memory = true});
  const auto source = [](const char* colour, int pad) {
    return text(" videotestsrc num-buffers=5 pattern=solid-color foreground-color=", colour, " ! ",
                caps_of(grey()), " ! clmedian name=median", pad, " ! mix.sink_", pad);
  };
  Pipeline p("clmix name=mix sink_0::weight=0.25 sink_3::weight=1 ! fakesink name=sink" +
             source("0xffffffff", 0) + source("0xff404040", 3));
  std::map<std::string, double> levels;
  for (const char* name : {"median0", "median3"})
    p.watch(name, [&level = levels[name]](GstBuffer* buffer) {
      level = to_picture(buffer, grey()).c[0](9, 9);
    });
  std::vector<double> mixed;
  p.watch("sink",
          [&](GstBuffer* buffer) { mixed.push_back(to_picture(buffer, grey()).c[0](9, 9)); });
  ASSERT_EQ(p.play(), "");
  EXPECT_EQ(mixed, std::vector(5, std::nearbyint(0.25 * levels["median0"] + levels["median3"])));
  EXPECT_EQ(statistic(p.get("mix"), "uploads") + statistic(p.get("median0"), "downloads"), 0U);
}

TEST(Data, ComesOutOfAChainWithAnArrayOfResults) {
  const Picture picture = Picture::random(grey());
  const CChain c(grey());
  int step = 0;
  check(clcam_chain_add(c.chain.get(), CLCAM_INPUT, "rowsums", nullptr, &step));
  EXPECT_TRUE(refuses(
      [&] {
        CChain wrong(grey());
        wrong.add(CLCAM_INPUT, "rowsums", grey());
        check(clcam_chain_prepare(wrong.chain.get()));
      },
      "gives uint32 64x1x1x1"));
  auto info = CLCAM_INIT(clcam_frame_info);
  check(clcam_chain_get_frame_info(c.chain.get(), step, &info));
  EXPECT_EQ(text(info.format, ' ', info.width, ' ', info.height, ' ', info.outer[0]),
            "uint32 64 1 1");
  std::vector<std::uint32_t> sums(64);
  const CBuffer out = created(clcam_buffer_release, clcam_buffer_wrap_contiguous, &info,
                              sums.data(), 4 * sums.size(), 0);
  const CRequest request = c.process(c_buffer(HostFrame(picture)), {{step, out}});
  EXPECT_EQ(sums, row_sums(picture));

  std::vector<double> first(2);
  std::size_t count = 0;
  check(clcam_request_get_numbers(request.get(), step, "first-sums", first.data(), 2, &count));
  EXPECT_EQ(count, 3U);
  EXPECT_EQ(first, std::vector<double>(sums.begin(), sums.begin() + 2));
}

TEST(Data, ComesOutOfAnElementAsATensor) {
  const Picture picture = Picture::random(grey());
  Harness h("clrowsums", caps_of(grey()));
  const Buffer in = to_buffer(picture);
  in->pts = GST_SECOND;
  const Buffer out = h.process(in);
  ASSERT_TRUE(out) << h.message();
  EXPECT_EQ(h.output_field("types") + ' ' + h.output_field("framerate"), "uint32 30/1");
  EXPECT_NE(h.output_field("dimensions").find("64:1:1:1"), std::string::npos);
  std::vector<std::uint32_t> sums(gst_buffer_get_size(out.get()) / 4);
  gst_buffer_extract(out.get(), 0, sums.data(), 4 * sums.size());
  EXPECT_EQ(sums, row_sums(picture));
  EXPECT_EQ(out->pts, GST_SECOND);
}

TEST(NeighbouringFrames, OutliveTheCallersBufferAndDelayTheOutput) {
  Handler trail("trail", device());
  const Frame in = Pool(device()).acquire(grey());
  const Frame out = Pool(device()).acquire(grey());
  std::vector<std::pair<double, std::int64_t>> seen;
  for (int i = 1; i <= 5; ++i) {
    MappedFrame(in, Access::write).row(0, 0)[0] = i;
    const Results results = trail.process({trail.parameters(), {{in}}, out, 100L * i});
    seen.emplace_back(from_device(out).c[0](0, 0), results.timing().timestamp_ns);
  }
  EXPECT_EQ(seen, (decltype(seen){{11, 100}, {12, 100}, {13, 100}, {14, 200}, {25, 300}}));
}

TEST(NeighbouringFrames, GiveAnElementLatencyAndAreDrainedAtTheEnd) {
  Harness h("cltrail", caps_of(grey()));
  for (int i = 1; i <= 5; ++i) {
    const Buffer in = to_buffer(Picture::flat(grey(), i));
    in->pts = i * GST_SECOND;
    gst_harness_push(h.get(), gst_buffer_ref(in.get()));
  }
  EXPECT_EQ(gst_harness_query_latency(h.get()), 66666667U);
  EXPECT_EQ(gst_harness_buffers_in_queue(h.get()), 3U);
  gst_harness_push_event(h.get(), gst_event_new_eos());
  std::vector<std::pair<double, GstClockTime>> seen;
  while (const Buffer out = own(gst_harness_try_pull(h.get())))
    seen.emplace_back(to_picture(out.get(), grey()).c[0](9, 9), out->pts / GST_SECOND);
  EXPECT_EQ(seen, (decltype(seen){{13, 1}, {14, 2}, {25, 3}, {35, 4}, {45, 5}}));
}

}  // namespace
}  // namespace clcam::test
