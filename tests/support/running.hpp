// Running handlers on host pictures, and finding the optional test data.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "clcam/handler.hpp"
#include "picture.hpp"

namespace clcam::test {

using Settings = std::vector<std::pair<std::string, Value>>;

/// The default device, opened once.
const std::shared_ptr<Device>& device();

std::unique_ptr<Handler> make(std::string_view type, const Settings& settings = {},
                              const std::shared_ptr<Device>& on = device());

/// One frame from host memory to host memory. Throws if a byte outside the pixels changes, or any
/// byte of the input.
Picture run(Handler& handler, const Picture& in, const FrameInfo& out,
            Layout layout = {.padding = 16, .offset = 16});
Picture run(Handler& handler, const Picture& in);
Picture run(std::string_view type, const Settings& settings, const Picture& in,
            const FrameInfo& out);
Picture run(std::string_view type, const Settings& settings, const Picture& in);

/// A frame on the default device, laid out like the host's.
Frame to_device(const HostFrame& host);
Picture from_device(const Frame& frame);

/// Settings with which a handler has work to do. For most, the defaults do.
Settings busy_settings(const HandlerType& type);

/// NV12, or Bayer for a handler that takes nothing else.
FrameInfo usual_input(std::string_view type, int width, int height);

/// The files of a folder of $CLCAM_TEST_DATA whose names end like this, in order. Tests that need
/// them are skipped where there are none.
std::vector<std::string> data_files(const std::string& folder, const std::string& ending);

/// A file that lasts until the program ends.
std::string temporary_file(const std::string& contents, const std::string& ending = "");

cv::Mat read_bgr(const std::string& path);
cv::Mat read_grey(const std::string& path);
/// The frames of an 8-bit 4:2:0 Y4M file.
std::vector<Picture> read_y4m(const std::string& path);

int open_fd_count();

}  // namespace clcam::test
