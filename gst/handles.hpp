// Ownership of GStreamer objects, and the plugin's log.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

GST_DEBUG_CATEGORY_EXTERN(clcam_debug);
#define GST_CAT_DEFAULT clcam_debug

namespace clcam::gst {

struct Unref {
  void operator()(GstAllocator* allocator) const { gst_object_unref(allocator); }
  void operator()(GstBufferPool* pool) const { gst_object_unref(pool); }
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstContext* context) const { gst_context_unref(context); }
  void operator()(GstMemory* memory) const { gst_memory_unref(memory); }
  void operator()(GstPad* pad) const { gst_object_unref(pad); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  void operator()(gchar* text) const { g_free(text); }
};

template <class T>
using Owned = std::unique_ptr<T, Unref>;

/// Tells the leak tracer that caps are for a pad template, which lives as long as the process.
inline Owned<GstCaps> lasting(Owned<GstCaps> caps) {
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  return caps;
}

/// Takes over a string that GLib allocated.
inline std::string take_string(gchar* text) {
  return text != nullptr ? Owned<gchar>(text).get() : "";
}

}  // namespace clcam::gst
