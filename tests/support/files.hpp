// The optional test data, and temporary files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "picture.hpp"

namespace clcam::test {

/// The files of a folder of $CLCAM_TEST_DATA whose names end like this, in order. Tests that need
/// them are skipped where there are none.
std::vector<std::string> data_files(const std::string& folder, const std::string& ending);

/// A file that lasts until the program ends.
std::string temporary_file(const std::string& contents, const std::string& ending = "");

/// Tests that need FFmpeg are skipped without it.
bool has_ffmpeg();
/// Throws if it fails.
void run_ffmpeg(const std::string& arguments);

cv::Mat read_bgr(const std::string& path);
/// A PNG of 16 bits.
Picture read_deep_rgb(const std::string& path);
cv::Mat read_grey(const std::string& path);
/// The frames of an 8-bit 4:2:0 Y4M file.
std::vector<Picture> read_y4m(const std::string& path);

int open_fd_count();

/// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(std::string name, const std::string& value);
  Variable(const Variable&) = delete;
  ~Variable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

}  // namespace clcam::test
