#include "weaver.hpp"

#include <algorithm>
#include <utility>

#include "buffers.hpp"

namespace clcam::gst {
namespace {

bool is_top(GstBuffer* field) { return GST_BUFFER_FLAG_IS_SET(field, GST_VIDEO_BUFFER_FLAG_TFF); }

void copy_field(GstBuffer* field, const Stream& stream, guint8* frame) {
  GstVideoInfo video;
  gst_video_info_set_interlaced_format(&video, GST_VIDEO_INFO_FORMAT(&stream.video),
                                       GST_VIDEO_INTERLACE_MODE_ALTERNATE, stream.info.width,
                                       stream.info.height);
  const GstVideoMeta* meta = layout_meta(field);
  for (int p = 0; p < stream.info.format->planes(); ++p) {
    const gsize offset = meta != nullptr ? meta->offset[p] : video.offset[p];
    const gsize stride = meta != nullptr ? meta->stride[p] : video.stride[p];
    const gsize bytes = stream.info.row_bytes(p);
    for (gsize y = is_top(field) ? 0 : 1; std::cmp_less(y, stream.info.rows(p)); y += 2) {
      const gsize from = offset + y / 2 * stride;
      if (from < gst_buffer_get_size(field) &&
          gst_buffer_extract(field, from, frame + stream.offsets.at(p) + y * stream.strides.at(p),
                             bytes) == bytes)
        continue;
      const std::string reason =
          "the buffer is too small for a field of " + stream.info.to_string();
      if (may_be_lost(field)) throw LostFrame(reason);
      fail(Errc::invalid_argument, reason);
    }
  }
}

/// What a detector has found in either field is in the frame.
void copy_regions(GstBuffer* field, GstBuffer* frame) {
  gpointer state = nullptr;
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             field, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))
    meta->info->transform_func(frame, meta, field, g_quark_from_static_string("gst-copy"), &whole);
}

}  // namespace

Owned<GstBuffer> Weaver::add(Owned<GstBuffer> field, const Stream& stream, Allocator& allocator) {
  if (!first_ || is_top(first_.get()) == is_top(field.get()) ||
      GST_BUFFER_IS_DISCONT(field.get())) {
    first_ = std::move(field);
    return nullptr;
  }
  const Owned<GstBuffer> first = std::move(first_);
  Owned<GstBuffer> frame(gst_buffer_new());
  gst_buffer_copy_into(frame.get(), first.get(), GST_BUFFER_COPY_METADATA, 0, -1);
  if (GstVideoMeta* layout = gst_buffer_get_video_meta(frame.get()))
    gst_buffer_remove_meta(frame.get(), &layout->meta);
  copy_regions(field.get(), frame.get());
  GST_BUFFER_FLAG_UNSET(frame.get(), GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  frame->duration =
      GST_BUFFER_DURATION_IS_VALID(first.get()) ? 2 * first->duration : GST_CLOCK_TIME_NONE;
  gst_buffer_append_memory(frame.get(), allocator.allocate(stream.size).release());

  GstMapInfo map;
  if (gst_buffer_map(frame.get(), &map, GST_MAP_WRITE) == FALSE)
    fail(Errc::io, "cannot map a buffer");
  const std::shared_ptr<void> unmap(
      nullptr, [buffer = frame.get(), &map](void*) { gst_buffer_unmap(buffer, &map); });
  for (GstBuffer* each : {first.get(), field.get()}) copy_field(each, stream, map.data);
  return frame;
}

}  // namespace clcam::gst
