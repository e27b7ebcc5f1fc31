// A handler's parameters as GObject properties.
#pragma once

#include <gst/gst.h>

#include "clcam/handler.hpp"

namespace clcam::gst {

/// Gives an element class those of the handler, and the ones that every element has.
void install_properties(GObjectClass* klass, const HandlerType& type);
/// Gives a class of sink pads the per-input parameters.
void install_pad_properties(GObjectClass* klass, const HandlerType& type);
/// The number in the name of a pad such as "sink_2".
int input_number(GstPad* pad);

/// A bad value on a pad that has been released must not keep the element from starting.
void forget_refusals_of_absent_pads(GstElement* element);

}  // namespace clcam::gst
