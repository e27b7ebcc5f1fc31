// Which caps an element offers, and which it picks.
#pragma once

#include "caps.hpp"

namespace clcam::gst {

/// The caps possible on the other pad, given `caps` on the pad of this direction. The unchanged
/// caps come first.
Owned<GstCaps> transform_caps(const HandlerType& type, GstPadDirection direction,
                              const GstCaps* caps);

/// The output among `offers` that is closest to the handler's proposal. `in` is its first input.
Owned<GstCaps> choose_output(const HandlerType& type, const FrameInfo& proposal,
                             const GstCaps* in_caps, const FrameInfo& in, GstCaps* offers);

}  // namespace clcam::gst
