#include "metas.hpp"

#include <algorithm>
#include <cmath>

#include "roles.hpp"

namespace clcam::gst {
namespace {

bool has_tag(const GstMeta* meta, const char* tag) {
  return gst_meta_api_type_has_tag(meta->info->api, g_quark_from_static_string(tag)) != FALSE;
}

void copy_meta(GstMeta* meta, GstBuffer* in, GstBuffer* out) {
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  meta->info->transform_func(out, meta, in, g_quark_from_static_string("gst-copy"), &whole);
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

/// How the handler moved the visible part, if it kept straight lines straight and evenly spaced.
struct Placement {
  Rect visible;
  Point origin;  ///< Where its top left corner went,
  Point right;   ///< and the steps for one pixel to the right
  Point down;    ///< and one down.

  [[nodiscard]] Point operator()(double x, double y) const {
    return {origin.x + x * right.x + y * down.x, origin.y + x * right.y + y * down.y};
  }
  [[nodiscard]] bool is_upright() const {
    return right.x > 0 && down.y > 0 && std::abs(right.y) + std::abs(down.x) < 1e-6;
  }
};

bool is_near(Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y) < 0.5; }

std::optional<Placement> placement_of(const Results& results, const Rect& visible) {
  const double width = visible.width;
  const double height = visible.height;
  const auto origin = results.to_output({0, 0});
  const auto right = results.to_output({width, 0});
  const auto down = results.to_output({0, height});
  if (!origin || !right || !down) return std::nullopt;
  const Placement placement{visible,
                            *origin,
                            {(right->x - origin->x) / width, (right->y - origin->y) / width},
                            {(down->x - origin->x) / height, (down->y - origin->y) / height}};
  for (const Point probe : {Point{width, height}, {width / 4, height / 3}}) {
    const auto moved = results.to_output(probe);
    if (!moved || !is_near(*moved, placement(probe.x, probe.y))) return std::nullopt;
  }
  return placement;
}

bool is_plain_scale(const Placement& placement, Size from, Size to) {
  return placement.visible == Rect{0, 0, from.width, from.height} && placement.is_upright() &&
         is_near(placement.origin, {}) &&
         is_near(placement(from.width, from.height), {1.0 * to.width, 1.0 * to.height});
}

/// Moves subtitles and the like with a picture that stays upright.
void move_overlay(GstVideoOverlayComposition* overlay, const Placement& placement, GstBuffer* out) {
  GstVideoOverlayComposition* moved = gst_video_overlay_composition_copy(overlay);
  for (guint i = 0; i < gst_video_overlay_composition_n_rectangles(moved); ++i) {
    GstVideoOverlayRectangle* part = gst_video_overlay_composition_get_rectangle(moved, i);
    gint x = 0;
    gint y = 0;
    guint width = 0;
    guint height = 0;
    gst_video_overlay_rectangle_get_render_rectangle(part, &x, &y, &width, &height);
    const Point corner = placement(x - placement.visible.x, y - placement.visible.y);
    gst_video_overlay_rectangle_set_render_rectangle(
        part, static_cast<gint>(std::lround(corner.x)), static_cast<gint>(std::lround(corner.y)),
        std::max(std::lround(width * placement.right.x), 1L),
        std::max(std::lround(height * placement.down.y), 1L));
  }
  gst_buffer_add_video_overlay_composition_meta(out, moved);
  gst_video_overlay_composition_unref(moved);
}

/// Asks a meta to follow the picture, in the ways that GStreamer has for saying how that moved.
void move_meta(GstMeta* meta, const Placement& placement, GstBuffer* in, const Stream& from,
               GstBuffer* out, const Stream& to) {
  const bool is_plain = is_plain_scale(placement, from.info.size(), to.info.size());
  if (is_plain && from.info.size() == to.info.size()) return copy_meta(meta, in, out);
  GstVideoInfo before = from.video;
  GstVideoInfo after = to.video;
#if GST_CHECK_VERSION(1, 28, 0)
  const auto& [visible, origin, right, down] = placement;
  const auto real = [](double value) { return static_cast<gfloat>(value); };
  GstVideoMetaTransformMatrix matrix{&before,
                                     {visible.x, visible.y, visible.width, visible.height},
                                     &after,
                                     {0, 0, to.info.width, to.info.height},
                                     {{real(right.x), real(down.x), real(origin.x)},
                                      {real(right.y), real(down.y), real(origin.y)},
                                      {0, 0, 1}}};
  if (meta->info->transform_func(out, meta, in, gst_video_meta_transform_matrix_get_quark(),
                                 &matrix) != FALSE)
    return;
#endif
  if (!is_plain) return;
  if (!has_tag(meta, GST_META_TAG_VIDEO_SIZE_STR)) return copy_meta(meta, in, out);
  GstVideoMetaTransform scale{&before, &after};
  meta->info->transform_func(out, meta, in, gst_video_meta_transform_scale_get_quark(), &scale);
}

}  // namespace

void carry_regions_over(const Results& results, int input, const Rect& visible, GstBuffer* in,
                        GstBuffer* out) {
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             in, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    const auto shown = visible_region(region, visible);
    if (const auto moved = shown ? results.map_region(*shown, input) : std::nullopt)
      copy_region(region, *moved, out);
  }
}

void carry_over(const Results& results, GstBuffer* in, const Stream& from, GstBuffer* out,
                const Stream& to, bool has_drawn_overlays) {
  const Rect visible = visible_part(in, from.info.size());
  if (!to.info.is_data()) carry_regions_over(results, 0, visible, in, out);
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
    // Data has no places for a meta to move to.
    if (to.info.is_data() && has_tag(meta, GST_META_TAG_VIDEO_STR)) continue;
    if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) continue;
    if (api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE) {
      if (has_drawn_overlays) continue;
      // Text cannot follow a turn or a lens, so then it keeps its place on the screen.
      const Placement stretched{visible,
                                {},
                                {1.0 * to.info.width / visible.width, 0},
                                {0, 1.0 * to.info.height / visible.height}};
      const auto placement = placement_of(results, visible);
      move_overlay(reinterpret_cast<GstVideoOverlayCompositionMeta*>(meta)->overlay,
                   placement && placement->is_upright() ? *placement : stretched, out);
      continue;
    }
    const bool is_geometric = has_tag(meta, GST_META_TAG_VIDEO_SIZE_STR) ||
                              has_tag(meta, GST_META_TAG_VIDEO_ORIENTATION_STR);
    if (!is_geometric) {
      copy_meta(meta, in, out);
    } else if (const auto placement = placement_of(results, visible)) {
      move_meta(meta, *placement, in, from, out, to);
    }
  }
}

}  // namespace clcam::gst
