// Joins the buffers of an `alternate` stream, which have one field each, into interlaced frames.
#pragma once

#include "caps.hpp"
#include "memory.hpp"

namespace clcam::gst {

class Weaver {
 public:
  /// Gives a frame for every second field, and otherwise null. A field without a partner is
  /// dropped.
  Owned<GstBuffer> add(Owned<GstBuffer> field, const Stream& stream, Allocator& allocator);
  void reset() { first_.reset(); }

 private:
  Owned<GstBuffer> first_;
};

}  // namespace clcam::gst
