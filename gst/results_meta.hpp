// A frame's results for the application: on its buffer, for clcam_gst_buffer_get_result(), and on
// the bus.
#pragma once

#include <gst/gst.h>

#include "clcam/handler_type.hpp"
#include "clcam/results.hpp"

namespace clcam::gst {

/// Returns the new meta's place for the results. The buffer must be writable.
std::optional<Results>& add_results_meta(GstBuffer* buffer, const void* element);

/// Waits for the results and posts them as an element message, unless `post-messages` is off.
void post_results(GstElement* element, const Results& results);

/// Adds a custom meta, which any language can read, with the results and with the timestamps of
/// the inputs that they name as sources.
void add_tensor_meta(GstBuffer* buffer, const HandlerType& type, const Results& results,
                     const std::vector<std::pair<int, GstBuffer*>>& inputs);

}  // namespace clcam::gst
