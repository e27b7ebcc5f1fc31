// The one element class, which any handler can fill.
#pragma once

#include <gst/gst.h>

#include "clcam/handler.hpp"

namespace clcam::gst {

/// Registers the element "cl" + the handler's name.
bool register_element(GstPlugin* plugin, const HandlerType& type);

}  // namespace clcam::gst
