// Statistics as an element, and Bayer data on its way through several.
#include <clcam-gst.h>

#include "element.hpp"
#include "raw.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

using Message = std::unique_ptr<GstMessage, void (*)(GstMessage*)>;

Message next_statistics(const Harness& h) {
  return {gst_bus_pop_filtered(GST_ELEMENT_BUS(h.element()), GST_MESSAGE_ELEMENT),
          gst_message_unref};
}

TEST(StatisticsElement, PassesBuffersOnWithAMetaAndAMessage) {
  const FrameInfo info = info_of("GRAY8", 96, 64);
  Harness h("clstatistics zones-x=4 zones-y=2 bins=16", caps_of(info));
  for (const int frame : {1, 2}) {
    const Buffer in = to_buffer(Picture::flat(info, 51 * frame));
    GST_BUFFER_PTS(in.get()) = frame * GST_SECOND;
    const Buffer out = h.process(in);
    EXPECT_EQ(gst_buffer_peek_memory(out.get(), 0), gst_buffer_peek_memory(in.get(), 0));
    std::array<double, 8> green{};
    EXPECT_EQ(clcam_gst_buffer_get_result(out.get(), h.element(), "green", green.data(), 8), 8U);
    EXPECT_NEAR(green[7], 0.2 * frame, 1e-6);

    const Message message = next_statistics(h);
    ASSERT_TRUE(message && gst_message_has_name(message.get(), "clcam-statistics"));
    const GstStructure* fields = gst_message_get_structure(message.get());
    EXPECT_EQ(g_value_get_uint64(gst_structure_get_value(fields, "timestamp")), frame * GST_SECOND);
    for (const char* name : {"red", "green", "blue", "clipped", "focus", "motion"})
      EXPECT_EQ(gst_value_array_get_size(gst_structure_get_value(fields, name)), 8U) << name;
    const GValue* histogram = gst_structure_get_value(fields, "histogram");
    EXPECT_EQ(g_value_get_double(gst_value_array_get_value(histogram, 3 * frame)), 96 * 64);
  }
  g_object_set(h.element(), "post-messages", FALSE, nullptr);
  h.process(to_buffer(Picture::random(info)));
  EXPECT_FALSE(next_statistics(h));
}

TEST(StatisticsElement, DownloadsNoFrame) {
  shim::Disguise separate = shim::usual();
  separate.separate_memory = true;
  shim::disguise(separate);
  Pipeline p(
      "videotestsrc num-buffers=3 ! video/x-raw,format=NV12 ! clbalance name=b hue=0.1 ! "
      "clstatistics name=s ! fakesink");
  ASSERT_EQ(p.play(), "");
  EXPECT_EQ(statistic(p.get("s"), "frames"), 3U);
  for (const char* name : {"b", "s"}) EXPECT_EQ(statistic(p.get(name), "downloads"), 0U);
  EXPECT_EQ(statistic(p.get("s"), "uploads"), 0U);
}

TEST(RawElements, HandBayerOnAsTheHandlersDo) {
  for (const char* format : {"grbg", "rggb12le"}) {
    const double unit = format_named(format).full_scale() / 255;
    const Picture raw = flat_raw(format, cv::Scalar(60, 110, 70) * unit, 96, 64).noisy(4 * unit);
    const HostFrame padded(raw, {.padding = 32});
    const std::string stride = text(" stride=", padded.external.planes[0].stride);
    const Picture wanted = to_rgba({{"develop", "true"}}, run("denoise", {}, raw));
    for (const std::string& line :
         {"clstatistics" + stride + " ! cldenoise", "cldenoise" + stride + " ! clstatistics"}) {
      Harness h(line + " ! cldebayer develop=true", caps_of(raw.info), "video/x-raw,format=RGBA");
      const Buffer out =
          h.process(own(gst_buffer_new_memdup(padded.bytes.data(), padded.bytes.size())));
      ASSERT_TRUE(out) << line << h.message();
      EXPECT_EQ(max_difference(to_picture(out.get(), wanted.info), wanted), 0) << line;
    }
  }
}

}  // namespace
}  // namespace clcam::test
