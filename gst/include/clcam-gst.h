/* For an application that runs the clcam elements: giving them its device, reaching a buffer's
 * cl_mem, and reading a frame's results. docs/embedding.md shows it in use.
 *
 * It is all inline, so link with libclcam and GStreamer, and not with the plugin. */
#ifndef CLCAM_GST_H
#define CLCAM_GST_H

/* NOLINTBEGIN(modernize-*,bugprone-reserved-identifier): this is C. */
#include <clcam.h>
#include <gst/gst.h>

/* ---- The device ---- */

#define CLCAM_GST_CONTEXT_TYPE "clcam.device"

static inline gpointer clcam_gst_device_copy(gpointer device) {
  clcam_device* other = NULL;
  clcam_device_share((const clcam_device*)device, &other);
  return other;
}

static inline void clcam_gst_device_free(gpointer device) {
  clcam_device_release((clcam_device*)device);
}

/* The boxed type of a clcam_device. Whoever needs it first registers it. */
static inline GType clcam_gst_device_get_type(void) {
  static gsize type = 0;
  if (g_once_init_enter(&type)) {
    const GType known = g_type_from_name("ClcamDevice");
    g_once_init_leave(
        &type, known != 0 ? known
                          : g_boxed_type_register_static("ClcamDevice", clcam_gst_device_copy,
                                                         clcam_gst_device_free));
  }
  return type;
}

/* Pass it to gst_element_set_context() on a pipeline before that starts, and its elements run on
 * this device. A persistent context stays when the pipeline goes to NULL. */
static inline GstContext* clcam_gst_context_new(const clcam_device* device, gboolean persistent) {
  GstContext* context = gst_context_new(CLCAM_GST_CONTEXT_TYPE, persistent);
  gst_structure_set(gst_context_writable_structure(context), "device", clcam_gst_device_get_type(),
                    device, NULL);
  return context;
}

/* The device in such a context, or NULL. It stays the context's. */
static inline const clcam_device* clcam_gst_context_get_device(const GstContext* context) {
  const GValue* value = gst_structure_get_value(gst_context_get_structure(context), "device");
  if (value == NULL || G_VALUE_TYPE(value) != clcam_gst_device_get_type()) return NULL;
  return (const clcam_device*)g_value_get_boxed(value);
}

/* ---- Memory ---- */

#define CLCAM_GST_MEMORY_TYPE "ClcamMemory"
#define CLCAM_GST_MAP_DEVICE (GST_MAP_FLAG_LAST << 3)

/* Maps a memory on its device, with neither a wait nor a download, and returns its cl_mem. Its
 * bytes begin at `memory->offset` there. `access` is GST_MAP_READ or GST_MAP_READWRITE.
 *
 * Enqueue your commands on clcam_device_get_queue(), and then call gst_memory_unmap(). They come
 * after the elements' earlier work on the memory, and before their later work.
 *
 * Returns NULL if it is not the elements' own memory, as after passthrough, or cannot be mapped. */
static inline struct _cl_mem* clcam_gst_memory_map(GstMemory* memory, GstMapFlags access,
                                                   GstMapInfo* map) {
  if (!gst_memory_is_type(memory, CLCAM_GST_MEMORY_TYPE) ||
      !gst_memory_map(memory, map, (GstMapFlags)(access | CLCAM_GST_MAP_DEVICE))) {
    return NULL;
  }
  return (struct _cl_mem*)(map->data - memory->offset);
}

/* ---- Results ---- */

#define CLCAM_GST_RESULTS_META_API "ClcamResultsMetaAPI"

/* The name of the GstCustomMeta on cltensor's buffers. */
#define CLCAM_GST_TENSOR_META "ClcamTensorMeta"

/* An element with read-only properties adds one to each buffer that it makes. */
typedef struct ClcamGstResultsMeta {
  GstMeta meta;
  const void* element; /* Only to be compared. */
  gboolean (*get_numbers)(const struct ClcamGstResultsMeta* meta, const char* name, double* values,
                          size_t room, size_t* count);
} ClcamGstResultsMeta;

/* What a read-only property of `element` was for this very frame. It writes up to `room` numbers
 * and returns the count of all, or 0 if the buffer has no such result. It waits for this frame
 * alone. */
static inline size_t clcam_gst_buffer_get_result(GstBuffer* buffer, const GstElement* element,
                                                 const char* name, double* values, size_t room) {
  const GType api = g_type_from_name(CLCAM_GST_RESULTS_META_API);
  gpointer state = NULL;
  GstMeta* meta = NULL;
  while (api != 0 && (meta = gst_buffer_iterate_meta_filtered(buffer, &state, api)) != NULL) {
    const ClcamGstResultsMeta* results = (const ClcamGstResultsMeta*)meta;
    size_t count = 0;
    if (results->element == element && results->get_numbers(results, name, values, room, &count))
      return count;
  }
  return 0;
}

/* NOLINTEND(modernize-*,bugprone-reserved-identifier) */
#endif
