// The values that an element reads from its buffers, for the parameters that have a role.
#pragma once

#include "caps.hpp"

namespace clcam::gst {

/// Sets the parameter with this role, if there is one.
Snapshot with_role(const Snapshot& parameters, Parameter::Role role, const ValueOrNumbers& value);

/// The part of a buffer's picture that its crop meta leaves.
Rect visible_part(GstBuffer* buffer, Size whole);
/// The part of a region that lies in `visible`, counted from the corner of that.
std::optional<Rect> visible_region(const GstVideoRegionOfInterestMeta& region, const Rect& visible);

/// Adds a row for each of the buffer's region metas that the parameters select.
void add_regions(NumberRows& rows, const Snapshot& parameters, GstBuffer* buffer,
                 const Handler::Input& input);

/// The value for Role::field_order.
double field_order_of(GstBuffer* buffer, const Stream& stream, bool plays_backwards);

}  // namespace clcam::gst
