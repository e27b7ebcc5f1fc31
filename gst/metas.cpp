#include "metas.hpp"

#include <algorithm>

namespace clcam::gst {
namespace {

bool has_tag(const GstMeta* meta, const char* tag) {
  return gst_meta_api_type_has_tag(meta->info->api, g_quark_from_static_string(tag)) != FALSE;
}

void copy_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out) {
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  meta->info->transform_func(out, meta, in, g_quark_from_static_string("gst-copy"), &whole);
}

std::optional<Rect> moved_region(const Handler& handler, const Rect& visible,
                                 const GstVideoRegionOfInterestMeta& region) {
  const auto clip = [](gint64 value, int start, int length) {
    return static_cast<int>(std::clamp<gint64>(value - start, 0, length));
  };
  const int left = clip(region.x, visible.x, visible.width);
  const int top = clip(region.y, visible.y, visible.height);
  const int right = clip(gint64{region.x} + region.w, visible.x, visible.width);
  const int bottom = clip(gint64{region.y} + region.h, visible.y, visible.height);
  if ((right == left && region.w > 0) || (bottom == top && region.h > 0)) return std::nullopt;
  return handler.map_region({left, top, right - left, bottom - top});
}

void copy_region(GstVideoRegionOfInterestMeta& region, const Rect& to, GstBuffer* out) {
  auto* copy = gst_buffer_add_video_region_of_interest_meta_id(out, region.roi_type, to.x, to.y,
                                                               to.width, to.height);
  copy->id = region.id;
  copy->parent_id = region.parent_id;
  for (const GList* item = region.params; item != nullptr; item = item->next) {
    gst_video_region_of_interest_meta_add_param(copy,
                                                gst_structure_copy(GST_STRUCTURE(item->data)));
  }
}

/// Whether the picture is only stretched: the one change of geometry that other metas can follow.
bool is_plain_scale(const Handler& handler, const Rect& visible, Size from, Size to) {
  if (visible != Rect{0, 0, from.width, from.height}) return false;
  const Rect probe{from.width / 8, from.height / 4, from.width / 4 + 1, from.height / 2 + 1};
  const auto moved = handler.map_region(probe);
  const auto near = [](int actual, int original, int before, int after) {
    return std::abs(actual - 1.0 * original * after / before) <= 1;
  };
  return moved && near(moved->x, probe.x, from.width, to.width) &&
         near(moved->y, probe.y, from.height, to.height) &&
         near(moved->width, probe.width, from.width, to.width) &&
         near(moved->height, probe.height, from.height, to.height);
}

}  // namespace

void carry_over(const Handler& handler, const Rect& visible, GstBuffer* in, const Stream& from,
                GstBuffer* out, const Stream& to) {
  gst_buffer_copy_into(
      out, in, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS),
      0, -1);
  GST_BUFFER_FLAG_UNSET(out, GST_BUFFER_FLAG_GAP);
  if (from.info.interlaced && !to.info.interlaced) {
    GST_BUFFER_FLAG_UNSET(out, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                                   GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  }
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(in, &state)) {
    const GType api = meta->info->api;
    if (meta->info->transform_func == nullptr || api == GST_VIDEO_CROP_META_API_TYPE ||
        has_tag(meta, GST_META_TAG_MEMORY_REFERENCE_STR) ||
        has_tag(meta, GST_META_TAG_MEMORY_STR) ||
        (has_tag(meta, GST_META_TAG_VIDEO_COLORSPACE_STR) && from.info.format != to.info.format)) {
      continue;
    }
    if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
      auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
      if (const auto moved = moved_region(handler, visible, region))
        copy_region(region, *moved, out);
      continue;
    }
    const bool geometric = has_tag(meta, GST_META_TAG_VIDEO_SIZE_STR) ||
                           has_tag(meta, GST_META_TAG_VIDEO_ORIENTATION_STR);
    if (geometric && !is_plain_scale(handler, visible, from.info.size(), to.info.size())) continue;
    if (has_tag(meta, GST_META_TAG_VIDEO_SIZE_STR) && from.info.size() != to.info.size()) {
      GstVideoInfo before = from.video;
      GstVideoInfo after = to.video;
      GstVideoMetaTransform scale{&before, &after};
      meta->info->transform_func(out, meta, in, gst_video_meta_transform_scale_get_quark(), &scale);
    } else {
      copy_meta(meta, in, out);
    }
  }
}

}  // namespace clcam::gst
