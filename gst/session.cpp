#include "session.hpp"

#include "metas.hpp"

namespace clcam::gst {
namespace {

BoundFrame bind_input(BufferBinder& binder, GstBuffer* buffer, const Stream& stream,
                      const FrameInfo& info) try {
  return binder.bind(buffer, stream, info, Access::read);
} catch (const Error& error) {
  const bool admitted = gst_buffer_get_size(buffer) == 0 ||
                        GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) ||
                        GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
  if (admitted && error.code() == Errc::invalid_argument) throw LostFrame(error.what());
  throw;
}

}  // namespace

Session::Session(Handler& handler, const std::shared_ptr<Device>& device, OutputMemory memory)
    : handler_(handler),
      sources_(device, handler.statistics()),
      targets_(device, handler.statistics()),
      inputs_(device),
      outputs_(device, memory) {
  handler_.open(device);
}

Session::~Session() { handler_.open(nullptr); }

FrameInfo Session::input_info(const Stream& stream) const {
  FrameInfo info = stream.info;
  info.orientation = orientation_;
  return info;
}

void Session::set_caps(const GstCaps* in, const GstCaps* out) {
  in_.reset();
  out_ = Stream::parse(out);
  in_ = Stream::parse(in);
  // Downstream will assume GStreamer's defaults for what the caps leave out, and so must we.
  if (handler_.type().abilities.converts) out_.info = out_.info.with_defaults();
  sources_.drain();
  targets_.drain();
  outputs_.reset(out_);
  handler_.reset();
  if (is_idle()) return;
  // A mixed stream may never have an interlaced frame, which some handlers would refuse.
  FrameInfo source = input_info(*in_);
  FrameInfo target = out_.info;
  if (in_->mixed) source.interlaced = target.interlaced = false;
  handler_.configure(source, target);
}

void Session::note_downstream(GstQuery* allocation) {
  downstream_reads_video_meta_ =
      allocation != nullptr &&
      gst_query_find_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
}

std::string Session::doubt() const {
  const Format& format = *in_.value().info.format;
  if (format.model != Model::bayer || !format.name.ends_with('p') ||
      handler_.get("packing") != Value(0.0) || format.depth > 12) {
    return {};
  }
  return text(format.name, " is read as MIPI's packing, but cameras give that name to others too; ",
              "set packing to mipi, to gige for tcamsrc, or to lsb for ic4src");
}

bool Session::is_idle() const try {
  return in_ && (in_->dma_buf || !outputs_.promises_dma_buf()) &&
         handler_.is_idle(input_info(*in_), out_.info);
} catch (const Error&) {
  // Processing says what is wrong with the properties.
  return false;
}

bool Session::can_pass(GstBuffer* buffer) const {
  const bool has_meta = layout_meta(buffer) != nullptr;
  return is_idle() && gst_buffer_get_video_crop_meta(buffer) == nullptr &&
         ((has_meta && downstream_reads_video_meta_) || in_->has_default_layout(buffer));
}

void Session::process(GstBuffer* in, GstBuffer* out) {
  Stream from = in_.value();
  // Defaults follow the size in the caps, whatever is cropped or padded.
  FrameInfo source = handler_.interpret(input_info(from)).with_defaults();
  FrameInfo target = out_.info;
  if (from.mixed) source.interlaced = GST_BUFFER_FLAG_IS_SET(in, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  target.interlaced &= source.interlaced;
  if (handler_.type().abilities.takes_raw) {
    // v4l2src passes on no stride for Bayer, so the user may have to.
    const auto stride = static_cast<gint>(std::get<double>(handler_.get("stride")));
    if (source.format->sample_bits() != from.info.format->sample_bits()) {
      from.strides[0] = static_cast<gint>(source.row_bytes(0));
    }
    if (stride > 0) from.strides[0] = stride;
  }

  Rect visible{0, 0, source.width, source.height};
  if (const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(in)) {
    visible = {static_cast<int>(crop->x), static_cast<int>(crop->y), static_cast<int>(crop->width),
               static_cast<int>(crop->height)};
    if (const GstVideoMeta* whole = layout_meta(in)) {
      source.width = static_cast<int>(whole->width);
      source.height = static_cast<int>(whole->height);
      source.validate();
    }
  }

  const BoundFrame input = bind_input(sources_, in, from, source);
  BoundFrame output = targets_.bind(out, out_, target, Access::write);
  const Size size = handler_.type().abilities.resizes ? visible.size() : target.size();
  handler_.process(input.frame, visible, size, output.frame);
  if (output.loan) {
    // Downstream's own memory carries no event, so the pixels must be there before the push.
    output.loan->deliver();
    output.loan.reset();
    output.given_back.get();
  }
  carry_over(handler_, visible, in, from, out, out_);
}

}  // namespace clcam::gst
