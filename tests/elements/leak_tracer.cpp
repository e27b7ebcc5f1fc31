// Fails the suite if GStreamer's leak tracer finds an object that a test has left behind.
#include <gst/gst.h>

#include "testing.hpp"

namespace clcam::test {
namespace {

bool is_typefinders(const GValue* object) {
  GList* factories = gst_type_find_factory_get_list();
  bool found = false;
  for (const GList* each = factories; each != nullptr && GST_VALUE_HOLDS_CAPS(object);
       each = each->next)
    found |= gst_type_find_factory_get_caps(GST_TYPE_FIND_FACTORY(each->data)) ==
             gst_value_get_caps(object);
  gst_plugin_feature_list_free(factories);
  return found;
}

class LeakTracer : public testing::Environment {
  void SetUp() override {
    g_setenv("GST_TRACERS", "leaks", TRUE);
    gst_init(nullptr, nullptr);
  }

  void TearDown() override {
    // v4l2src 1.22 leaks itself and its pool in any pipeline.
    if (g_getenv("CLCAM_TEST_CAMERA") != nullptr) return;
    GList* tracers = gst_tracing_get_active_tracers();
    ASSERT_NE(tracers, nullptr);
    GstStructure* live = nullptr;
    g_signal_emit_by_name(tracers->data, "get-live-objects", &live);
    const GValue* leaks = gst_structure_get_value(live, "live-objects-list");
    for (guint i = 0; i < gst_value_list_get_size(leaks); ++i) {
      const GstStructure* leak = gst_value_get_structure(gst_value_list_get_value(leaks, i));
      const GValue* object = gst_structure_get_value(leak, "object");
      // The registry keeps these, and their caps, once decodebin has loaded them.
      if (G_VALUE_HOLDS(object, GST_TYPE_PLUGIN_FEATURE) || is_typefinders(object)) continue;
      gchar* contents = g_strdup_value_contents(object);
      ADD_FAILURE() << "leaked " << contents;
      g_free(contents);
    }
    gst_structure_free(live);
    g_list_free_full(tracers, gst_object_unref);
  }
};

[[maybe_unused]] const auto* const installed = testing::AddGlobalTestEnvironment(new LeakTracer);

}  // namespace
}  // namespace clcam::test
