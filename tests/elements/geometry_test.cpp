// What must follow the picture when it moves: shapes, clicks and metas.
#include <opencv2/imgproc.hpp>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo frame() { return info_of("GRAY8", 96, 64); }
constexpr const char* square = "video/x-raw,width=192,height=192,pixel-aspect-ratio=1/1";

TEST(CropMeta, OfAnotherShapeThanTheCapsIsNotStretched) {
  Picture picture = Picture::flat(frame(), 0);
  picture.c[0](cv::Rect(16, 24, 8, 8)) = 255;
  for (const char* element : {"clmedian", "clconvertscale", "clwarp", "clprogram"}) {
    const Buffer in = to_buffer(HostFrame(picture));
    GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(in.get());
    std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(8, 0, 24, 64);
    gst_buffer_add_video_region_of_interest_meta(in.get(), "square", 16, 24, 8, 8);
    const Buffer out = Harness(element, caps_of(frame())).process(in);
    const cv::Rect found = cv::boundingRect(to_picture(out.get(), frame()).c[0] > 127);
    EXPECT_EQ(found.width, found.height) << element;
    const auto* box = gst_buffer_get_video_region_of_interest_meta(out.get());
    EXPECT_EQ(cv::Rect(box->x, box->y, box->w, box->h), found) << element;
  }
}

TEST(Warp, KeepsSquarePixelsInAnOutputOfAnotherShape) {
  Harness h("clwarp", caps_of(frame()), "video/x-raw,width=160,height=90");
  ASSERT_TRUE(h.process(to_buffer(Picture::random(frame()))));
  EXPECT_EQ(h.output_field("pixel-aspect-ratio"), "1/1");
}

TEST(Navigation, ReachesUpstreamAtThePlaceThatWasClicked) {
  Picture picture = Picture::flat(frame(), 0);
  picture.c[0](cv::Rect(38, 20, 4, 4)) = 255;
  for (const char* element :
       {"clconvertscale", "clconvertscale crop-left=20 video-direction=90r",
        "clwarp lens=fisheye intrinsics=\"60 60 47 31\" rotation=\"5 5 30\""}) {
    Harness h(element, caps_of(frame()), square);
    const cv::Moments spot = cv::moments(
        to_picture(h.process(to_buffer(picture)).get(), info_of("GRAY8", 192, 192)).c[0]);
    gst_harness_push_upstream_event(
        h.get(),
        gst_navigation_event_new_mouse_button_press(
            1, spot.m10 / spot.m00 + 0.5, spot.m01 / spot.m00 + 0.5, GST_NAVIGATION_MODIFIER_NONE));
    Point click;
    while (GstEvent* event = gst_harness_try_pull_upstream_event(h.get())) {
      if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION)
        gst_navigation_event_get_coordinates(event, &click.x, &click.y);
      gst_event_unref(event);
    }
    EXPECT_NEAR(click.x, 40, 0.1) << element;
    EXPECT_NEAR(click.y, 22, 0.1) << element;
  }
}

TEST(Metas, OfOverlaysMoveThroughACropAndALetterbox) {
  const Buffer pixels = to_buffer(HostFrame(info_of("BGRA", 8, 4)));
  GstVideoOverlayRectangle* subtitle = gst_video_overlay_rectangle_new_raw(
      pixels.get(), 40, 20, 8, 4, GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
  GstVideoOverlayComposition* overlay = gst_video_overlay_composition_new(subtitle);
  const Buffer in = to_buffer(Picture::random(frame()));
  gst_buffer_add_video_overlay_composition_meta(in.get(), overlay);
  gst_video_overlay_composition_unref(overlay);
  gst_video_overlay_rectangle_unref(subtitle);

  const auto place_after = [&in](const char* element, const std::string& offer) {
    const Buffer out = Harness(element, caps_of(frame()), offer).process(in);
    std::tuple<gint, gint, guint, guint> place;
    auto& [x, y, width, height] = place;
    if (const auto* moved = gst_buffer_get_video_overlay_composition_meta(out.get())) {
      gst_video_overlay_rectangle_get_render_rectangle(
          gst_video_overlay_composition_get_rectangle(moved->overlay, 0), &x, &y, &width, &height);
    }
    return place;
  };
  EXPECT_EQ(place_after("clconvertscale crop-top=16", square), std::tuple(80, 48 + 8, 16U, 8U));
  EXPECT_EQ(place_after("clconvertscale video-direction=horiz", "video/x-raw"),
            std::tuple(40, 20, 8U, 4U));
}

#if GST_CHECK_VERSION(1, 28, 0)
/// A meta of one point, which moves as those of the analytics library do.
struct PointMeta {
  GstMeta meta;
  gint x, y;
};

const GstMetaInfo* point_meta_info() {
  static std::array<const gchar*, 4> tags{GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                          GST_META_TAG_VIDEO_ORIENTATION_STR, nullptr};
  static const GstMetaInfo* info = gst_meta_register(
      gst_meta_api_type_register("PointMetaAPI", tags.data()), "PointMeta", sizeof(PointMeta),
      [](GstMeta*, gpointer, GstBuffer*) -> gboolean { return TRUE; }, nullptr,
      [](GstBuffer* out, GstMeta* meta, GstBuffer*, GQuark type, gpointer data) -> gboolean {
        if (!GST_VIDEO_META_TRANSFORM_IS_MATRIX(type)) return FALSE;
        auto* moved = reinterpret_cast<PointMeta*>(gst_buffer_add_meta(out, meta->info, nullptr));
        moved->x = reinterpret_cast<PointMeta*>(meta)->x;
        moved->y = reinterpret_cast<PointMeta*>(meta)->y;
        return gst_video_meta_transform_matrix_point(
            static_cast<GstVideoMetaTransformMatrix*>(data), &moved->x, &moved->y);
      });
  return info;
}

TEST(Metas, ThatGStreamerCanTransformMoveThroughACropATurnAndALetterbox) {
  Harness h("clconvertscale crop-top=16 video-direction=90r", caps_of(frame()), square);
  const Buffer in = to_buffer(Picture::random(frame()));
  auto* point =
      reinterpret_cast<PointMeta*>(gst_buffer_add_meta(in.get(), point_meta_info(), nullptr));
  std::tie(point->x, point->y) = std::tuple(40, 20);
  const Buffer out = h.process(in);
  point = reinterpret_cast<PointMeta*>(gst_buffer_get_meta(out.get(), point_meta_info()->api));
  ASSERT_NE(point, nullptr);
  EXPECT_EQ(std::tuple(point->x, point->y), std::tuple(48 + 2 * 44, 80));
}
#endif

}  // namespace
}  // namespace clcam::test
