// Our formats against GStreamer's list, and against its own reading of them.
#include <regex>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

std::vector<const GstVideoFormatInfo*> gstreamers_formats() {
  gst_init(nullptr, nullptr);
  guint count = 0;
  const GstVideoFormat* all = gst_video_formats_raw(&count);
  std::vector<const GstVideoFormatInfo*> infos(count);
  std::transform(all, all + count, infos.begin(), gst_video_format_get_info);
  return infos;
}

const Format* ours(const GstVideoFormatInfo& info) {
  const auto found = std::ranges::find(formats(), info.name, &Format::name);
  return found != formats().end() ? &*found : nullptr;
}

/// docs/formats.md gives the same reasons.
bool is_left_out_on_purpose(const GstVideoFormatInfo& info) {
  const std::string name = info.name;
  // A decoder's tiles are its own business. Each has a linear mode, or a converter.
  if (GST_VIDEO_FORMAT_INFO_IS_TILED(&info)) return true;
  // Only PNG and PNM have big-endian samples, and those two formats we take.
  if (name.ends_with("BE")) return true;
  // Palettes, 15-bit RGB, and the layouts of Indeo, FireWire, RTP and QuickTime's RGB.
  return std::regex_match(name, std::regex("RGB8P|RGB15|BGR15|YUV9|YVU9|IYU1|UYVP|r210"));
}

TEST(Formats, AreAllOfGStreamersButThoseLeftOutOnPurpose) {
  for (const GstVideoFormatInfo* info : gstreamers_formats())
    EXPECT_TRUE(ours(*info) != nullptr || is_left_out_on_purpose(*info)) << info->name;
}

TEST(Formats, AreOnEveryElementsPads) {
  for (const std::string& handler : handler_names()) {
    GstElement* element = gst_element_factory_make(("cl" + handler).c_str(), nullptr);
    for (const GstVideoFormatInfo* info : gstreamers_formats()) {
      if (ours(*info) == nullptr) continue;
      GstCaps* caps = gst_caps_from_string(caps_of({ours(*info), 48, 2}).c_str());
      const Abilities& can = handler_type(handler).abilities;
      for (const GList* each = gst_element_get_pad_template_list(element); each != nullptr;
           each = each->next) {
        const auto* pad = static_cast<GstPadTemplate*>(each->data);
        if (pad->direction == GST_PAD_SINK ? can.takes_raw : can.makes_data) continue;
        EXPECT_TRUE(gst_caps_can_intersect(pad->caps, caps)) << handler << ' ' << info->name;
      }
      gst_caps_unref(caps);
    }
    gst_object_unref(element);
  }
}

TEST(Formats, AreLaidOutAsGStreamerSays) {
  constexpr int width = 48;
  for (const GstVideoFormatInfo* theirs : gstreamers_formats()) {
    const Format* format = ours(*theirs);
    if (format == nullptr) continue;
    const Picture picture = Picture::random({format, width, 2});
    const Buffer buffer = to_buffer(picture);
    GstVideoInfo info;
    gst_video_info_set_format(&info, theirs->format, width, 2);
    GstVideoFrame mapped;
    ASSERT_TRUE(gst_video_frame_map(&mapped, &info, buffer.get(), GST_MAP_READ));
    std::array<guint16, 4UL * width> wide{};
    theirs->unpack_func(theirs, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, wide.data(), mapped.data,
                        info.stride, 0, 0, width);
    gst_video_frame_unmap(&mapped);
    for (int c = 0; c < std::ssize(picture.c); ++c) {
      for (int x = 0; x < picture.c[c].cols; ++x) {
        const int at = 4 * x * (width / picture.c[c].cols) + (c + 1) % 4;
        const int bits = static_cast<int>(theirs->depth[c]);
        const int code = format->depth > 8
                             ? wide.at(at) >> (16 - bits)
                             : reinterpret_cast<guint8*>(wide.data())[at] >> (8 - bits);
        ASSERT_EQ(code, std::lround(picture.c[c](0, x) / code_step(*format, c)))
            << format->name << ' ' << c << ' ' << x;
      }
    }
  }
}

TEST(Formats, ThatAreRefusedAreNamed) {
  Harness pushed("clmedian", "video/x-raw,format=RGB8P,width=96,height=64,framerate=30/1");
  EXPECT_EQ(pushed.message(),
            "clmedian does not take the format RGB8P; put videoconvert before it");
  Harness raw("clmedian", caps_of(info_of("rggb", 96, 64)));
  EXPECT_NE(raw.message().find("put cldebayer before it"), std::string::npos);
  Harness tiled(
      "clmedian",
      "video/"
      "x-raw(memory:DMABuf),format=DMA_DRM,drm-format=NV12:0x0100000000000002,width=96,height=64");
  EXPECT_NE(tiled.message().find("NV12:0x0100000000000002"), std::string::npos);
  Harness asked("identity ! clmedian", "video/x-raw,format=YUV9,width=96,height=64,framerate=30/1");
  asked.process(own(gst_buffer_new_allocate(nullptr, 9000, nullptr)));
  EXPECT_NE(asked.message(GST_MESSAGE_WARNING).find("YUV9"), std::string::npos);
  // What can be converted on the way is, without a word.
  EXPECT_EQ(Pipeline("videotestsrc num-buffers=1 ! video/x-raw,format=YUV9 ! videoconvert ! "
                     "clmedian ! fakesink")
                .play(),
            "");
}

TEST(Formats, OfPackedRawDataAreTakenInCaps) {
  for (const auto& [caps_name, packing, really] : {std::tuple{"rggb12p", "none", "rggb12p"},
                                                   {"rggb12p", "gige", "rggb12gige"},
                                                   {"rggb12m", "none", "rggb12p"}}) {
    const Picture raw = Picture::random(info_of(really, 96, 64));
    const HostFrame host(raw);
    Harness h(text("cldebayer method=fast packing=", packing), caps_of(info_of(caps_name, 96, 64)));
    const Buffer out = h.process(own(gst_buffer_new_memdup(host.bytes.data(), host.bytes.size())));
    const Picture reference = run("debayer", {{"method", "fast"}}, raw);
    EXPECT_EQ(max_difference(to_picture(out.get(), reference.info), reference), 0) << really;
    EXPECT_EQ(h.message(GST_MESSAGE_WARNING).empty(), std::string(caps_name) != really);
  }
}

TEST(Formats, OfDevelopedRawDataSayThatTheyAreLinear) {
  const Picture raw = Picture::flat(info_of("rggb12le", 96, 64), 0.18 * 4095);
  Harness alone("cldebayer", caps_of(raw.info));
  ASSERT_TRUE(alone.process(to_buffer(raw)));
  EXPECT_EQ(Colorimetry::parse(alone.output_field("colorimetry")).transfer, Transfer::linear);
  Harness mapped("cldebayer ! cltonemap", caps_of(raw.info));
  EXPECT_NEAR(to_picture(mapped.process(to_buffer(raw)).get(), info_of("RGBA", 96, 64)).c[1](9, 9),
              125, 10);
}

}  // namespace
}  // namespace clcam::test
