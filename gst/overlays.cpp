#include "overlays.hpp"

namespace clcam::gst {

NumberRows Overlays::add_to(Handler::Request& request, GstBuffer* buffer) {
  const Rect visible = request.inputs.front().visible.value();
  std::map<guint, Frame> shown;
  NumberRows places;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &state, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE)) {
    GstVideoOverlayComposition* overlay =
        reinterpret_cast<GstVideoOverlayCompositionMeta*>(meta)->overlay;
    for (guint i = 0; i < gst_video_overlay_composition_n_rectangles(overlay); ++i) {
      GstVideoOverlayRectangle* rectangle = gst_video_overlay_composition_get_rectangle(overlay, i);
      const guint key = gst_video_overlay_rectangle_get_seqnum(rectangle);
      shown[key] = frames_.contains(key) ? frames_[key] : copy_of(rectangle);
      gint x = 0;
      gint y = 0;
      guint width = 0;
      guint height = 0;
      gst_video_overlay_rectangle_get_render_rectangle(rectangle, &x, &y, &width, &height);
      places.push_back({1.0 * x - visible.x, 1.0 * y - visible.y, 1.0 * width, 1.0 * height});
      request.inputs.push_back({shown[key]});
    }
  }
  frames_ = std::move(shown);
  return places;
}

Frame Overlays::copy_of(GstVideoOverlayRectangle* rectangle) {
  // These have straight alpha, with the rectangle's own opacity in it.
  GstBuffer* pixels = gst_video_overlay_rectangle_get_pixels_unscaled_argb(
      rectangle, GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
  const GstVideoMeta* layout = gst_buffer_get_video_meta(pixels);
  Frame frame = pool_.acquire({&format_named(gst_video_format_to_string(layout->format)),
                               static_cast<int>(layout->width), static_cast<int>(layout->height)});
  const MappedFrame mapped(frame, Access::write);
  for (int y = 0; y < frame.info.height; ++y)
    gst_buffer_extract(pixels, layout->offset[0] + gsize{1} * y * layout->stride[0],
                       mapped.row(0, y), frame.info.row_bytes(0));
  return frame;
}

}  // namespace clcam::gst
