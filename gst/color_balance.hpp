// GstColorBalance, the interface through which players turn brightness and its like.
#pragma once

#include <gst/gst.h>

namespace clcam::gst {

/// Each of the element's parameters that `is_balance` becomes a channel.
void add_color_balance(GType element_type);

}  // namespace clcam::gst
