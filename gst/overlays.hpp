// The pictures of overlay composition metas, as frames.
#pragma once

#include <map>

#include "caps.hpp"
#include "clcam/pool.hpp"

namespace clcam::gst {

/// Keeps each picture for as long as buffers show it, so that a subtitle is uploaded once.
class Overlays {
 public:
  explicit Overlays(const std::shared_ptr<Device>& device) : pool_(device) {}

  /// Adds an input to the request for each of the buffer's overlays, and returns their places.
  NumberRows add_to(Handler::Request& request, GstBuffer* buffer);

 private:
  Frame copy_of(GstVideoOverlayRectangle* rectangle);

  Pool pool_;
  std::map<guint, Frame>
      frames_;  ///< By the rectangle's sequence number, which follows its pixels.
};

}  // namespace clcam::gst
