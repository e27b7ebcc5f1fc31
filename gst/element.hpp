// What the two kinds of element share. transform.cpp has the one for a single input, and
// aggregator.cpp the one for several. A handler's description fills in the rest.
#pragma once

#include <gst/gst.h>

#include <functional>

#include "state.hpp"

namespace clcam::gst {

/// Registers the element "cl" + the handler's name.
bool register_element(GstPlugin* plugin, const HandlerType& type);

GType register_transform_type(const HandlerType& type);
GType register_aggregator_type(const HandlerType& type);

/// Registers a subclass of `parent` that has the handler's properties and a State.
/// The two functions add what is particular to the kind.
GType register_element_type(const HandlerType& type, GType parent,
                            void (*init_own_class)(gpointer, const HandlerType&),
                            GInstanceInitFunc init_own_instance);

/// The boundary between our exceptions and GStreamer. A failure goes to the bus, and so do the
/// handler's warnings. A lost frame is only a warning, and gives `when_lost`.
GstFlowReturn attempt(gpointer element, const std::function<void()>& step,
                      GstFlowReturn when_lost = GST_FLOW_ERROR);
inline gboolean succeeds(gpointer element, const std::function<void()>& step) {
  return attempt(element, step) == GST_FLOW_OK ? TRUE : FALSE;
}

inline Session& session_of(gpointer element) { return state_of(element).session.value(); }

/// Answers a neighbour who asks for the device. Returns false for any other query.
bool answer_context_query(gpointer element, GstQuery* query);
/// Posts an error that names a format which the pad is sent and does not take. The refusal alone
/// would reach the bus only as "not-negotiated".
void explain_refused_caps(GstPad* sink_pad);
/// The same, as a warning, for an answered query. Upstream may go on to another format.
void explain_answer(gpointer element, GstQuery* query);

}  // namespace clcam::gst
