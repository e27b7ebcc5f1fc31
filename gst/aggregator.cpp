// The element for a handler with several inputs: a GstVideoAggregator, which lines their frames up
// in time.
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

using Pads = std::map<int, Owned<GstPad>>;

/// The sink pads by their numbers.
Pads sink_pads(gpointer element) {
  Pads pads;
  const auto add = [](GstElement*, GstPad* pad, gpointer all) -> gboolean {
    (*static_cast<Pads*>(all))[input_number(pad)].reset(GST_PAD(gst_object_ref(pad)));
    return TRUE;
  };
  gst_element_foreach_sink_pad(GST_ELEMENT(element), add, &pads);
  return pads;
}

/// Tells the session of pads and caps. A pad's `info` is that of its current buffer, while its caps
/// may be ahead of that.
void follow_pads(Session& session, const Pads& pads) {
  std::vector<int> numbers;
  for (const auto& [number, pad] : pads) {
    numbers.push_back(number);
    const GstVideoInfo& video = GST_VIDEO_AGGREGATOR_PAD(pad.get())->info;
    const auto& known = session.input(number).stream;
    if (video.finfo == nullptr || GST_VIDEO_INFO_FORMAT(&video) == GST_VIDEO_FORMAT_UNKNOWN ||
        (known && gst_video_info_is_equal(&known->video, &video) != FALSE)) {
      continue;
    }
    session.set_input_caps(number, Owned<GstCaps>(gst_video_info_to_caps(&video)).get());
  }
  session.keep_inputs(numbers);
}

// Negotiation

/// The output has the first input's rate.
GstCaps* update_caps(GstVideoAggregator* element, GstCaps* /*downstream*/) {
  Owned<GstCaps> result(gst_caps_new_empty());
  attempt(element, [&] {
    Session& session = session_of(element);
    follow_pads(session, sink_pads(element));
    session.update_parameters();
    result = session.choose_output(session.possible_outputs().get());
  });
  return result.release();
}

gboolean negotiated_src_caps(GstAggregator* element, GstCaps* caps) {
  GST_INFO_OBJECT(element, "output caps are %" GST_PTR_FORMAT, caps);
  if (succeeds(element, [&] { session_of(element).set_output_caps(caps); }) == FALSE) return FALSE;
  return base_class().negotiated_src_caps(element, caps);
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

/// The buffers of the pads that have one for the present output.
Session::Buffers current_buffers(const Pads& pads) {
  Session::Buffers buffers;
  for (const auto& [number, pad] : pads) {
    GstBuffer* buffer =
        gst_video_aggregator_pad_get_current_buffer(GST_VIDEO_AGGREGATOR_PAD(pad.get()));
    const gsize whole = GST_VIDEO_AGGREGATOR_PAD(pad.get())->info.size;
    if (buffer != nullptr && !(may_be_lost(buffer) && gst_buffer_get_size(buffer) < whole))
      buffers.emplace_back(number, buffer);
  }
  return buffers;
}

/// With too few inputs there is no output.
GstFlowReturn create_output_buffer(GstVideoAggregator* element, GstBuffer** out) {
  return attempt(element, [&] {
    Session& session = session_of(element);
    if (std::ssize(current_buffers(sink_pads(element))) <
        session.parameters().type().abilities.fewest_inputs)
      return;
    const Owned<GstBufferPool> pool(gst_aggregator_get_buffer_pool(GST_AGGREGATOR(element)));
    if (pool && gst_buffer_pool_set_active(pool.get(), TRUE) != FALSE &&
        gst_buffer_pool_acquire_buffer(pool.get(), out, nullptr) == GST_FLOW_OK &&
        session.outputs().suits(*out)) {
      return;
    }
    gst_clear_buffer(out);
    *out = session.outputs().acquire().release();
  });
}

GstFlowReturn aggregate_frames(GstVideoAggregator* element, GstBuffer* out) {
  forget_posts(element);
  return attempt(element, [&] {
    Session& session = session_of(element);
    const Pads pads = sink_pads(element);
    follow_pads(session, pads);
    const Session::Buffers buffers = current_buffers(pads);
    if (session.update_parameters(buffers) || !session.is_negotiated())
      gst_pad_mark_reconfigure(GST_AGGREGATOR_SRC_PAD(element));
    session.process(buffers, out);
  });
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
  // An earlier pad may have had this number.
  attempt(element, [&] {
    for (const Parameter& parameter : handler.type().parameters) {
      if (parameter.is_per_input)
        handler.set(text(parameter.name, '[', input_number(pad), ']'), parameter.initial);
    }
  });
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
    return index < pads.size() ? G_OBJECT(std::next(pads.begin(), index)->second.release())
                               : nullptr;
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
  aggregator->negotiated_src_caps = negotiated_src_caps;
  aggregator->decide_allocation = decide_allocation;
  aggregator->propose_allocation = propose_allocation;
  aggregator->sink_query = sink_query;
  aggregator->src_query = src_query;
  aggregator->flush = flush;
  GstVideoAggregatorClass* video = GST_VIDEO_AGGREGATOR_CLASS(klass);
  video->update_caps = update_caps;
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
