// What a buffer carries besides pixels.
#pragma once

#include "caps.hpp"

namespace clcam::gst {

/// Gives `out` the timestamps, flags and metas of `in`, after a handler has processed it. Regions
/// move with the picture. Metas that no longer hold are left out.
void carry_over(const Results& results, GstBuffer* in, const Stream& from, GstBuffer* out,
                const Stream& to, bool has_drawn_overlays);

/// The same for the regions alone. `input` is the buffer's index among the request's inputs.
void carry_regions_over(const Results& results, int input, const Rect& visible, GstBuffer* in,
                        GstBuffer* out);

}  // namespace clcam::gst
