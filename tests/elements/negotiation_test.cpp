// Which caps the elements choose.
#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

/// The chosen values of some fields, after one frame.
std::string chosen(const std::string& line, const FrameInfo& in, const std::string& more,
                   const std::string& offer, const std::vector<const char*>& fields) {
  Harness h(line, caps_of(in) + more, offer);
  if (!h.process(to_buffer(Picture::flat(in, {})))) return "refused";
  std::string values;
  for (const char* field : fields) values += (values.empty() ? "" : " ") + h.output_field(field);
  return values;
}

TEST(Negotiation, ChoosesSizesLikeVideoconvertscale) {
  const FrameInfo in = info_of("NV12", 320, 180);
  for (const char* aspect : {",pixel-aspect-ratio=1/1", ",pixel-aspect-ratio=4/3"}) {
    for (const char* offer :
         {"", ",width=160", ",height=90", ",width=100,height=100",
          ",width=200,pixel-aspect-ratio=1/1", ",width=[16,160],height=[16,160]",
          ",width=[16,160],pixel-aspect-ratio=1/1"}) {
      const auto by = [&](const char* element) {
        return chosen(element, in, aspect, text("video/x-raw", offer),
                      {"width", "height", "pixel-aspect-ratio"});
      };
      EXPECT_EQ(by("clconvertscale"), by("videoconvertscale")) << aspect << offer;
    }
  }
}

TEST(Negotiation, AsksASourceOfAnyFormatForEightBits) {
  Harness h("clprogram", "video/x-raw,format=NV12,width=64,height=32,framerate=30/1",
            "video/x-raw");
  GstCaps* either = gst_caps_from_string("video/x-raw,format={RGBA64_LE,RGBA}");
  GstCaps* choice = gst_caps_fixate(gst_pad_peer_query_caps(h.get()->srcpad, either));
  EXPECT_STREQ(gst_structure_get_string(gst_caps_get_structure(choice, 0), "format"), "RGBA");
  gst_caps_unref(choice);
  gst_caps_unref(either);
}

TEST(Negotiation, KeepsTheDisplayAspectAtAnotherPixelAspect) {
  EXPECT_EQ(chosen("clconvertscale", info_of("NV12", 320, 180), "",
                   "video/x-raw,pixel-aspect-ratio=2/1", {"width", "height"}),
            "160 180");
}

TEST(Negotiation, PrefersTheInputsFormatAndThenFourTwoZero) {
  const auto format = [](const char* in, const char* offers) {
    return chosen("clconvertscale", info_of(in, 64, 48), "",
                  text("video/x-raw,format={", offers, '}'), {"format"});
  };
  EXPECT_EQ(format("YUY2", "NV12,YUY2"), "YUY2");
  EXPECT_EQ(format("YUY2", "Y444,Y42B,NV12,RGBA"), "NV12");
  EXPECT_EQ(format("RGBA", "GRAY8,NV12,RGB,ABGR"), "ABGR");
}

TEST(Negotiation, StatesColourThatDefaultsWouldChange) {
  const std::vector fields{"colorimetry", "chroma-site"};
  EXPECT_EQ(
      chosen("clconvertscale", info_of("NV12", 1920, 1080), "", "video/x-raw,height=480", fields),
      "bt709 mpeg2");
  EXPECT_EQ(chosen("clconvertscale", info_of("NV12", 64, 48, "1:0:0:0"), ",chroma-site=jpeg",
                   "video/x-raw,width=32", fields),
            "1:4:16:4 jpeg");
  EXPECT_EQ(chosen("clwarp", info_of("NV12", 1920, 1080), "", "video/x-raw,height=480", fields),
            "bt709 mpeg2");
}

TEST(Negotiation, PicksWhatSilentCapsMeanFromDownstreamsChoices) {
  EXPECT_EQ(chosen("clmedian", info_of("NV12", 64, 48), "",
                   "video/x-raw,colorimetry={bt709,bt601},pixel-aspect-ratio=[1/9,9/"
                   "1],interlace-mode={interleaved,progressive}",
                   {"colorimetry", "pixel-aspect-ratio", "interlace-mode"}),
            "bt601 1/1 progressive");
}

TEST(Negotiation, KeepsTheShadowsOfFullRangeWithoutAMatrix) {
  const FrameInfo in = info_of("NV12", 64, 48, "1:0:0:0");
  Harness h("clconvertscale", caps_of(in), "video/x-raw,format=RGBA");
  EXPECT_EQ(to_picture(h.process(to_buffer(Picture::flat(in, {9, 128, 128}))).get(),
                       info_of("RGBA", 64, 48))
                .c[1](5, 5),
            9);
}

TEST(Negotiation, LeavesHdrToTheToneMapper) {
  const FrameInfo hdr = info_of("P010_10LE", 64, 48, "bt2100-pq");
  EXPECT_EQ(chosen("clconvertscale", hdr, "", "video/x-raw,format=NV12", {"colorimetry"}),
            "bt2100-pq");
  EXPECT_EQ(chosen("clconvertscale", hdr, "", "video/x-raw,colorimetry=bt709", {}), "refused");
  EXPECT_EQ(chosen("cltonemap", hdr, ",content-light-level=(string)600:100", "",
                   {"format", "colorimetry", "content-light-level"}),
            "NV12 bt709 ");
}

TEST(Negotiation, FollowsCropsTurnsAndTheOrientationTag) {
  const FrameInfo in = info_of("NV12", 64, 48);
  EXPECT_EQ(
      chosen("clconvertscale crop-left=4 video-direction=90r", in, "", "", {"width", "height"}),
      "48 60");
  Harness h("clconvertscale video-direction=auto", caps_of(in));
  gst_harness_push_event(h.get(), gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION,
                                                                     "rotate-90", nullptr)));
  const Picture picture = Picture::random(in);
  EXPECT_EQ(max_difference(to_picture(h.process(to_buffer(picture)).get(), info_of("NV12", 48, 64)),
                           run("convertscale", {{"video-direction", "90r"}}, picture)),
            0);
}

TEST(Negotiation, DropsAFieldOnlyOnDemand) {
  const FrameInfo in = info_of("NV12", 64, 48);
  EXPECT_EQ(chosen("clconvertscale", in, ",interlace-mode=interleaved", "video/x-raw,width=32",
                   {"interlace-mode"}),
            "interleaved");
  EXPECT_EQ(chosen("clconvertscale", in, ",interlace-mode=interleaved",
                   "video/x-raw,interlace-mode=progressive", {"interlace-mode"}),
            "progressive");
}

TEST(Negotiation, RefusesTiledCompressedAndAlternateFrames) {
  gst_init(nullptr, nullptr);
  for (const auto& [caps, accepted] :
       {std::pair{"video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=NV12", TRUE},
        {"video/x-raw(memory:DMABuf),format=NV12", TRUE},
        {"video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=NV12:0x0100000000000002", FALSE},
        {"video/x-raw(format:Interlaced),format=NV12,interlace-mode=alternate", FALSE}}) {
    const Harness h("clmedian", caps_of(info_of("NV12", 64, 48)));
    GstCaps* offer = gst_caps_from_string(text(caps, ",width=64,height=48,framerate=30/1").c_str());
    EXPECT_EQ(gst_pad_peer_query_accept_caps(h.get()->srcpad, offer), accepted) << caps;
    gst_caps_unref(offer);
  }
  Harness h("clmedian", caps_of(info_of("NV12", 64, 48)) + ",arm-afbc=1");
  EXPECT_FALSE(h.process(to_buffer(Picture::flat(info_of("NV12", 64, 48), {}))));
  EXPECT_NE(h.message().find("arm-afbc"), std::string::npos);
}

}  // namespace
}  // namespace clcam::test
