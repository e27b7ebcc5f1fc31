// Runs the main job on a video, a picture, a camera or a built-in scene, and shows what it does.
//
//   demo OUTPUT.png [INPUT]
#include <gst/app/app.h>
#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace {

using Sample = std::shared_ptr<GstSample>;

constexpr int frames_wanted = 16;
constexpr int width = 1280;
constexpr int height = 720;

Sample own(GstSample* sample) {
  return sample != nullptr ? Sample(sample, gst_sample_unref) : nullptr;
}

Sample new_sample(const std::vector<guint8>& bytes, const char* description) {
  GstBuffer* buffer = gst_buffer_new_memdup(bytes.data(), bytes.size());
  GstCaps* caps = gst_caps_from_string(description);
  Sample sample = own(gst_sample_new(buffer, caps, nullptr, nullptr));
  gst_caps_unref(caps);
  gst_buffer_unref(buffer);
  return sample;
}

/// A pipeline from an element called "in" to an appsink.
class Pipeline {
 public:
  explicit Pipeline(const std::string& line) {
    GError* error = nullptr;
    bin_.reset(
        gst_parse_launch((line + " ! appsink name=out sync=false max-buffers=2").c_str(), &error),
        [](GstElement* bin) {
          if (bin != nullptr) gst_element_set_state(bin, GST_STATE_NULL);
          gst_clear_object(&bin);
        });
    if (error != nullptr) throw std::runtime_error(error->message);
  }

  [[nodiscard]] GstElement* get(const char* name) const {
    GstElement* element = gst_bin_get_by_name(GST_BIN(bin_.get()), name);
    gst_object_unref(element);
    return element;
  }

  /// Feeds `input`, if there is one. Returns null at the end of the stream.
  Sample next(const Sample& input = nullptr) {
    if (!std::exchange(playing_, true)) gst_element_set_state(bin_.get(), GST_STATE_PLAYING);
    if (input) gst_app_src_push_sample(GST_APP_SRC(get("in")), input.get());
    auto* sink = GST_APP_SINK(get("out"));
    for (;;) {
      if (Sample sample = own(gst_app_sink_try_pull_sample(sink, 100 * GST_MSECOND))) return sample;
      if (GstMessage* message =
              gst_bus_pop_filtered(GST_ELEMENT_BUS(bin_.get()), GST_MESSAGE_ERROR)) {
        GError* error = nullptr;
        gst_message_parse_error(message, &error, nullptr);
        throw std::runtime_error(error->message);
      }
      if (gst_app_sink_is_eos(sink) != FALSE) return nullptr;
    }
  }

 private:
  std::shared_ptr<GstElement> bin_;
  bool playing_ = false;
};

/// Y, Cb and Cr of a town at dusk, at a point of a 1920x1080 frame.
std::array<double, 3> town(double x, double y, int frame) {
  if (std::hypot(x - 500 - 6 * frame, y - 330) < 60) return {170, 90, 190};
  const int house = static_cast<int>(x / 160);
  const double across = x - 160 * house;
  const double roof = 520 + 130 * std::sin(2.4 * house) + 0.7 * std::abs(across - 80);
  if (y < roof) return {55 + y / 9 + 6 * std::sin(x / 170 + y / 40), 160 - y / 16, 112 + y / 22};
  const bool window = std::fmod(across + 10, 50) > 28 && std::fmod(y, 80) > 44 && y > roof + 70;
  if (window)
    return std::sin(std::floor(x / 50 + 0.2) * 7 + std::floor(y / 80) * 13) > 0
               ? std::array{205.0, 85.0, 145.0}
               : std::array{35.0, 134.0, 124.0};
  return {70 + 18 * std::sin(1.7 * house) - (std::fmod(y, 16) < 3 ? 20 : 0), 122,
          128 + 12 * std::cos(1.3 * house)};
}

std::vector<Sample> built_in_scene() {
  constexpr int columns = 1920;
  constexpr int rows = 1080;
  std::mt19937 generator(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same picture every time.
  std::normal_distribution<double> noise(0, 16);
  std::vector<Sample> frames;
  for (int frame = 0; frame < frames_wanted / 2; ++frame) {
    std::vector<guint8> bytes;
    const auto put = [&](double value) {
      bytes.push_back(static_cast<guint8>(std::clamp(value + noise(generator), 0.0, 255.0)));
    };
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) put(town(x, y, frame)[0]);
    }
    for (int y = 0; y < rows; y += 2) {
      for (int x = 0; x < columns; ++x) put(town(x & -2, y + 0.5, frame).at(1 + x % 2));
    }
    frames.push_back(
        new_sample(bytes, "video/x-raw,format=NV12,width=1920,height=1080,framerate=30/1"));
  }
  return frames;
}

std::vector<Sample> read_frames(const std::string& path) {
  const bool camera = path.starts_with("/dev/video");
  Pipeline source(std::string(camera ? "v4l2src" : "filesrc") +
                  " name=in ! decodebin ! videoconvert ! video/x-raw,format=NV12");
  g_object_set(source.get("in"), camera ? "device" : "location", path.c_str(), nullptr);
  std::vector<Sample> frames;
  while (frames.size() < frames_wanted) {
    const Sample frame = source.next();
    if (!frame) break;
    // A camera needs its buffers back.
    GstBuffer* copy = gst_buffer_copy_deep(gst_sample_get_buffer(frame.get()));
    frames.push_back(own(gst_sample_new(copy, gst_sample_get_caps(frame.get()), nullptr, nullptr)));
    gst_buffer_unref(copy);
  }
  if (frames.empty()) throw std::runtime_error("there is no picture in " + path);
  return frames;
}

void write_side_by_side(const Sample& left, const Sample& right, const char* path) {
  constexpr std::size_t row = 4UL * width;
  std::vector<guint8> bytes(2 * row * height);
  for (std::size_t i = 0; i < 2UL * height; ++i) {
    gst_buffer_extract(gst_sample_get_buffer((i % 2 == 0 ? left : right).get()), i / 2 * row,
                       &bytes[i * row], row);
  }
  const Sample png =
      Pipeline("appsrc name=in ! pngenc")
          .next(new_sample(bytes, "video/x-raw,format=RGBA,width=2560,height=720,framerate=0/1"));
  std::string encoded(gst_buffer_get_size(gst_sample_get_buffer(png.get())), '\0');
  gst_buffer_extract(gst_sample_get_buffer(png.get()), 0, encoded.data(), encoded.size());
  if (!(std::ofstream(path, std::ios::binary) << encoded << std::flush))
    throw std::runtime_error(std::string("cannot write ") + path);
}

void report(Pipeline& job, const std::vector<Sample>& frames) {
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  int count = 0;
  for (; elapsed.count() < 1; elapsed = std::chrono::steady_clock::now() - start) {
    // Reading a byte maps the result, which brings all of it to the host.
    guint8 byte = 0;
    gst_buffer_extract(gst_sample_get_buffer(job.next(frames[count++ % frames.size()]).get()), 0,
                       &byte, 1);
  }
  GstStructure* stats = nullptr;
  double sigma = 0;
  g_object_get(job.get("denoise"), "stats", &stats, "measured-sigma", &sigma, nullptr);
  GstVideoInfo input;
  gst_video_info_from_caps(&input, gst_sample_get_caps(frames[0].get()));
  std::cout << "Device: " << gst_structure_get_string(stats, "device") << "\nNoise:  sigma "
            << std::round(sigma * 10) / 10 << "\nSpeed:  " << std::lround(count / elapsed.count())
            << " frames per second, " << input.width << 'x' << input.height << " NV12 to " << width
            << 'x' << height << " RGBA\n";
  gst_structure_free(stats);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3)
    throw std::runtime_error("usage: demo OUTPUT.png [VIDEO, PICTURE or /dev/videoN]");
  gst_init(nullptr, nullptr);
  const auto frames = argc == 3 ? read_frames(argv[2]) : built_in_scene();
  const std::string scale =
      "clconvertscale ! video/x-raw,format=RGBA,width=1280,height=720,pixel-aspect-ratio=1/1";
  Pipeline job("appsrc name=in format=time ! cldenoise name=denoise ! " + scale);
  Sample after;
  for (const Sample& frame : frames) after = job.next(frame);
  write_side_by_side(Pipeline("appsrc name=in format=time ! " + scale).next(frames.back()), after,
                     argv[1]);
  report(job, frames);
  std::cout << "Wrote " << argv[1] << ": before on the left, after on the right\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "demo: " << error.what() << '\n';
  return 1;
}
