#include "roles.hpp"

#include <algorithm>

namespace clcam::gst {
namespace {

/// The pieces between any of the separators, trimmed and in lower case.
std::vector<std::string> pieces(const std::string& list, const char* separators) {
  std::vector<std::string> all;
  gchar** parts = g_strsplit_set(list.c_str(), separators, -1);
  for (gchar** part = parts; *part != nullptr; ++part) {
    if (*g_strstrip(*part) != '\0') all.push_back(take_string(g_utf8_strdown(*part, -1)));
  }
  g_strfreev(parts);
  return all;
}

/// A blank may be part of a type, as in "traffic light", or may part two. Both readings count.
bool is_listed(const std::string& list, GQuark type) {
  const char* name = g_quark_to_string(type);
  const std::string wanted = take_string(g_utf8_strdown(name != nullptr ? name : "", -1));
  return std::ranges::any_of(std::array{",;\n", ",; \t\n"}, [&](const char* separators) {
    const auto listed = pieces(list, separators);
    return std::ranges::count(listed, wanted) + std::ranges::count(listed, "*") > 0;
  });
}

}  // namespace

Snapshot with_role(const Snapshot& parameters, Parameter::Role role, const ValueOrNumbers& value) {
  const Parameter* parameter = parameters.type().parameter_for(role);
  return parameter != nullptr ? parameters.with(parameter->name, value) : parameters;
}

Rect visible_part(GstBuffer* buffer, Size whole) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  if (crop == nullptr) return {0, 0, whole.width, whole.height};
  return {static_cast<int>(crop->x), static_cast<int>(crop->y), static_cast<int>(crop->width),
          static_cast<int>(crop->height)};
}

std::optional<Rect> visible_region(const GstVideoRegionOfInterestMeta& region,
                                   const Rect& visible) {
  const auto clip = [](gint64 value, int start, int length) {
    return static_cast<int>(std::clamp<gint64>(value - start, 0, length));
  };
  // A detector's box that begins left of the frame or above it wraps around in these fields.
  const gint64 x = static_cast<gint32>(region.x);
  const gint64 y = static_cast<gint32>(region.y);
  const int left = clip(x, visible.x, visible.width);
  const int top = clip(y, visible.y, visible.height);
  const int right = clip(x + region.w, visible.x, visible.width);
  const int bottom = clip(y + region.h, visible.y, visible.height);
  if ((right == left && region.w > 0) || (bottom == top && region.h > 0)) return std::nullopt;
  return Rect{left, top, right - left, bottom - top};
}

void add_regions(NumberRows& rows, const Snapshot& parameters, GstBuffer* buffer,
                 const Handler::Input& input) {
  const Parameter* types = parameters.type().parameter_for(Parameter::Role::region_types);
  const std::string list =
      types != nullptr ? std::get<std::string>(parameters.get(types->name)) : "*";
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    const auto box = visible_region(region, input.visible.value());
    if (!box || !is_listed(list, region.roi_type)) continue;
    const auto [x, y, width, height] = Area::of(*box);
    rows.push_back({x, y, width, height, 1.0 * input.number.value()});
  }
}

double field_order_of(GstBuffer* buffer, const Stream& stream, bool plays_backwards) {
  enum { top_first, bottom_first, progressive };
  if (stream.mixed && !GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED))
    return progressive;
  const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&stream.video);
  const bool flag_decides =
      order == GST_VIDEO_FIELD_ORDER_UNKNOWN || stream.mixed || stream.alternate;
  const bool is_top_earlier = flag_decides
                                  ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)
                                  : order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  return is_top_earlier != plays_backwards ? top_first : bottom_first;
}

}  // namespace clcam::gst
