// The element for a handler with one input: a GstBaseTransform.
#include <gst/base/gstbasetransform.h>

#include <algorithm>

#include "color_balance.hpp"
#include "element.hpp"
#include "negotiation.hpp"
#include "reporting.hpp"

namespace clcam::gst {
namespace {

GstBaseTransformClass& base_class() {
  return *GST_BASE_TRANSFORM_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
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
    Session& session = session_of(element);
    session.set_input_caps(0, caps);
    if (!session.is_negotiated()) session.update_parameters();
    result = session.choose_output(offers);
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
  return succeeds(element, [&] {
    GST_INFO_OBJECT(element, "input caps are %" GST_PTR_FORMAT, in);
    GST_INFO_OBJECT(element, "output caps are %" GST_PTR_FORMAT, out);
    Session& session = session_of(element);
    session.set_input_caps(0, in);
    session.set_output_caps(out);
    if (const std::string doubt = session.caps_warning(); !doubt.empty())
      post(element, GST_MESSAGE_WARNING, Errc::unsupported, doubt);
    if (!session.is_idle()) GST_INFO_OBJECT(element, "has work to do, so no passthrough");
    set_passthrough(element, session.is_idle());
  });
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
  return succeeds(element, [&] { session_of(element).propose_allocation(0, query); });
}

/// A handler that looks ahead gives each frame only once the later ones have come.
void add_latency(GstBaseTransform* element, GstQuery* query) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(element->sinkpad));
  int frames = 0;
  GstVideoInfo video{};
  attempt(element, [&] {
    if (!caps) return;
    const Stream stream = Stream::parse(caps.get());
    video = stream.video;
    frames = state_of(element).handler.parameters().reach(stream.info).after +
             (stream.alternate ? 1 : 0);
  });
  if (frames == 0 || video.fps_n <= 0) return;
  const GstClockTime delay =
      gst_util_uint64_scale_ceil(frames * GST_SECOND, video.fps_d, video.fps_n);
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  gst_query_set_latency(query, live, least + delay,
                        GST_CLOCK_TIME_IS_VALID(most) ? most + delay : most);
}

gboolean query(GstBaseTransform* element, GstPadDirection direction, GstQuery* query) {
  if (answer_context_query(element, query)) return TRUE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN && direction == GST_PAD_SINK &&
      state_of(element).session) {
    session_of(element).drain();
  }
  const gboolean answered = base_class().query(element, direction, query);
  if (answered != FALSE && direction == GST_PAD_SINK) explain_answer(element, query);
  if (answered != FALSE && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) add_latency(element, query);
  return answered;
}

// Buffers

/// Makes a frame's outputs, and pushes all but the one that goes into `last`, if that is given.
GstFlowReturn transform_and_push(GstBaseTransform* element, GstBuffer* in, GstBuffer* last) {
  Session& session = session_of(element);
  std::vector<Owned<GstBuffer>> others;
  const auto next = [&](bool is_last) {
    if (is_last && last != nullptr) return last;
    return others
        .emplace_back(session.outputs().acquire(
            Owned<GstBufferPool>(gst_base_transform_get_buffer_pool(element))))
        .get();
  };
  bool has_output = false;
  forget_posts(element);
  GstFlowReturn flow = attempt(
      element, [&] { has_output = session.transform(in, next); }, GST_FLOW_OK);
  if (flow == GST_FLOW_OK && !has_output) return GST_BASE_TRANSFORM_FLOW_DROPPED;
  for (auto& out : others) {
    if (flow == GST_FLOW_OK) flow = gst_pad_push(element->srcpad, out.release());
  }
  return flow;
}

/// Pushes the last frames of a handler that looks ahead.
void push_owed_output(GstBaseTransform* element) {
  Session& session = session_of(element);
  if (!session.owes_output()) return;
  for (GstFlowReturn flow = GST_FLOW_OK; flow >= GST_FLOW_OK && session.owes_output();)
    flow = transform_and_push(element, nullptr, nullptr);
  session.reset();
}

void before_transform(GstBaseTransform* element, GstBuffer* buffer) {
  const GstClockTime time =
      element->segment.format == GST_FORMAT_TIME
          ? gst_segment_to_stream_time(&element->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
          : GST_CLOCK_TIME_NONE;  // As from filesrc.
  if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element), time);
  Session& session = session_of(element);
  attempt(element, [&] {
    const int delay = session.delay(session.parameters());
    // The frames that are held go out with the look-ahead that they came in with.
    if (session.delay(state_of(element).handler.parameters()) != delay) push_owed_output(element);
    if (session.update_parameters({{0, buffer}})) gst_base_transform_reconfigure_src(element);
    if (session.delay(session.parameters()) == delay) return;
    session.reset();
    gst_element_post_message(GST_ELEMENT(element), gst_message_new_latency(GST_OBJECT(element)));
  });
}

/// In passthrough, upstream has had downstream's pool, and we have not asked for one.
bool leave_passthrough(GstBaseTransform* element) {
  set_passthrough(element, false);
  gst_base_transform_reconfigure_sink(element);
  gst_base_transform_reconfigure_src(element);
  return gst_base_transform_reconfigure(element) != FALSE;
}

GstFlowReturn pass_measured(GstBaseTransform* element, GstBuffer* in, GstBuffer** out) {
  Owned<GstBuffer> copy;
  if (gst_buffer_is_writable(in) == FALSE) {
    // It shares the pixels, which must not go back to upstream's pool meanwhile.
    copy.reset(gst_buffer_copy(in));
    gst_buffer_add_parent_buffer_meta(copy.get(), in);
  }
  forget_posts(element);
  const GstFlowReturn flow = attempt(
      element, [&] { session_of(element).measure(copy ? copy.get() : in); }, GST_FLOW_OK);
  if (flow == GST_FLOW_OK) *out = copy ? copy.release() : in;
  return flow;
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
  if (pass && session.only_measures()) return pass_measured(element, in, out);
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

GstFlowReturn submit_input_buffer(GstBaseTransform* element, gboolean is_discont, GstBuffer* in) {
  Owned<GstBuffer> frame(in);
  const GstFlowReturn flow = attempt(
      element, [&] { frame = session_of(element).whole_frame(std::move(frame)); }, GST_FLOW_OK);
  return flow == GST_FLOW_OK && frame
             ? base_class().submit_input_buffer(element, is_discont, frame.release())
             : flow;
}

// Events

void orient(GstBaseTransform* element, Orientation orientation) {
  attempt(element, [&] {
    if (std::exchange(session_of(element).input().orientation, orientation) != orientation)
      gst_base_transform_reconfigure_src(element);
  });
}

/// Whether the handler turns a picture that is not upright so that it is.
bool puts_upright(const Snapshot& parameters, Orientation orientation) try {
  const FrameInfo any{.format = &formats().front(),
                      .width = max_frame_side,
                      .height = max_frame_side,
                      .orientation = orientation};
  return orientation != Orientation::identity &&
         parameters.propose(any).orientation == Orientation::identity;
} catch (const Error&) {
  return false;
}

/// If the handler puts the picture upright, the tag that goes downstream says so.
GstEvent* follow_orientation(GstBaseTransform* element, GstEvent* event) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  if (gst_video_orientation_from_tag(tags, &method) == FALSE) return event;
  orient(element, static_cast<Orientation>(method));

  if (!GST_IS_VIDEO_DIRECTION(element) ||
      !puts_upright(state_of(element).handler.parameters(), static_cast<Orientation>(method))) {
    return event;
  }
  GstTagList* upright = gst_tag_list_copy(tags);
  gst_tag_list_add(upright, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", nullptr);
  gst_event_unref(event);
  return gst_event_new_tag(upright);
}

gboolean sink_event(GstBaseTransform* element, GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_STREAM_START:
      push_owed_output(element);
      orient(element, Orientation::identity);
      [[fallthrough]];
    case GST_EVENT_FLUSH_STOP:
      session_of(element).reset();
      break;
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT_DONE:
      push_owed_output(element);
      break;
    case GST_EVENT_SEGMENT: {
      push_owed_output(element);
      const GstSegment* segment = nullptr;
      gst_event_parse_segment(event, &segment);
      session_of(element).plays_backwards = segment->rate < 0;
      break;
    }
    case GST_EVENT_EOS:
      push_owed_output(element);
      attempt(element, [element] { state_of(element).handler.finish(); });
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

// The GObject type

void init_class(gpointer klass, const HandlerType& type) {
  for (const auto direction : {GST_PAD_SINK, GST_PAD_SRC}) {
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new(direction == GST_PAD_SINK ? "sink" : "src", direction, GST_PAD_ALWAYS,
                             lasting(template_caps(type, direction)).get()));
  }
  GstBaseTransformClass* base = GST_BASE_TRANSFORM_CLASS(klass);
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
  base->submit_input_buffer = submit_input_buffer;
  base->transform = transform_and_push;
  // Metas follow the frame's geometry, which is known only once it is processed.
  base->copy_metadata = nullptr;
}

void init_instance(GTypeInstance* instance, gpointer /*klass*/) {
  auto* element = reinterpret_cast<GstBaseTransform*>(instance);
  explain_refused_caps(element->sinkpad);
  gst_base_transform_set_qos_enabled(element, TRUE);
}

}  // namespace

GType register_transform_type(const HandlerType& type) {
  const GType gtype =
      register_element_type(type, GST_TYPE_BASE_TRANSFORM, init_class, init_instance);
  if (std::ranges::any_of(type.parameters, &Parameter::is_orientation)) {
    const GInterfaceInfo no_methods{};
    g_type_add_interface_static(gtype, GST_TYPE_VIDEO_DIRECTION, &no_methods);
  }
  if (std::ranges::any_of(type.parameters, &Parameter::is_balance)) add_color_balance(gtype);
  return gtype;
}

}  // namespace clcam::gst
