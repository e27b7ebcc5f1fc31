#include "element.hpp"

#include <algorithm>

#include "context.hpp"
#include "properties.hpp"
#include "reporting.hpp"

namespace clcam::gst {
namespace {

/// What a registered type is made from. It lives as long as the process.
struct Recipe {
  const HandlerType& type;
  void (*init_class)(gpointer, const HandlerType&);
  GInstanceInitFunc init_instance;
};

G_DEFINE_QUARK(clcam_recipe, recipe)
G_DEFINE_QUARK(clcam_state, state)

GstElementClass& parent_class(gpointer element) {
  return *GST_ELEMENT_CLASS(g_type_class_peek_parent(G_OBJECT_GET_CLASS(element)));
}

/// Upstream may still send queries, under its pad's stream lock, to an element that has stopped.
/// With several inputs those go to the element's own thread, which has ended by then.
std::unique_ptr<GRecMutex, void (*)(GRecMutex*)> lock_stream(GstElement* element) {
  const Owned<GstPad> pad(gst_element_get_static_pad(element, "sink"));
  if (pad) GST_PAD_STREAM_LOCK(pad.get());
  return {pad ? GST_PAD_GET_STREAM_LOCK(pad.get()) : nullptr, g_rec_mutex_unlock};
}

gboolean open_session(GstElement* element) {
  forget_posts(element);
  return succeeds(element, [element, &state = state_of(element)] {
    forget_refusals_of_absent_pads(element);
    std::unique_lock lock(state.mutex);
    if (!state.refused.empty()) throw Error(state.refused.begin()->second);
    const std::string selector = state.selector;
    const OutputMemory memory = state.output_memory;
    lock.unlock();
    auto device = find_device(element, selector);
    GST_INFO_OBJECT(element, "runs on %s", device->info().name.c_str());
    const auto stream = lock_stream(element);
    state.handler.open(device);
    state.session.emplace(element, state.handler, memory);
    lock.lock();
    state.device.swap(device);
    state.started = true;
  });
}

void close_session(GstElement* element) {
  State& state = state_of(element);
  const auto stream = lock_stream(element);
  state.session.reset();
  state.handler.open(nullptr);
  const std::lock_guard lock(state.mutex);
  state.started = false;
}

/// The session outlasts the pads' activity. A base class would call start() only once a running
/// upstream can already send events.
GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  const bool starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  const auto result = starting && open_session(element) == FALSE
                          ? GST_STATE_CHANGE_FAILURE
                          : parent_class(element).change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starting && result == GST_STATE_CHANGE_FAILURE))
    close_session(element);
  std::shared_ptr<Device> released;
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
    const std::lock_guard lock(state_of(element).mutex);
    released.swap(state_of(element).device);
  }
  return result;
}

void explain_refusal(gpointer element, GstMessageType level, const GstCaps* caps) {
  const std::string reason = why_refused(state_of(element).handler.type(), caps);
  if (!reason.empty()) post(element, level, Errc::unsupported, reason);
}

void init_class(gpointer klass, gpointer data) {
  const auto& recipe = *static_cast<const Recipe*>(data);
  const HandlerType& type = recipe.type;
  install_properties(G_OBJECT_CLASS(klass), type);
  GstElementClass* element = GST_ELEMENT_CLASS(klass);
  element->change_state = change_state;
  const Abilities& can = type.abilities;
  const char* kind = can.makes_data        ? "Filter/Converter/Video"
                     : can.joins_streams() ? "Filter/Editor/Video/Compositor"
                     : can.deinterlaces    ? "Filter/Effect/Video/Deinterlace"
                     : can.only_measures   ? "Filter/Analyzer/Video"
                     : can.converts        ? "Filter/Converter/Video"
                                           : "Filter/Effect/Video";
  gst_element_class_set_metadata(element, text("OpenCL ", type.name).c_str(), kind,
                                 type.description.c_str(), "The clcam developers");
  recipe.init_class(klass, type);
}

void init_instance(GTypeInstance* instance, gpointer klass) {
  const auto& recipe =
      *static_cast<const Recipe*>(g_type_get_qdata(G_TYPE_FROM_CLASS(klass), recipe_quark()));
  g_object_set_qdata_full(reinterpret_cast<GObject*>(instance), state_quark(),
                          new State{Handler(recipe.type.name)},
                          [](gpointer state) { delete static_cast<State*>(state); });
  recipe.init_instance(instance, klass);
}

}  // namespace

State& state_of(gpointer element) {
  return *static_cast<State*>(g_object_get_qdata(static_cast<GObject*>(element), state_quark()));
}

GstFlowReturn attempt(gpointer element, const std::function<void()>& step,
                      GstFlowReturn when_lost) {
  const LogScope scope(element);
  try {
    step();
    for (const auto& warning : state_of(element).handler.take_warnings()) {
      post(element, GST_MESSAGE_WARNING, Errc::invalid_argument, warning);
    }
    return GST_FLOW_OK;
  } catch (const LostFrame& lost) {
    post(element, GST_MESSAGE_WARNING, Errc::io, text("a frame is skipped: ", lost.what()));
    return when_lost;
  } catch (const Error& error) {
    if (error.code() == Errc::cancelled) return GST_FLOW_FLUSHING;
    post(element, GST_MESSAGE_ERROR, error.cause(), error.what());
  } catch (const std::exception& error) {
    post(element, GST_MESSAGE_ERROR, Errc::driver, error.what());
  }
  return GST_FLOW_ERROR;
}

bool answer_context_query(gpointer element, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT) return false;
  std::unique_lock lock(state_of(element).mutex);
  const auto device = state_of(element).device;
  lock.unlock();
  return offer_device(query, device);
}

void explain_refused_caps(GstPad* sink_pad) {
  // The pad checks a caps event itself, before the element's own function would see it.
  const auto watch = [](GstPad* pad, GstPadProbeInfo* probe, gpointer) {
    GstEvent* event = GST_PAD_PROBE_INFO_EVENT(probe);
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS || GST_PAD_PARENT(pad) == nullptr)
      return GST_PAD_PROBE_OK;
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    explain_refusal(GST_PAD_PARENT(pad), GST_MESSAGE_ERROR, caps);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(sink_pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, watch, nullptr, nullptr);
}

void explain_answer(gpointer element, GstQuery* query) {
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

GType register_element_type(const HandlerType& type, GType parent,
                            void (*init_own_class)(gpointer, const HandlerType&),
                            GInstanceInitFunc init_own_instance) {
  GTypeQuery sizes;
  g_type_query(parent, &sizes);
  auto* recipe = new Recipe{type, init_own_class, init_own_instance};
  GTypeInfo info{};
  info.class_size = sizes.class_size;
  info.class_init = init_class;
  info.class_data = recipe;
  info.instance_size = sizes.instance_size;
  info.instance_init = init_instance;
  const GType gtype =
      g_type_register_static(parent, ("GstCl" + type.name).c_str(), &info, GTypeFlags{});
  g_type_set_qdata(gtype, recipe_quark(), recipe);
  return gtype;
}

bool register_element(GstPlugin* plugin, const HandlerType& type) {
  const GType gtype = type.abilities.joins_streams() ? register_aggregator_type(type)
                                                     : register_transform_type(type);
  return gst_element_register(plugin, ("cl" + type.name).c_str(), GST_RANK_NONE, gtype) != FALSE;
}

}  // namespace clcam::gst
