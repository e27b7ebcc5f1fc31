#include "element.hpp"

#include <regex>

namespace clcam::test {
namespace {

GstVideoInfo video_info(const FrameInfo& info) {
  gst_init(nullptr, nullptr);
  if (info.is_data()) {
    GstVideoInfo rows{};
    rows.stride[0] = static_cast<gint>(info.row_bytes(0));
    rows.size = info.row_bytes(0) * info.rows(0);
    return rows;
  }
  const bool bayer = info.format->model == Model::bayer;
  const std::string name = !bayer                   ? info.format->name
                           : info.format->depth > 8 ? "GRAY16_LE"
                                                    : "GRAY8";
  GstVideoInfo video;
  gst_video_info_set_format(&video, gst_video_format_from_string(name.c_str()),
                            bayer ? GST_ROUND_UP_4(info.width) : info.width, info.height);
  return video;
}

/// Calls `use` with the mapped buffer in the default layout.
template <class Use>
void with_planes(GstBuffer* buffer, const FrameInfo& info, GstMapFlags flags, const Use& use) {
  const GstVideoInfo video = video_info(info);
  GstMapInfo map;
  if (buffer == nullptr || gst_buffer_get_size(buffer) < video.size ||
      gst_buffer_map(buffer, &map, flags) == FALSE) {
    throw std::runtime_error("the buffer is missing, short or cannot be mapped");
  }
  ExternalFrame frame{info};
  for (int p = 0; p < info.format->planes(); ++p) {
    frame.planes.at(p) = {HostMemory{map.data, map.size}, video.offset[p],
                          static_cast<std::size_t>(video.stride[p])};
  }
  use(frame);
  gst_buffer_unmap(buffer, &map);
}

std::string taken(gchar* written) {
  return std::unique_ptr<gchar, decltype(&g_free)>(written, g_free).get();
}

std::string text_of(GstMessage* message) {
  if (message == nullptr) return {};
  GError* error = nullptr;
  if (message->type == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, nullptr);
  if (message->type == GST_MESSAGE_WARNING) gst_message_parse_warning(message, &error, nullptr);
  std::string result = error != nullptr ? error->message : "";
  g_clear_error(&error);
  gst_message_unref(message);
  return result;
}

GstElement* parse(const std::string& line, bool as_bin) {
  gst_init(nullptr, nullptr);
  GError* error = nullptr;
  GstElement* element = as_bin ? gst_parse_bin_from_description(line.c_str(), TRUE, &error)
                               : gst_parse_launch(line.c_str(), &error);
  if (error != nullptr) throw std::runtime_error(line + ": " + error->message);
  return GST_ELEMENT(gst_object_ref_sink(element));
}

}  // namespace

Buffer own(GstBuffer* buffer) {
  return buffer != nullptr ? Buffer(buffer, gst_buffer_unref) : nullptr;
}

std::string caps_of(const FrameInfo& info) {
  return text(info.format->model == Model::bayer ? "video/x-bayer" : "video/x-raw",
              ",format=", info.format->name, ",width=", info.width, ",height=", info.height,
              ",framerate=30/1",
              info.colorimetry == Colorimetry()
                  ? ""
                  : ",colorimetry=(string)" + info.colorimetry.to_string());
}

Buffer to_buffer(const Picture& picture) {
  const gsize size = video_info(picture.info).size;
  Buffer buffer = own(gst_buffer_new_wrapped(g_malloc0(size), size));
  with_planes(buffer.get(), picture.info, GST_MAP_WRITE,
              [&](const ExternalFrame& frame) { pack(picture, frame); });
  return buffer;
}

Buffer to_buffer(const HostFrame& host) {
  const FrameInfo& info = host.external.info;
  GstVideoInfo video = video_info(info);
  for (int p = 0; p < max_planes; ++p) {
    video.offset[p] = host.external.planes.at(p).offset;
    video.stride[p] = static_cast<gint>(host.external.planes.at(p).stride);
  }
  Buffer buffer = own(gst_buffer_new_memdup(host.bytes.data(), host.bytes.size()));
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, video.finfo->format,
                                 info.width, info.height, info.format->planes(), video.offset,
                                 video.stride);
  return buffer;
}

Picture to_picture(GstBuffer* buffer, const FrameInfo& info) {
  Picture picture;
  with_planes(buffer, info, GST_MAP_READ,
              [&](const ExternalFrame& frame) { picture = unpack(frame); });
  return picture;
}

std::string launch_line(const std::string& handler, const Settings& settings) {
  std::string line = "cl" + handler;
  for (const auto& setting : settings) {
    // The library's "name[2]" is a property of a pad.
    const std::string name =
        std::regex_replace(setting.first, std::regex(R"((.*)\[(\d+)\])"), "sink_$2::$1");
    std::visit([&](const auto& value) { line += text(' ', name, "=\"", value, '"'); },
               setting.second);
  }
  return line;
}

guint64 statistic(GstElement* element, const char* name) {
  GstStructure* stats = nullptr;
  g_object_get(element, "stats", &stats, nullptr);
  guint64 value = G_MAXUINT64;
  gst_structure_get_uint64(stats, name, &value);
  gst_structure_free(stats);
  return value;
}

Harness::Harness(const std::string& line, const std::string& in_caps, const std::string& out_caps,
                 GstContext* context) {
  GstElement* element = parse(line, line.find(" ! ") != std::string::npos);
  if (context != nullptr) gst_element_set_context(element, context);
  bus_ = gst_bus_new();
  gst_element_set_bus(element, bus_);
  harness_ = gst_harness_new_with_element(element, "sink", "src");
  gst_object_unref(element);
  // A live stream would not wait for the kernels of a new setting.
  gst_harness_set_live(harness_, FALSE);
  if (!out_caps.empty()) gst_harness_set_sink_caps_str(harness_, out_caps.c_str());
  gst_harness_set_src_caps_str(harness_, in_caps.c_str());
}

Harness::~Harness() {
  gst_bus_set_flushing(bus_, TRUE);
  gst_harness_teardown(harness_);
  gst_object_unref(bus_);
}

Buffer Harness::process(const Buffer& in) {
  gst_harness_push(harness_, gst_buffer_ref(in.get()));
  return own(gst_harness_try_pull(harness_));
}

std::string Harness::output_field(const char* name) const {
  const std::shared_ptr<GstCaps> caps(gst_pad_get_current_caps(harness_->sinkpad),
                                      [](GstCaps* c) { gst_clear_caps(&c); });
  const GValue* value =
      caps ? gst_structure_get_value(gst_caps_get_structure(caps.get(), 0), name) : nullptr;
  if (value == nullptr) return {};
  return G_VALUE_HOLDS_STRING(value) ? g_value_get_string(value)
                                     : taken(gst_value_serialize(value));
}

std::string Harness::message(GstMessageType type) {
  return text_of(gst_bus_pop_filtered(bus_, type));
}

Pipeline::Pipeline(const std::string& line) : pipeline_(parse(line, false)) {}

Pipeline::~Pipeline() {
  gst_element_set_state(pipeline_, GST_STATE_NULL);
  gst_object_unref(pipeline_);
}

std::string Pipeline::play() {
  gst_element_set_state(pipeline_, GST_STATE_PLAYING);
  GstMessage* message =
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline_), 300 * GST_SECOND,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
  return message != nullptr ? text_of(message) : "the pipeline stalled";
}

std::string Pipeline::error() const {
  return text_of(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline_), GST_MESSAGE_ERROR));
}

GstElement* Pipeline::get(const char* name) const {
  if (name == nullptr) return pipeline_;
  GstElement* element = gst_bin_get_by_name(GST_BIN(pipeline_), name);
  gst_object_unref(element);
  return element;
}

void Pipeline::watch(const char* name, std::function<void(GstBuffer*)> visit) const {
  using Visit = decltype(visit);
  gst_pad_add_probe(
      GST_PAD(get(name)->sinkpads->data), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* probe, gpointer data) {
        (*static_cast<Visit*>(data))(GST_PAD_PROBE_INFO_BUFFER(probe));
        return GST_PAD_PROBE_OK;
      },
      new Visit(std::move(visit)), [](gpointer data) { delete static_cast<Visit*>(data); });
}

}  // namespace clcam::test
