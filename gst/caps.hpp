// Caps, and the frames that they describe.
#pragma once

#include <gst/video/video.h>

#include <vector>

#include "clcam/handler.hpp"
#include "handles.hpp"

namespace clcam::gst {

/// What fixed caps say about a stream's buffers.
struct Stream {
  FrameInfo info;      ///< The parts of its colour that the caps leave open are unknown.
  bool mixed = false;  ///< Each buffer says whether it is interlaced.
  /// Each buffer has one field. The rest of this describes the frames that two of them make.
  bool alternate = false;
  bool dma_buf = false;
  /// GStreamer's default layout.
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{};
  std::array<gint, GST_VIDEO_MAX_PLANES> strides{};
  gsize size = 0;
  GstVideoInfo video{};  ///< Not for Bayer or data.

  /// Throws if the caps describe something that we cannot read.
  static Stream parse(const GstCaps* caps);
  [[nodiscard]] bool has_default_layout(GstBuffer* buffer) const;
};

/// Names a format in `caps` that the handler does not take, or is empty.
std::string why_refused(const HandlerType& type, const GstCaps* caps);

Owned<GstCaps> template_caps(const HandlerType& type, GstPadDirection direction);

/// Caps for such data, or if `info` is null for any, at the rate of `pictures` if that is given.
Owned<GstCaps> data_caps(const FrameInfo* info, const GstCaps* pictures);

/// The same frames in system memory: without the DMABuf feature, and with `format` in place of
/// `drm-format`. Structures that have no linear format of ours are left out.
Owned<GstCaps> plain_caps(const GstCaps* caps);
/// Plain caps, followed by the same frames in both generations of DMABuf caps.
Owned<GstCaps> with_dma_buf(Owned<GstCaps> plain);

/// Adds the forms of these caps that only this handler's input can have: with overlays attached, or
/// with a field in each buffer.
Owned<GstCaps> with_input_features(const HandlerType& type, Owned<GstCaps> caps);

/// The buffer's video meta, if that says where its planes are. For Bayer, cameras send one with no
/// planes, since GStreamer does not count it as a video format.
const GstVideoMeta* layout_meta(GstBuffer* buffer);

bool has_dma_buf_feature(const GstCaps* caps, guint index);

/// The strings that a field holds, alone or in a list.
std::vector<std::string> strings_of(const GstStructure* structure, const char* field);

std::string caps_name(ChromaSite site);
std::string caps_name(const Colorimetry& colorimetry);

}  // namespace clcam::gst
