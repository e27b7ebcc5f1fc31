// The plugin: one element for each handler. Loading it touches no OpenCL driver.
#include <algorithm>

#include "element.hpp"
#include "reporting.hpp"

GST_DEBUG_CATEGORY(clcam_debug);

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(clcam_debug, "clcam", 0, "OpenCL image handlers");
  clcam::gst::forward_library_log();
  return std::ranges::all_of(clcam::handler_types(),
                             [plugin](const clcam::HandlerType& type) {
                               return clcam::gst::register_element(plugin, type);
                             })
             ? TRUE
             : FALSE;
}

}  // namespace

#define PACKAGE "clcam"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, clcam,
                  "OpenCL image handlers for camera video", plugin_init, CLCAM_VERSION,
                  "Apache 2.0", PACKAGE, "Unknown package origin")
