// What elements say on the bus and in GStreamer's log.
#include <mutex>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

/// The plugin's log of a pipeline that is played to its end, as lines of "element: message".
std::string log_of(const std::string& line, GstDebugLevel level) {
  struct Transcript {
    std::mutex mutex;
    std::string lines;
  } transcript;
  const GstLogFunction note = [](GstDebugCategory* category, GstDebugLevel, const gchar*,
                                 const gchar*, gint, GObject* object, GstDebugMessage* message,
                                 gpointer data) {
    if (std::string_view(gst_debug_category_get_name(category)) != "clcam") return;
    auto& [mutex, lines] = *static_cast<Transcript*>(data);
    const std::lock_guard lock(mutex);
    lines += text(object != nullptr ? GST_OBJECT_NAME(object) : "", ": ",
                  gst_debug_message_get(message), '\n');
  };
  {
    Pipeline pipeline(line);
    gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(note, &transcript, nullptr);
    gst_debug_set_threshold_for_name("clcam*", level);
    EXPECT_EQ(pipeline.play(), "");
  }
  gst_debug_unset_threshold_for_name("clcam*");
  gst_debug_remove_log_function(note);
  gst_debug_add_log_function(gst_debug_log_default, nullptr, nullptr);
  return transcript.lines;
}

TEST(Log, TellsThePipelinesStoryAtLevelFourAndEachFrameAtSix) {
  const std::string line = "videotestsrc num-buffers=3 ! " + caps_of(info_of("NV12", 96, 64)) +
                           " ! identity drop-allocation=true ! clmedian name=a ! cllut name=b ! "
                           "clmedian name=c ! fakesink";
  const std::string story = log_of(line, GST_LEVEL_INFO);
  for (const char* part :
       {": opened ", "a: runs on ", "a: input caps are video/x-raw", "a: has work to do",
        "b: passes buffers through", "median.cl", "a: input in ordinary memory is ",
        "c: input is in the device's own memory", "c: output stays on the device"}) {
    EXPECT_NE(story.find(part), std::string::npos) << part << " is not in\n" << story;
  }
  EXPECT_EQ(story.find("enqueued frame"), std::string::npos);
  EXPECT_NE(log_of(line, GST_LEVEL_LOG).find("c: median enqueued frame 3"), std::string::npos);
}

TEST(Bus, GetsAnErrorOnceAndWithThePlaceThatRaisedIt) {
  const Pipeline p(
      R"(videotestsrc name=camera ! clwarp lens=fisheye intrinsics="9 9 4 4" distortion="0 0 0 0 1" ! fakesink)");
  gst_element_set_state(p.get(), GST_STATE_PLAYING);
  std::vector<std::string> places;
  // The source's error is the last.
  for (bool ended = false; !ended;) {
    GstMessage* message =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(p.get()), 60 * GST_SECOND, GST_MESSAGE_ERROR);
    ASSERT_NE(message, nullptr);
    gchar* debug = nullptr;
    gst_message_parse_error(message, nullptr, &debug);
    ended = GST_MESSAGE_SRC(message) == GST_OBJECT(p.get("camera"));
    if (!ended) places.emplace_back(debug);
    g_free(debug);
    gst_message_unref(message);
  }
  ASSERT_EQ(places.size(), 1U);
  EXPECT_NE(places[0].find("kit/camera.cpp("), std::string::npos) << places[0];
}

}  // namespace
}  // namespace clcam::test
