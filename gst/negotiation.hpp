// Which caps an element offers, and which it picks.
#pragma once

#include "caps.hpp"

namespace clcam::gst {

/// The caps possible on the other pad, given `caps` on the pad of this direction. The unchanged
/// caps come first.
Owned<GstCaps> transform_caps(const HandlerType& type, GstPadDirection direction,
                              const GstCaps* caps);

/// The output among `offers` that is closest to what the handler proposes for `in`.
Owned<GstCaps> choose_output(const Handler& handler, const GstCaps* in_caps, const FrameInfo& in,
                             GstCaps* offers);

}  // namespace clcam::gst
