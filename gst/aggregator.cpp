// The element for a handler with several inputs: a GstVideoAggregator, which lines their frames up
// in time.
//
// That class assumes pictures as output, one for each step in time, and holds a lock while they are
// made. So it is given an empty buffer to put the time in, and the work is done as it pushes that.
#include <gst/video/gstvideoaggregator.h>

#include <algorithm>

#include "element.hpp"
#include "properties.hpp"
#include "reporting.hpp"

namespace clcam::gst {
namespace {

GstAggregatorClass& base_class() {
  return *GST_AGGREGATOR_CLASS(g_type_class_peek(GST_TYPE_VIDEO_AGGREGATOR));
}

using Pads = std::vector<std::pair<int, Owned<GstPad>>>;

/// The sink pads and their numbers, from the lowest `zorder` up.
Pads sink_pads(gpointer element) {
  Pads pads;
  const auto add = [](GstElement*, GstPad* pad, gpointer all) -> gboolean {
    static_cast<Pads*>(all)->emplace_back(input_number(pad), GST_PAD(gst_object_ref(pad)));
    return TRUE;
  };
  gst_element_foreach_sink_pad(GST_ELEMENT(element), add, &pads);
  return pads;
}

/// The base class clears these as the last pad is released, on the application's thread.
GstVideoInfo locked_copy(gpointer element, const GstVideoInfo& info) {
  GST_OBJECT_LOCK(element);
  const GstVideoInfo copy = info;
  GST_OBJECT_UNLOCK(element);
  return copy;
}

/// Tells the session of pads and caps. A pad's `info` is that of its current buffer, while its caps
/// may be ahead of that.
void follow_pads(GstAggregator* element) {
  Session& session = session_of(element);
  std::vector<int> numbers;
  for (const auto& [number, pad] : sink_pads(element)) {
    numbers.push_back(number);
    const GstVideoInfo video = locked_copy(element, GST_VIDEO_AGGREGATOR_PAD(pad.get())->info);
    const auto& known = session.input(number).stream;
    if (video.finfo == nullptr || GST_VIDEO_INFO_FORMAT(&video) == GST_VIDEO_FORMAT_UNKNOWN ||
        (known && gst_video_info_is_equal(&known->video, &video) != FALSE)) {
      continue;
    }
    session.set_input_caps(number, Owned<GstCaps>(gst_video_info_to_caps(&video)).get());
  }
  std::ranges::sort(numbers);
  session.keep_inputs(numbers);
}

/// Notes whether the pad of this number has had a stream, and returns what was noted before.
bool mark_used(gpointer element, int number, bool is_used) {
  State& state = state_of(element);
  const std::lock_guard lock(state.mutex);
  return is_used ? !state.used_pads.insert(number).second : state.used_pads.erase(number) > 0;
}

// Negotiation

GstFlowReturn update_src_caps(GstAggregator* element, GstCaps* /*downstream*/, GstCaps** chosen) {
  const GstFlowReturn flow = attempt(element, [&] {
    Session& session = session_of(element);
    follow_pads(element);
    if (!session.has_any_caps()) return;
    session.update_parameters();
    *chosen = session.choose_output(session.possible_outputs().get()).release();
  });
  return flow == GST_FLOW_OK && *chosen == nullptr ? GST_AGGREGATOR_FLOW_NEED_DATA : flow;
}

/// The base class's version would refuse data, and an output without alpha for an input with it.
/// All that the class needs of the output is its rate.
gboolean negotiated_src_caps(GstAggregator* element, GstCaps* caps) {
  GST_INFO_OBJECT(element, "output caps are %" GST_PTR_FORMAT, caps);
  if (succeeds(element, [&] { session_of(element).set_output_caps(caps); }) == FALSE) return FALSE;
  const GstVideoInfo known = locked_copy(element, GST_VIDEO_AGGREGATOR(element)->info);
  GstVideoInfo video;
  gst_video_info_set_format(&video, GST_VIDEO_FORMAT_GRAY8, 1, 1);
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &video.fps_n,
                             &video.fps_d);
  if (video.fps_n != known.fps_n || video.fps_d != known.fps_d) {
    // It counts frames at one rate, and begins anew from its position after a flush between frames.
    if (session_of(element).lined_up) return gst_pad_mark_reconfigure(element->srcpad), TRUE;
    guint64& position = GST_AGGREGATOR_PAD(element->srcpad)->segment.position;
    const guint64 reached = position;
    base_class().flush(element);
    position = reached;
    const GstClockTime frame = gst_util_uint64_scale(GST_SECOND, video.fps_d, video.fps_n);
    gst_aggregator_set_latency(element, frame, frame);
  }
  GST_OBJECT_LOCK(element);
  GST_VIDEO_AGGREGATOR(element)->info = video;
  GST_OBJECT_UNLOCK(element);
  return TRUE;
}

/// For a segment that is not in time, the base class would give no reason, or end the process.
GstFlowReturn sink_event_pre_queue(GstAggregator* element, GstAggregatorPad* pad, GstEvent* event) {
  const GstSegment* segment = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) gst_event_parse_segment(event, &segment);
  if (segment == nullptr || segment->format == GST_FORMAT_TIME)
    return base_class().sink_event_pre_queue(element, pad, event);
  gst_event_unref(event);
  post(element, GST_MESSAGE_ERROR, Errc::unsupported,
       text(GST_PAD_NAME(pad),
            " has a stream without timestamps; add rawvideoparse, or imagefreeze for a picture"));
  return GST_FLOW_ERROR;
}

/// The base class would refuse to mix interlaced and progressive inputs, and would replace the
/// whole of a colorimetry that is partly unknown.
gboolean sink_event(GstAggregator* element, GstAggregatorPad* pad, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return base_class().sink_event(element, pad, event);
  mark_used(element, input_number(GST_PAD(pad)), true);
  GstCaps* given = nullptr;
  gst_event_parse_caps(event, &given);
  const Owned<GstCaps> caps(gst_caps_copy(given));
  gst_event_unref(event);
  const auto restate = [&caps] {
    const std::string colorimetry =
        Stream::parse(caps.get()).info.with_defaults().colorimetry.to_string();
    GstStructure* structure = gst_caps_get_structure(caps.get(), 0);
    gst_structure_remove_fields(structure, "interlace-mode", "field-order", nullptr);
    gst_structure_set(structure, "colorimetry", G_TYPE_STRING, colorimetry.c_str(), nullptr);
  };
  if (succeeds(element, restate) == FALSE) return FALSE;
  return base_class().sink_event(element, pad, gst_event_new_caps(caps.get()));
}

gboolean decide_allocation(GstAggregator* element, GstQuery* query) {
  const LogScope scope(element);
  return session_of(element).outputs().decide(query)
             ? base_class().decide_allocation(element, query)
             : TRUE;
}

gboolean propose_allocation(GstAggregator* element, GstAggregatorPad* pad, GstQuery* /*decided*/,
                            GstQuery* query) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  if (caps == nullptr || gst_caps_is_fixed(caps) == FALSE) return FALSE;
  return succeeds(
      element, [&] { session_of(element).propose_allocation(input_number(GST_PAD(pad)), query); });
}

/// Each input may be anything that the handler takes, whatever the output is.
gboolean sink_query(GstAggregator* element, GstAggregatorPad* pad, GstQuery* query) {
  if (answer_context_query(element, query)) return TRUE;
  const GstQueryType type = GST_QUERY_TYPE(query);
  if (type != GST_QUERY_CAPS && type != GST_QUERY_ACCEPT_CAPS)
    return base_class().sink_query(element, pad, query);
  const Owned<GstCaps> all(gst_pad_get_pad_template_caps(GST_PAD(pad)));
  GstCaps* asked = nullptr;
  if (type == GST_QUERY_CAPS) {
    gst_query_parse_caps(query, &asked);
    const Owned<GstCaps> answer(
        asked != nullptr ? gst_caps_intersect_full(asked, all.get(), GST_CAPS_INTERSECT_FIRST)
                         : gst_caps_ref(all.get()));
    gst_query_set_caps_result(query, answer.get());
  } else {
    gst_query_parse_accept_caps(query, &asked);
    gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, all.get()));
  }
  explain_answer(element, query);
  return TRUE;
}

gboolean src_query(GstAggregator* element, GstQuery* query) {
  return answer_context_query(element, query) ? TRUE : base_class().src_query(element, query);
}

// Buffers

GstFlowReturn create_output_buffer(GstVideoAggregator* /*element*/, GstBuffer** time) {
  *time = gst_buffer_new();
  return GST_FLOW_OK;
}

GstFlowReturn aggregate_frames(GstVideoAggregator* element, GstBuffer* /*time*/) {
  auto& lined_up = session_of(element).lined_up.emplace();
  for (const auto& [number, pad] : sink_pads(element)) {
    GstVideoAggregatorPad* own = GST_VIDEO_AGGREGATOR_PAD(pad.get());
    GstBuffer* buffer = gst_video_aggregator_pad_get_current_buffer(own);
    if (buffer != nullptr && !(may_be_lost(buffer) && gst_buffer_get_size(buffer) < own->info.size))
      lined_up.emplace_back(number, gst_buffer_ref(buffer));
  }
  return GST_FLOW_OK;
}

/// Those that are lined up, unless their pad has gone since.
Session::Buffers present_buffers(const Session& session) {
  Session::Buffers buffers;
  for (const auto& [number, buffer] : session.lined_up.value()) {
    if (session.has_caps(number)) buffers.emplace_back(number, buffer.get());
  }
  return buffers;
}

/// Returns false if the output cannot be negotiated. With too few inputs there is no output.
bool make_outputs(GstAggregator* element, std::vector<Owned<GstBuffer>>& outputs) {
  Session& session = session_of(element);
  follow_pads(element);
  if (!session.has_any_caps()) return true;
  const bool must_negotiate =
      session.update_parameters(present_buffers(session)) || !session.is_negotiated();
  if (must_negotiate && gst_aggregator_negotiate(element) == FALSE) return !session.has_any_caps();
  const Session::Buffers buffers = present_buffers(session);
  if (std::ssize(buffers) < session.parameters().type().abilities.fewest_inputs) return true;
  std::vector<Owned<GstBuffer>> made;
  session.join(buffers, [&](bool /*is_last*/) {
    return made
        .emplace_back(session.outputs().acquire(
            Owned<GstBufferPool>(gst_aggregator_get_buffer_pool(element))))
        .get();
  });
  outputs = std::move(made);
  return true;
}

GstFlowReturn finish_buffer(GstAggregator* element, GstBuffer* given) {
  const Owned<GstBuffer> time(given);
  const GstClockTime stream_time = gst_segment_to_stream_time(
      &GST_AGGREGATOR_PAD(element->srcpad)->segment, GST_FORMAT_TIME, time->pts);
  if (GST_CLOCK_TIME_IS_VALID(stream_time))
    gst_object_sync_values(GST_OBJECT(element), stream_time);
  forget_posts(element);
  std::vector<Owned<GstBuffer>> outputs;
  bool is_negotiated = true;
  GstFlowReturn flow = attempt(
      element, [&] { is_negotiated = make_outputs(element, outputs); }, GST_FLOW_OK);
  session_of(element).lined_up.reset();
  if (!is_negotiated)
    return GST_PAD_IS_FLUSHING(element->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  for (auto& out : outputs) {
    gst_buffer_copy_into(out.get(), time.get(), GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    if (flow == GST_FLOW_OK) flow = base_class().finish_buffer(element, out.release());
  }
  return flow;
}

GstFlowReturn flush(GstAggregator* element) {
  session_of(element).reset();
  return base_class().flush(element);
}

// Pads

GstPad* request_new_pad(GstElement* element, GstPadTemplate* pad_template, const gchar* name,
                        const GstCaps* caps) {
  Handler& handler = state_of(element).handler;
  if (element->numsinkpads >= handler.type().abilities.most_inputs) return nullptr;
  GstPad* pad =
      GST_ELEMENT_CLASS(&base_class())->request_new_pad(element, pad_template, name, caps);
  if (pad == nullptr) return nullptr;
  // An earlier pad may have had this number. If that never had a stream, its values stay:
  // gst-launch sets them on a pad that it gives back at once, if the element before it has no pad
  // yet.
  if (mark_used(element, input_number(pad), false)) {
    attempt(element, [&] {
      for (const Parameter& parameter : handler.type().parameters) {
        if (parameter.is_per_input)
          handler.set(text(parameter.name, '[', input_number(pad), ']'), parameter.initial);
      }
    });
  }
  explain_refused_caps(pad);
  gst_child_proxy_child_added(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
  return pad;
}

void release_pad(GstElement* element, GstPad* pad) {
  gst_child_proxy_child_removed(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
  GST_ELEMENT_CLASS(&base_class())->release_pad(element, pad);
}

/// This is how gst-launch finds "sink_0::name".
void init_child_proxy(gpointer interface, gpointer /*data*/) {
  auto& proxy = *static_cast<GstChildProxyInterface*>(interface);
  proxy.get_children_count = [](GstChildProxy* element) -> guint {
    return sink_pads(element).size();
  };
  proxy.get_child_by_index = [](GstChildProxy* element, guint index) -> GObject* {
    Pads pads = sink_pads(element);
    return index < pads.size() ? G_OBJECT(pads[index].second.release()) : nullptr;
  };
}

GType register_pad_type(const HandlerType& type) {
  GTypeInfo info{};
  info.class_size = sizeof(GstVideoAggregatorPadClass);
  info.instance_size = sizeof(GstVideoAggregatorPad);
  info.class_data = &type;
  info.class_init = [](gpointer klass, gpointer data) {
    install_pad_properties(G_OBJECT_CLASS(klass), *static_cast<const HandlerType*>(data));
    // The base class would map each frame, and so download it.
    auto& pad = *static_cast<GstVideoAggregatorPadClass*>(klass);
    pad.prepare_frame = nullptr;
    pad.clean_frame = nullptr;
  };
  return g_type_register_static(GST_TYPE_VIDEO_AGGREGATOR_PAD,
                                text("GstCl", type.name, "Pad").c_str(), &info, GTypeFlags{});
}

// The GObject type

void init_class(gpointer klass, const HandlerType& type) {
  GstElementClass* element = GST_ELEMENT_CLASS(klass);
  element->request_new_pad = request_new_pad;
  element->release_pad = release_pad;
  gst_element_class_add_pad_template(
      element, gst_pad_template_new_with_gtype(
                   "sink_%u", GST_PAD_SINK, GST_PAD_REQUEST,
                   lasting(plain_caps(template_caps(type, GST_PAD_SINK).get())).get(),
                   register_pad_type(type)));
  gst_element_class_add_pad_template(
      element, gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                               lasting(template_caps(type, GST_PAD_SRC)).get(),
                                               GST_TYPE_AGGREGATOR_PAD));

  GstAggregatorClass* aggregator = GST_AGGREGATOR_CLASS(klass);
  aggregator->update_src_caps = update_src_caps;
  aggregator->fixate_src_caps = [](GstAggregator*, GstCaps* fixed) { return fixed; };
  aggregator->sink_event_pre_queue = sink_event_pre_queue;
  aggregator->sink_event = sink_event;
  aggregator->finish_buffer = finish_buffer;
  aggregator->negotiated_src_caps = negotiated_src_caps;
  aggregator->decide_allocation = decide_allocation;
  aggregator->propose_allocation = propose_allocation;
  aggregator->sink_query = sink_query;
  aggregator->src_query = src_query;
  aggregator->flush = flush;
  GstVideoAggregatorClass* video = GST_VIDEO_AGGREGATOR_CLASS(klass);
  video->create_output_buffer = create_output_buffer;
  video->aggregate_frames = aggregate_frames;
}

}  // namespace

GType register_aggregator_type(const HandlerType& type) {
  const GType gtype = register_element_type(type, GST_TYPE_VIDEO_AGGREGATOR, init_class,
                                            [](GTypeInstance*, gpointer) {});
  const GInterfaceInfo child_proxy{init_child_proxy, nullptr, nullptr};
  g_type_add_interface_static(gtype, GST_TYPE_CHILD_PROXY, &child_proxy);
  return gtype;
}

}  // namespace clcam::gst
