// Fails the suite if GStreamer's leak tracer finds an object that a test has left behind.
#include <gst/gst.h>

#include "testing.hpp"

namespace clcam::test {
namespace {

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
      gchar* contents = g_strdup_value_contents(gst_structure_get_value(leak, "object"));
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
