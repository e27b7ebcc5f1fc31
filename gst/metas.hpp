// What a buffer carries besides pixels.
#pragma once

#include "caps.hpp"

namespace clcam::gst {

/// Gives `out` the timestamps, flags and metas of `in`, after a handler has processed the part of
/// it in `visible`. Regions move with the picture. Metas that no longer hold are left out.
void carry_over(const Results& results, const Rect& visible, GstBuffer* in, const Stream& from,
                GstBuffer* out, const Stream& to);

}  // namespace clcam::gst
