// A pipeline of small frames for each element, under random seeks, state changes, renegotiation and
// property changes. Fails on any error, or if memory or descriptors grow.
//
//   soak [FRAMES]
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <iostream>
#include <random>

#include "element.hpp"

namespace {

using namespace clcam;
using namespace clcam::test;

std::string line_for(const HandlerType& type) {
  const std::string ours = launch_line(type.name, busy_settings(type));
  const std::string scale =
      "queue max-size-buffers=3 ! clconvertscale name=scale ! "
      "video/x-raw,format=RGBA,width=40,height=30";
  return text("videotestsrc pattern=ball ! capsfilter name=caps caps=",
              type.abilities.takes_raw ? "video/x-bayer,format=rggb" : "video/x-raw,format=NV12",
              type.abilities.deinterlaces ? ",interlace-mode=interleaved" : "",
              ",width=64,height=48 ! ",
              type.abilities.makes_data ? scale + " ! " + ours : ours + " ! " + scale,
              " ! fakesink name=sink sync=false");
}

void disturb(const Pipeline& pipeline, std::mt19937& random) {
  switch (random() % 6) {
    case 0:
      gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                              static_cast<gint64>(random() % 100) * GST_SECOND);
      break;
    case 1:
      gst_element_set_state(
          pipeline.get(),
          std::array{GST_STATE_PAUSED, GST_STATE_READY, GST_STATE_NULL}.at(random() % 3));
      gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
      break;
    case 2: {
      GstCaps* caps = nullptr;
      g_object_get(pipeline.get("caps"), "caps", &caps, nullptr);
      caps = gst_caps_make_writable(caps);
      gst_caps_set_simple(caps, "width", G_TYPE_INT, static_cast<int>(48 + random() % 40), nullptr);
      g_object_set(pipeline.get("caps"), "caps-change-mode", 1, "caps", caps, nullptr);
      gst_caps_unref(caps);
      break;
    }
    default:
      g_object_set(pipeline.get("scale"), "crop-left", static_cast<int>(random() % 20), nullptr);
  }
  gst_element_get_state(pipeline.get(), nullptr, nullptr, 120 * GST_SECOND);
  while (GstMessage* message = gst_bus_pop(GST_ELEMENT_BUS(pipeline.get()))) {
    if (message->type == GST_MESSAGE_ERROR)
      throw std::runtime_error(gst_structure_to_string(gst_message_get_structure(message)));
    gst_message_unref(message);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const long wanted = argc > 1 ? std::stol(argv[1]) : 1'000'000;
  std::atomic<long> frames = 0;
  std::deque<Pipeline> pipelines;
  for (const HandlerType& type : handler_types()) {
    pipelines.emplace_back(line_for(type)).watch("sink", [&frames](GstBuffer* buffer) {
      guint8 byte = 0;
      frames += static_cast<long>(gst_buffer_extract(buffer, 0, &byte, 1));
    });
    gst_element_set_state(pipelines.back().get(), GST_STATE_PAUSED);
    gst_element_get_state(pipelines.back().get(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
  }
  for (const Pipeline& pipeline : pipelines)
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);

  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run every time.
  std::vector<std::pair<std::size_t, int>> usage;
  long disturbances = 0;
  for (int quarter = 1; quarter <= 4; ++quarter) {
    for (; frames < wanted * quarter / 4; ++disturbances) {
      disturb(pipelines[random() % pipelines.size()], random);
      usleep(20'000);
    }
    usage.emplace_back((mallinfo2().uordblks + mallinfo2().hblkhd) >> 20, open_fd_count());
    std::cout << frames << " frames, " << disturbances << " disturbances: " << usage.back().first
              << " MiB, " << usage.back().second << " fds" << std::endl;
  }
  // Frames in flight, and a driver that has just opened a file, account for a little.
  const bool flat = usage[3].first <= usage[1].first + 8 && usage[3].second <= usage[1].second + 2;
  return flat ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
