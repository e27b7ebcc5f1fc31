// A frame's results on its buffer, for clcam_gst_buffer_get_result().
#pragma once

#include <gst/gst.h>

#include "clcam/results.hpp"

namespace clcam::gst {

void add_results_meta(GstBuffer* buffer, const void* element, const Results& results);

}  // namespace clcam::gst
