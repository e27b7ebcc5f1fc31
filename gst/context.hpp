// One device for the elements of a pipeline, shared through GstContext.
#pragma once

#include <gst/gst.h>

#include "clcam/device.hpp"

namespace clcam::gst {

/// The device of the element's context, of its neighbours or of its bins, if one fits `selector`.
/// Otherwise opens one and announces it.
std::shared_ptr<Device> find_device(GstElement* element, const std::string& selector);

/// Answers a neighbour's context query. Returns false for any other query.
bool offer_device(GstQuery* query, std::shared_ptr<Device> device);

}  // namespace clcam::gst
