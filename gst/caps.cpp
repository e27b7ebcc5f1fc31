#include "caps.hpp"

#include <gst/allocators/allocators.h>

#include <algorithm>

namespace clcam::gst {
namespace {

constexpr const char* raw_name = "video/x-raw";
constexpr const char* bayer_name = "video/x-bayer";
/// NNStreamer's caps, whose dimensions go from the fastest to the slowest.
constexpr const char* data_name = "other/tensors";

bool is_known_to_gstreamer(const Format& format) {
  if (format.model == Model::bayer)
    return !format.name.ends_with("lsb") && !format.name.ends_with("gige");
  return gst_video_format_from_string(format.name.c_str()) != GST_VIDEO_FORMAT_UNKNOWN;
}

void set_strings(GstStructure* structure, const char* field, const std::vector<std::string>& all) {
  if (all.size() == 1) {
    gst_structure_set(structure, field, G_TYPE_STRING, all[0].c_str(), nullptr);
    return;
  }
  GValue list = G_VALUE_INIT;
  gst_value_list_init(&list, all.size());
  for (const auto& each : all) {
    GValue item = G_VALUE_INIT;
    g_value_set_string(g_value_init(&item, G_TYPE_STRING), each.c_str());
    gst_value_list_append_and_take_value(&list, &item);
  }
  gst_structure_take_value(structure, field, &list);
}

/// The formats that a field allows, all of them if it is absent. `key` gives their spelling there.
template <class Key>
std::vector<const Format*> allowed(const GstStructure* structure, const char* field, Key key) {
  const auto offered = strings_of(structure, field);
  std::vector<const Format*> result;
  for (const Format& format : formats()) {
    if (format.drm.empty() || !is_known_to_gstreamer(format)) continue;
    if (offered.empty() || std::ranges::count(offered, format.*key) > 0) result.push_back(&format);
  }
  return result;
}

template <class Key>
std::vector<std::string> spellings(const std::vector<const Format*>& all, Key key) {
  std::vector<std::string> result;
  result.reserve(all.size());
  for (const Format* format : all) result.emplace_back(format->*key);
  return result;
}

ChromaSite parse_chroma_site(const gchar* written) {
  const auto site = written != nullptr ? gst_video_chroma_site_from_string(written) : 0;
  if (site == GST_VIDEO_CHROMA_SITE_UNKNOWN) return ChromaSite::unknown;
  const bool top = (site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  if ((site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0) {
    return top ? ChromaSite::top_left : ChromaSite::left;
  }
  return top ? ChromaSite::top : ChromaSite::center;
}

double peak_nits(const GstCaps* caps) {
  GstVideoContentLightLevel content;
  if (gst_video_content_light_level_from_caps(&content, caps) != FALSE &&
      content.max_content_light_level > 0) {
    return content.max_content_light_level;
  }
  GstVideoMasteringDisplayInfo display;
  if (gst_video_mastering_display_info_from_caps(&display, caps) == FALSE) return 0;
  return display.max_display_mastering_luminance / 10000.0;
}

void refuse_compression(const GstStructure* structure) {
  for (const char* field : {"arm-afbc", "rfbc"}) {
    const GValue* value = gst_structure_get_value(structure, field);
    if (value == nullptr) continue;
    if (const auto set = take_string(gst_value_serialize(value)); set != "0" && set != "false") {
      fail(Errc::unsupported, "the frames are compressed (", field, '=', set,
           "); set the decoder to linear output");
    }
  }
}

/// Only for caps from data_caps().
Stream parse_data(const GstStructure* structure) {
  Stream stream;
  FrameInfo& info = stream.info;
  info.format = &format_named(strings_of(structure, "types").at(0));
  std::istringstream dimensions(strings_of(structure, "dimensions").at(0));
  dimensions.imbue(std::locale::classic());
  char colon = 0;
  dimensions >> info.width >> colon >> info.height >> colon >> info.outer[0] >> colon >>
      info.outer[1];
  info.validate();
  stream.strides[0] = static_cast<gint>(info.row_bytes(0));
  stream.size = info.row_bytes(0) * info.rows(0);
  return stream;
}

}  // namespace

Owned<GstCaps> data_caps(const FrameInfo* info, const GstCaps* pictures) {
  Owned<GstCaps> caps(gst_caps_new_simple(data_name, "format", G_TYPE_STRING, "static",
                                          "num_tensors", G_TYPE_INT, 1, nullptr));
  if (info != nullptr) {
    const std::string dimensions =
        text(info->width, ':', info->height, ':', info->outer[0], ':', info->outer[1]);
    gst_caps_set_simple(caps.get(), "types", G_TYPE_STRING, info->format->name.c_str(),
                        "dimensions", G_TYPE_STRING, dimensions.c_str(), nullptr);
  }
  if (pictures == nullptr || gst_caps_get_size(pictures) != 1) return caps;
  if (const GValue* rate =
          gst_structure_get_value(gst_caps_get_structure(pictures, 0), "framerate"))
    gst_caps_set_value(caps.get(), "framerate", rate);
  return caps;
}

const GstVideoMeta* layout_meta(GstBuffer* buffer) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  return meta != nullptr && meta->n_planes > 0 ? meta : nullptr;
}

bool has_dma_buf_feature(const GstCaps* caps, guint index) {
  const GstCapsFeatures* features = gst_caps_get_features(caps, index);
  return gst_caps_features_is_any(features) == FALSE &&
         gst_caps_features_contains(features, GST_CAPS_FEATURE_MEMORY_DMABUF) != FALSE;
}

std::vector<std::string> strings_of(const GstStructure* structure, const char* field) {
  const GValue* value = gst_structure_get_value(structure, field);
  if (value == nullptr) return {};
  if (G_VALUE_HOLDS_STRING(value)) return {g_value_get_string(value)};
  std::vector<std::string> result;
  for (guint i = 0; GST_VALUE_HOLDS_LIST(value) && i < gst_value_list_get_size(value); ++i) {
    const GValue* item = gst_value_list_get_value(value, i);
    if (G_VALUE_HOLDS_STRING(item)) result.emplace_back(g_value_get_string(item));
  }
  return result;
}

Stream Stream::parse(const GstCaps* caps) {
  const auto plain = plain_caps(caps);
  if (gst_caps_get_size(caps) > 0 &&
      gst_structure_has_name(gst_caps_get_structure(caps, 0), data_name) != FALSE)
    return parse_data(gst_caps_get_structure(caps, 0));
  Stream stream;
  stream.alternate = gst_caps_get_size(plain.get()) > 0 &&
                     strings_of(gst_caps_get_structure(plain.get(), 0), "interlace-mode") ==
                         std::vector<std::string>{"alternate"};
  if (stream.alternate)
    gst_caps_set_simple(plain.get(), "interlace-mode", G_TYPE_STRING, "interleaved", nullptr);
  if (gst_caps_is_empty(plain.get()) != FALSE ||
      gst_video_info_from_caps(&stream.video, plain.get()) == FALSE) {
    fail(Errc::unsupported, "cannot read frames of ", take_string(gst_caps_to_string(caps)));
  }
  const GstStructure* structure = gst_caps_get_structure(plain.get(), 0);
  refuse_compression(structure);
  const GstVideoInfo& video = stream.video;
  // GstVideoInfo replaces the whole of a colorimetry that is partly unknown, so read the text.
  const auto colorimetry = strings_of(structure, "colorimetry");
  stream.info = {
      .format = &format_named(strings_of(structure, "format").at(0)),
      .width = video.width,
      .height = video.height,
      .colorimetry = Colorimetry::parse(colorimetry.empty() ? "" : colorimetry[0]),
      .chroma_site = parse_chroma_site(gst_structure_get_string(structure, "chroma-site")),
      .pixel_aspect = video.par_n > 0 ? 1.0 * video.par_n / video.par_d : 1,
      .interlaced = GST_VIDEO_INFO_IS_INTERLACED(&video),
      .peak_nits = peak_nits(plain.get())};
  stream.info.validate();
  // YUV cannot have the RGB matrix. GStreamer then discards the whole label, range included.
  if (stream.info.format->model == Model::yuv && stream.info.colorimetry.matrix == Matrix::rgb) {
    stream.info.colorimetry = {};
  }
  stream.mixed = video.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED;
  stream.dma_buf = has_dma_buf_feature(caps, 0);
  std::ranges::copy(video.offset, stream.offsets.begin());
  std::ranges::copy(video.stride, stream.strides.begin());
  stream.size = video.size;
  if (stream.info.format->model == Model::bayer) {
    stream.strides[0] = GST_ROUND_UP_4(video.width) * stream.info.format->sample_bits() / 8;
    stream.size = static_cast<gsize>(stream.strides[0]) * video.height;
  }
  return stream;
}

bool Stream::has_default_layout(GstBuffer* buffer) const {
  const GstVideoMeta* meta = layout_meta(buffer);
  if (meta == nullptr) return gst_buffer_get_size(buffer) >= size;
  return std::equal(meta->offset, meta->offset + meta->n_planes, offsets.begin()) &&
         std::equal(meta->stride, meta->stride + meta->n_planes, strides.begin()) &&
         gst_buffer_get_size(buffer) >= size;
}

std::string why_refused(const HandlerType& type, const GstCaps* caps) {
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstStructure* structure = gst_caps_get_structure(caps, i);
    const auto names = strings_of(structure, "format");
    if (names.size() != 1) continue;
    if (names[0] == "DMA_DRM") {
      const auto codes = strings_of(structure, "drm-format");
      if (codes.size() != 1 || !allowed(structure, "drm-format", &Format::drm).empty()) continue;
      return text("cl", type.name, " does not take the DRM format ", codes[0],
                  "; it needs a linear layout of one of its formats");
    }
    const auto format = std::ranges::find(formats(), names[0], &Format::name);
    if (format != formats().end() && type.accepts(*format)) continue;
    const bool is_bayer = gst_structure_has_name(structure, bayer_name) != FALSE;
    return text("cl", type.name, " does not take the format ", names[0],
                type.abilities.takes_raw ? ""
                : is_bayer               ? "; put cldebayer before it"
                                         : "; put videoconvert before it");
  }
  return {};
}

Owned<GstCaps> template_caps(const HandlerType& type, GstPadDirection direction) {
  if (direction == GST_PAD_SRC && type.abilities.makes_data) return data_caps(nullptr, nullptr);
  Owned<GstCaps> caps(gst_caps_new_empty());
  // A source that can make any format takes the first group that suits it. 8 bits are the fastest,
  // and the only ones that every user's kernel can hold.
  // Bayer comes last, unless it is what the handler is for.
  const int bayer_group = type.abilities.takes_raw ? 0 : 3;
  const auto group_of = [direction, bayer_group](const Format& format) {
    if (format.model == Model::bayer) return bayer_group;
    return direction == GST_PAD_SINK && format.depth > 8 ? 2 : 1;
  };
  const bool is_like_input = direction == GST_PAD_SINK || type.abilities.keeps_raw;
  for (int group = 0; group < 4; ++group) {
    std::vector<std::string> names;
    for (const Format& format : formats()) {
      if (group_of(format) == group && is_known_to_gstreamer(format) &&
          (is_like_input ? type.accepts(format) : format.writable())) {
        names.push_back(format.name);
      }
    }
    if (names.empty()) continue;
    GstStructure* structure = gst_structure_new_empty(group == bayer_group ? bayer_name : raw_name);
    set_strings(structure, "format", names);
    gst_structure_set(structure, "width", GST_TYPE_INT_RANGE, 1, max_frame_side, "height",
                      GST_TYPE_INT_RANGE, 1, max_frame_side, "framerate", GST_TYPE_FRACTION_RANGE,
                      0, 1, G_MAXINT, 1, nullptr);
    gst_caps_append_structure(caps.get(), structure);
  }
  caps = with_dma_buf(std::move(caps));
  return direction == GST_PAD_SINK ? with_input_features(type, std::move(caps)) : std::move(caps);
}

Owned<GstCaps> with_input_features(const HandlerType& type, Owned<GstCaps> caps) {
  const Abilities& can = type.abilities;
  const guint count = can.draws_overlays || can.deinterlaces ? gst_caps_get_size(caps.get()) : 0;
  for (guint i = 0; i < count; ++i) {
    if (can.deinterlaces && has_dma_buf_feature(caps.get(), i)) continue;
    GstStructure* structure = gst_structure_copy(gst_caps_get_structure(caps.get(), i));
    GstCapsFeatures* features = nullptr;
    if (can.deinterlaces) {
      set_strings(structure, "interlace-mode", {"alternate"});
      features = gst_caps_features_new_single(GST_CAPS_FEATURE_FORMAT_INTERLACED);
    } else {
      features = gst_caps_features_copy(gst_caps_get_features(caps.get(), i));
      gst_caps_features_add(features, GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);
    }
    gst_caps_append_structure_full(caps.get(), structure, features);
  }
  return caps;
}

Owned<GstCaps> plain_caps(const GstCaps* caps) {
  GstCaps* result = gst_caps_new_empty();
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    Owned<GstStructure> structure(gst_structure_copy(gst_caps_get_structure(caps, i)));
    if (strings_of(structure.get(), "format") == std::vector<std::string>{"DMA_DRM"}) {
      // Only a format without a modifier is linear.
      const auto linear = allowed(structure.get(), "drm-format", &Format::drm);
      if (linear.empty()) continue;
      set_strings(structure.get(), "format", spellings(linear, &Format::name));
      gst_structure_remove_field(structure.get(), "drm-format");
    }
    result = gst_caps_merge_structure(result, structure.release());
  }
  return Owned<GstCaps>(result);
}

Owned<GstCaps> with_dma_buf(Owned<GstCaps> plain) {
  Owned<GstCaps> result(gst_caps_copy(plain.get()));
  const auto append = [&result](GstStructure* structure) {
    gst_caps_append_structure_full(result.get(), structure,
                                   gst_caps_features_new_single(GST_CAPS_FEATURE_MEMORY_DMABUF));
  };
  for (guint i = 0; i < gst_caps_get_size(plain.get()); ++i) {
    const GstStructure* structure = gst_caps_get_structure(plain.get(), i);
    if (gst_structure_has_name(structure, raw_name) == FALSE) continue;
    // Without a format, the older caps would also match the newer ones and their modifiers.
    if (gst_structure_has_field(structure, "format") != FALSE)
      append(gst_structure_copy(structure));
    const auto linear = allowed(structure, "format", &Format::name);
    if (linear.empty()) continue;
    GstStructure* modern = gst_structure_copy(structure);
    set_strings(modern, "format", {"DMA_DRM"});
    set_strings(modern, "drm-format", spellings(linear, &Format::drm));
    append(modern);
  }
  return result;
}

std::string caps_name(ChromaSite site) {
  constexpr std::array names{"", "jpeg", "mpeg2", "cosited", "v-cosited"};
  return names.at(static_cast<int>(site));
}

std::string caps_name(const Colorimetry& colorimetry) {
  GstVideoColorimetry parsed;
  gst_video_colorimetry_from_string(&parsed, colorimetry.to_string().c_str());
  return take_string(gst_video_colorimetry_to_string(&parsed));
}

}  // namespace clcam::gst
