// A handler's parameters as GObject properties.
#pragma once

#include <gst/gst.h>

#include "clcam/handler.hpp"

namespace clcam::gst {

/// Gives an element class those of the handler, and the ones that every element has.
void install_properties(GObjectClass* klass, const HandlerType& type);

}  // namespace clcam::gst
