#include "element.hpp"

#include <gst/base/gstbasetransform.h>

#include <algorithm>

#include "context.hpp"
#include "negotiation.hpp"
#include "properties.hpp"
#include "reporting.hpp"
#include "state.hpp"

namespace clcam::gst {
namespace {

struct ElementClass {
  GstBaseTransformClass parent;
  const HandlerType* type;
};

Session& session_of(gpointer element) { return state_of(element).session.value(); }

GstBaseTransformClass& base_class() {
  return *GST_BASE_TRANSFORM_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

std::shared_ptr<Device> device_of(gpointer element) {
  const std::lock_guard lock(state_of(element).mutex);
  return state_of(element).device;
}

/// The boundary between our exceptions and GStreamer: a failure goes to the bus.
template <class Step>
gboolean attempt(gpointer element, const Step& step) {
  const LogScope scope(element);
  try {
    step();
    for (const auto& warning : state_of(element).handler.take_warnings()) {
      post(element, GST_MESSAGE_WARNING, Errc::invalid_argument, warning);
    }
    return TRUE;
  } catch (const Error& error) {
    post(element, GST_MESSAGE_ERROR, error.cause(), error.what());
  } catch (const std::exception& error) {
    post(element, GST_MESSAGE_ERROR, Errc::driver, error.what());
  }
  return FALSE;
}

// Life cycle

/// Upstream may still send queries, under this lock, to an element that has stopped.
auto lock_stream(GstBaseTransform* element) {
  GST_PAD_STREAM_LOCK(element->sinkpad);
  return std::unique_ptr<GRecMutex, decltype(&g_rec_mutex_unlock)>(
      GST_PAD_GET_STREAM_LOCK(element->sinkpad), g_rec_mutex_unlock);
}

gboolean open_session(GstBaseTransform* element) {
  forget_posts(element);
  return attempt(element, [element, &state = state_of(element)] {
    std::unique_lock lock(state.mutex);
    if (!state.refused.empty()) throw Error(state.refused.begin()->second);
    const std::string selector = state.selector;
    const OutputMemory memory = state.output_memory;
    lock.unlock();
    auto device = find_device(GST_ELEMENT(element), selector);
    GST_INFO_OBJECT(element, "runs on %s", device->info().name.c_str());
    const auto stream = lock_stream(element);
    state.session.emplace(state.handler, device, memory);
    lock.lock();
    state.device.swap(device);
    state.started = true;
  });
}

void close_session(GstBaseTransform* element) {
  State& state = state_of(element);
  const auto stream = lock_stream(element);
  state.session.reset();
  const std::lock_guard lock(state.mutex);
  state.started = false;
}

/// The session outlasts the pads' activity. The base class would call start() only once a running
/// upstream can already send events.
GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  const bool starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  if (starting && open_session(GST_BASE_TRANSFORM(element)) == FALSE)
    return GST_STATE_CHANGE_FAILURE;
  const auto result = GST_ELEMENT_CLASS(&base_class())->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starting && result == GST_STATE_CHANGE_FAILURE)) {
    close_session(GST_BASE_TRANSFORM(element));
  }
  std::shared_ptr<Device> released;
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
    const std::lock_guard lock(state_of(element).mutex);
    released.swap(state_of(element).device);
  }
  return result;
}

// Negotiation

GstCaps* transform_caps(GstBaseTransform* element, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  auto result = gst::transform_caps(state_of(element).handler.type(), direction, caps);
  if (filter == nullptr) return result.release();
  return gst_caps_intersect_full(filter, result.get(), GST_CAPS_INTERSECT_FIRST);
}

GstCaps* fixate_caps(GstBaseTransform* element, GstPadDirection direction, GstCaps* caps,
                     GstCaps* offers) {
  if (direction == GST_PAD_SRC) return gst_caps_fixate(offers);
  const Owned<GstCaps> owned(offers);
  Owned<GstCaps> result(gst_caps_new_empty());
  attempt(element, [&] {
    const Session& session = session_of(element);
    const Stream in = Stream::parse(caps);
    try {
      result = choose_output(state_of(element).handler, caps, session.input_info(in), offers);
    } catch (const Error&) {
      // The properties contradict each other for now. The handler goes on with the last good ones.
      if (!session.input() || session.input()->info != in.info) throw;
      if (GstCaps* current = gst_pad_get_current_caps(element->srcpad)) result.reset(current);
    }
  });
  return result.release();
}

void set_passthrough(GstBaseTransform* element, bool passes) {
  if (passes != (gst_base_transform_is_passthrough(element) != FALSE)) {
    GST_INFO_OBJECT(element, passes ? "passes buffers through, having nothing to do"
                                    : "no longer passes buffers through");
  }
  gst_base_transform_set_passthrough(element, passes ? TRUE : FALSE);
}

gboolean set_caps(GstBaseTransform* element, GstCaps* in, GstCaps* out) {
  return attempt(element, [&] {
    GST_INFO_OBJECT(element, "input caps are %" GST_PTR_FORMAT, in);
    GST_INFO_OBJECT(element, "output caps are %" GST_PTR_FORMAT, out);
    Session& session = session_of(element);
    session.set_caps(in, out);
    if (const std::string doubt = session.doubt(); !doubt.empty())
      post(element, GST_MESSAGE_WARNING, Errc::unsupported, doubt);
    if (!session.is_idle()) GST_INFO_OBJECT(element, "has work to do, so no passthrough");
    set_passthrough(element, session.is_idle());
  });
}

/// A refusal reaches the bus only as "not-negotiated", so the element says what it was about.
void explain_refusal(gpointer element, GstMessageType level, const GstCaps* caps) {
  const std::string reason = why_refused(state_of(element).handler.type(), caps);
  if (!reason.empty()) post(element, level, Errc::unsupported, reason);
}

/// The pad checks a caps event itself, before the element's own function would see it.
GstPadProbeReturn watch_caps(GstPad* /*pad*/, GstPadProbeInfo* probe, gpointer element) {
  if (GstEvent* event = GST_PAD_PROBE_INFO_EVENT(probe); GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    explain_refusal(element, GST_MESSAGE_ERROR, caps);
  }
  return GST_PAD_PROBE_OK;
}

/// Upstream may only be asking, and then go on to another format, so this is a warning.
void explain_answer(GstBaseTransform* element, GstQuery* query) {
  GstCaps* offered = nullptr;
  gboolean accepted = TRUE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_parse_accept_caps(query, &offered);
    gst_query_parse_accept_caps_result(query, &accepted);
  } else if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    GstCaps* answer = nullptr;
    gst_query_parse_caps(query, &offered);
    gst_query_parse_caps_result(query, &answer);
    if (answer != nullptr && gst_caps_is_empty(answer) != FALSE) accepted = FALSE;
  }
  if (offered != nullptr && accepted == FALSE)
    explain_refusal(element, GST_MESSAGE_WARNING, offered);
}

gboolean decide_allocation(GstBaseTransform* element, GstQuery* query) {
  const LogScope scope(element);
  Session& session = session_of(element);
  session.note_downstream(query);
  return session.outputs().decide(query) ? base_class().decide_allocation(element, query) : TRUE;
}

gboolean propose_allocation(GstBaseTransform* element, GstQuery* /*decided*/, GstQuery* query) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  if (!state_of(element).session || caps == nullptr || gst_caps_is_fixed(caps) == FALSE)
    return FALSE;
  session_of(element).drain();
  if (gst_base_transform_is_passthrough(element) != FALSE) {
    // Downstream is asked only about the caps that it has agreed to.
    const Owned<GstCaps> agreed(gst_pad_get_current_caps(element->srcpad));
    const bool answered = agreed &&
                          has_dma_buf_feature(agreed.get(), 0) == has_dma_buf_feature(caps, 0) &&
                          gst_pad_peer_query(element->srcpad, query) != FALSE;
    session_of(element).note_downstream(answered ? query : nullptr);
    if (answered) return TRUE;
  }
  if (!has_dma_buf_feature(caps, 0)) session_of(element).inputs().offer(query);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  // A mosaic cannot be resampled to begin at an odd offset.
  if (!state_of(element).handler.type().abilities.takes_raw) {
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr);
  }
  return TRUE;
}

gboolean query(GstBaseTransform* element, GstPadDirection direction, GstQuery* query) {
  if (answer_context_query(query, device_of(element))) return TRUE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN && direction == GST_PAD_SINK &&
      state_of(element).session) {
    session_of(element).drain();
  }
  const gboolean answered = base_class().query(element, direction, query);
  if (answered != FALSE && direction == GST_PAD_SINK) explain_answer(element, query);
  return answered;
}

// Streaming

void orient(GstBaseTransform* element, Orientation orientation) {
  if (session_of(element).set_orientation(orientation)) gst_base_transform_reconfigure_src(element);
}

/// If the handler puts the picture upright, the tag that goes downstream says so.
GstEvent* follow_orientation(GstBaseTransform* element, GstEvent* event) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  if (gst_video_orientation_from_tag(tags, &method) == FALSE) return event;
  orient(element, static_cast<Orientation>(method));

  const Handler& handler = state_of(element).handler;
  if (!GST_IS_VIDEO_DIRECTION(element) ||
      handler.get("video-direction") != Value(double{GST_VIDEO_ORIENTATION_AUTO})) {
    return event;
  }
  GstTagList* upright = gst_tag_list_copy(tags);
  gst_tag_list_add(upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", nullptr);
  gst_event_unref(event);
  return gst_event_new_tag(upright);
}

gboolean sink_event(GstBaseTransform* element, GstEvent* event) {
  Handler& handler = state_of(element).handler;
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_STREAM_START:
      orient(element, Orientation::identity);
      [[fallthrough]];
    case GST_EVENT_FLUSH_STOP:
      handler.reset();
      break;
    case GST_EVENT_EOS:
      attempt(element, [&handler] { handler.finish(); });
      session_of(element).drain();
      break;
    case GST_EVENT_TAG:
      event = follow_orientation(element, event);
      break;
    default:
      break;
  }
  return base_class().sink_event(element, event);
}

/// A click goes upstream with the place that it has in the input.
gboolean src_event(GstBaseTransform* element, GstEvent* event) {
  Point click;
  if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION &&
      gst_base_transform_is_passthrough(element) == FALSE &&
      gst_navigation_event_get_coordinates(event, &click.x, &click.y) != FALSE) {
    // Where a virtual camera sees nothing, a button must still be released.
    const Point place = state_of(element).handler.to_input(click).value_or(Point{-1, -1});
    event = gst_event_make_writable(event);
    gst_navigation_event_set_coordinates(event, place.x, place.y);
  }
  return base_class().src_event(element, event);
}

void before_transform(GstBaseTransform* element, GstBuffer* buffer) {
  if (element->segment.format != GST_FORMAT_TIME) return;  // As from filesrc.
  const GstClockTime time =
      gst_segment_to_stream_time(&element->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element), time);
}

/// In passthrough, upstream has had downstream's pool, and we have not asked for one.
bool leave_passthrough(GstBaseTransform* element) {
  set_passthrough(element, false);
  gst_base_transform_reconfigure_sink(element);
  gst_base_transform_reconfigure_src(element);
  return gst_base_transform_reconfigure(element) != FALSE;
}

GstFlowReturn choose_buffer(GstBaseTransform* element, GstBuffer* in, GstBuffer** out) {
  Session& session = session_of(element);
  if (gst_base_transform_is_passthrough(element) != FALSE && !session.is_idle() &&
      !leave_passthrough(element)) {
    return GST_PAD_IS_FLUSHING(element->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  }
  const bool pass = session.can_pass(in);
  set_passthrough(element, pass);
  GST_LOG_OBJECT(element, "%s %" GST_PTR_FORMAT, pass ? "passes" : "takes", in);
  if (pass) ++state_of(element).handler.statistics()->frames;
  if (pass || Owned<GstBufferPool>(gst_base_transform_get_buffer_pool(element))) {
    const GstFlowReturn flow = base_class().prepare_output_buffer(element, in, out);
    if (pass || flow != GST_FLOW_OK || session.outputs().suits(*out)) return flow;
    gst_clear_buffer(out);
  }
  *out = session.outputs().acquire().release();
  return GST_FLOW_OK;
}

GstFlowReturn prepare_output_buffer(GstBaseTransform* element, GstBuffer* in, GstBuffer** out) {
  GstFlowReturn flow = GST_FLOW_ERROR;
  attempt(element, [&] { flow = choose_buffer(element, in, out); });
  return flow;
}

GstFlowReturn transform(GstBaseTransform* element, GstBuffer* in, GstBuffer* out) {
  GstFlowReturn flow = GST_FLOW_OK;
  const gboolean done = attempt(element, [&] {
    try {
      forget_posts(element);
      session_of(element).process(in, out);
    } catch (const LostFrame& lost) {
      post(element, GST_MESSAGE_WARNING, Errc::io, text("a frame is skipped: ", lost.what()));
      flow = GST_BASE_TRANSFORM_FLOW_DROPPED;
    }
  });
  return done != FALSE ? flow : GST_FLOW_ERROR;
}

// The GObject type

void class_init(gpointer pointer, gpointer data) {
  const auto& type = *static_cast<const HandlerType*>(data);
  static_cast<ElementClass*>(pointer)->type = &type;

  GObjectClass* object = G_OBJECT_CLASS(pointer);
  object->finalize = [](GObject* self) {
    delete &state_of(self);
    G_OBJECT_CLASS(&base_class())->finalize(self);
  };
  install_properties(object, type);

  GstElementClass* element = GST_ELEMENT_CLASS(pointer);
  element->change_state = change_state;
  const char* kind = type.abilities.converts ? "Filter/Converter/Video" : "Filter/Effect/Video";
  gst_element_class_set_metadata(element, text("OpenCL ", type.name).c_str(), kind,
                                 type.description.c_str(), "The clcam developers");
  for (const auto direction : {GST_PAD_SINK, GST_PAD_SRC}) {
    const auto caps = template_caps(type, direction);
    GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        element, gst_pad_template_new(direction == GST_PAD_SINK ? "sink" : "src", direction,
                                      GST_PAD_ALWAYS, caps.get()));
  }

  GstBaseTransformClass* base = GST_BASE_TRANSFORM_CLASS(pointer);
  base->transform_caps = transform_caps;
  base->fixate_caps = fixate_caps;
  base->set_caps = set_caps;
  base->decide_allocation = decide_allocation;
  base->propose_allocation = propose_allocation;
  base->query = query;
  base->sink_event = sink_event;
  base->src_event = src_event;
  base->before_transform = before_transform;
  base->prepare_output_buffer = prepare_output_buffer;
  base->transform = transform;
  // Metas follow the frame's geometry, which is known only once it is processed.
  base->copy_metadata = nullptr;
}

void instance_init(GTypeInstance* instance, gpointer klass) {
  auto* element = reinterpret_cast<Element*>(instance);
  element->state = new State{Handler(static_cast<ElementClass*>(klass)->type->name)};
  element->state->handler.set_forgiving(true);
  gst_pad_add_probe(element->parent.sinkpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, watch_caps,
                    element, nullptr);
  gst_base_transform_set_qos_enabled(&element->parent, TRUE);
}

}  // namespace

bool register_element(GstPlugin* plugin, const HandlerType& type) {
  GTypeInfo info{};
  info.class_size = sizeof(ElementClass);
  info.class_init = class_init;
  info.class_data = &type;
  info.instance_size = sizeof(Element);
  info.instance_init = instance_init;
  const std::string name = "cl" + type.name;
  const GType gtype = g_type_register_static(GST_TYPE_BASE_TRANSFORM, ("GstCl" + type.name).c_str(),
                                             &info, GTypeFlags{});
  if (std::ranges::count(type.parameters, "video-direction", &Parameter::name) > 0) {
    const GInterfaceInfo no_methods{};
    g_type_add_interface_static(gtype, GST_TYPE_VIDEO_DIRECTION, &no_methods);
  }
  return gst_element_register(plugin, name.c_str(), GST_RANK_NONE, gtype) != FALSE;
}

}  // namespace clcam::gst
