#include "weaver.hpp"

#include <algorithm>
#include <utility>

namespace clcam::gst {
namespace {

bool is_top(GstBuffer* field) { return GST_BUFFER_FLAG_IS_SET(field, GST_VIDEO_BUFFER_FLAG_TFF); }

void copy_field(GstBuffer* field, const Stream& stream, guint8* frame) {
  GstVideoInfo video;
  gst_video_info_set_interlaced_format(&video, GST_VIDEO_INFO_FORMAT(&stream.video),
                                       GST_VIDEO_INTERLACE_MODE_ALTERNATE, stream.info.width,
                                       stream.info.height);
  GstVideoFrame mapped;
  if (gst_video_frame_map(&mapped, &video, field, GST_MAP_READ) == FALSE)
    fail(Errc::invalid_argument, "the buffer is too small for a field of ",
         stream.info.to_string());
  for (int p = 0; p < stream.info.format->planes(); ++p) {
    const auto* from = static_cast<const guint8*>(mapped.data[p]);
    for (std::ptrdiff_t y = is_top(field) ? 0 : 1; y < stream.info.rows(p); y += 2)
      std::copy_n(from + y / 2 * mapped.info.stride[p], stream.info.row_bytes(p),
                  frame + stream.offsets.at(p) + y * stream.strides.at(p));
  }
  gst_video_frame_unmap(&mapped);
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
