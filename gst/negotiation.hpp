// Which caps an element offers, and which it picks.
#pragma once

#include "caps.hpp"

namespace clcam::gst {

/// The caps possible on the other pad, given `caps` on the pad of this direction. The unchanged
/// caps come first.
Owned<GstCaps> transform_caps(const HandlerType& type, GstPadDirection direction,
                              const GstCaps* caps);

struct Rate {
  int frames = 0;
  int seconds = 1;
  bool operator==(const Rate&) const = default;
};

/// The output among `offers` that is closest to the handler's proposal. `in` is its first input.
/// `rate` counts only for a handler that deinterlaces or joins streams.
Owned<GstCaps> choose_output(const HandlerType& type, const FrameInfo& proposal,
                             const GstCaps* in_caps, const FrameInfo& in, Rate rate,
                             GstCaps* offers);

}  // namespace clcam::gst
