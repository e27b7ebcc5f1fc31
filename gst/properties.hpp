// A handler's parameters as GObject properties.
#pragma once

#include <gst/gst.h>

#include "clcam/handler.hpp"

namespace clcam::gst {

GParamSpec* new_param_spec(const HandlerType& type, const Parameter& parameter);
Value from_gvalue(const GValue* value);
void to_gvalue(const Value& value, GValue* result);

/// The `stats` property. `device` may be null.
GstStructure* new_stats(const Statistics& statistics, const Device* device, bool profiling);

}  // namespace clcam::gst
