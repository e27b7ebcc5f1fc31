#include "files.hpp"

#include <stb/stb_image.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <opencv2/imgproc.hpp>

namespace clcam::test {

std::vector<std::string> data_files(const std::string& folder, const std::string& ending) {
  const char* root = std::getenv("CLCAM_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  std::vector<std::string> files;
  std::error_code absent;
  if (root == nullptr) return files;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(root) / folder, absent)) {
    if (entry.path().string().ends_with(ending)) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::string temporary_file(const std::string& contents, const std::string& ending) {
  static struct Folder {
    std::string path = std::filesystem::temp_directory_path() / "clcam-XXXXXX";
    int files = 0;
    ~Folder() { std::filesystem::remove_all(path); }
  } folder;
  if (folder.files == 0 && mkdtemp(folder.path.data()) == nullptr)
    throw std::runtime_error("cannot create " + folder.path);
  std::string path = text(folder.path, '/', ++folder.files, ending);
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

// NOLINTBEGIN(concurrency-mt-unsafe)
bool has_ffmpeg() { return std::system("command -v ffmpeg > /dev/null") == 0; }

void run_ffmpeg(const std::string& arguments) {
  if (std::system(("ffmpeg -v error -nostdin -y " + arguments).c_str()) != 0)
    throw std::runtime_error("FFmpeg failed on " + arguments);
}

Variable::Variable(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  setenv(name_.c_str(), value.c_str(), 1);
}

Variable::~Variable() {
  before_ ? setenv(name_.c_str(), before_->c_str(), 1) : unsetenv(name_.c_str());
}
// NOLINTEND(concurrency-mt-unsafe)

cv::Mat read_bgr(const std::string& path) {
  cv::Size size;
  const std::shared_ptr<stbi_uc> rgb(stbi_load(path.c_str(), &size.width, &size.height, nullptr, 3),
                                     stbi_image_free);
  if (!rgb) throw std::runtime_error("cannot read " + path);
  cv::Mat bgr;
  cv::cvtColor(cv::Mat(size, CV_8UC3, rgb.get()), bgr, cv::COLOR_RGB2BGR);
  return bgr;
}

Picture read_deep_rgb(const std::string& path) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_us, void (*)(void*)> pixels(
      stbi_load_16(path.c_str(), &width, &height, nullptr, 4), stbi_image_free);
  if (!pixels) throw std::runtime_error("cannot read " + path);
  Picture picture{info_of("RGBA64_LE", width, height), {}};
  cv::split(cv::Mat4d(cv::Mat(height, width, CV_16UC4, pixels.get())), picture.c);
  return picture;
}

cv::Mat read_grey(const std::string& path) {
  cv::Mat grey;
  cv::cvtColor(read_bgr(path), grey, cv::COLOR_BGR2GRAY);
  return grey;
}

std::vector<Picture> read_y4m(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  char letter = 0;
  int width = 0;
  int height = 0;
  std::getline(file >> line >> letter >> width >> letter >> height, line);
  HostFrame frame(info_of("I420", width, height));
  std::vector<Picture> frames;
  while (std::getline(file, line) &&
         file.read(reinterpret_cast<char*>(frame.bytes.data()), std::ssize(frame.bytes))) {
    frames.push_back(frame.picture());
  }
  return frames;
}

int open_fd_count() {
  // The sockets to clcam-compile come and go by themselves.
  int count = 0;
  std::error_code closed_meanwhile;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    count += entry.is_socket(closed_meanwhile) ? 0 : 1;
  return count;
}

}  // namespace clcam::test
