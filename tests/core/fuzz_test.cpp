// Damaged files and lists must work or be refused. It is worth most under `./dev test-sanitizers`.
//
// CLCAM_TEST_DRAWS sets the hundreds of draws for each parameter.
#include <fstream>
#include <sstream>

#include "testing.hpp"

namespace clcam::test {
namespace {

int draws() {
  const char* wanted = std::getenv("CLCAM_TEST_DRAWS");  // NOLINT(concurrency-mt-unsafe)
  return 100 * (wanted != nullptr ? std::stoi(wanted) : 2);
}

/// With a few stretches dropped, doubled, or replaced by something that a reader may trip over.
std::string damaged(std::string written, cv::RNG& generator) {
  static const std::vector<std::string> snags{
      "",   "0",  "-1", "1e308", "-1e308", "1e-320", "2147483648", "16777216", "nan",  "inf",
      "0x", ".",  ",",  ";",     "[",      "]",      "{",          "}",        "\"",   ":",
      "\n", "\r", "\t", " ",     "<a>",    "&a",     "*a",         "null",     "\xff", {'\0'}};
  for (int left = 1 + static_cast<int>(generator(3)); left > 0; --left) {
    const std::size_t at = generator(written.size() + 1);
    const std::size_t length = generator(generator(4) == 0 ? 40 : 4);
    const std::string stretch = written.substr(at, length);
    written.replace(at, length,
                    generator(5) == 0 ? stretch + stretch : snags[generator(snags.size())]);
  }
  return written;
}

/// Returns whether the value is accepted. It plans as well, unless the value may choose the
/// kernels.
bool is_accepted(Handler& handler, const std::string& name, const std::string& value,
                 bool plans) try {
  handler.set(name, value);
  const FrameInfo in = usual_input(handler.type().name, 70, 40);
  if (plans) handler.configure(in, handler.propose(in));
  return true;
} catch (const Error& error) {
  EXPECT_NE(error.code(), Errc::driver) << error.what() << '\n' << value;
  return false;
}

TEST(Fuzz, Lists) {
  const std::vector<std::tuple<const char*, const char*, const char*, bool>> lists{
      {"mask", "regions", "0.1 0.2 0.9 0.4 0.5 0.95; 0 0 1 0.5", true},
      {"mask", "detections", "10 12 30 8; 60 30 20 20 0", true},
      {"mask", "roi-types", "face, traffic light", true},
      {"tensor", "detections", "10 12 30 8 0; 60 30 20 20 0", true},
      {"tensor", "mean", "0.485 0.456 0.406", false},
      {"compositor", "inputs", "0 1 2 7", false},
      {"stitch", "intrinsics[0]", "30 30 35 20", false},
      {"warp", "matrix", "[[1.1, 0, 3], [0.1, 1, -2], [0.001, 0, 1]]", true},
      {"warp", "rotation", "30 -10 5", true},
      {"convolve", "kernel", "1 2 1; 2 4 2; 1 2 1", false},
      {"debayer", "lens-shading", "2 1.5 2; 1.5 1 1.5", false},
      {"debayer", "tone-curve", "0 0; 0.2 0.5; 1 1", false},
      {"program", "args", "gain=1.5,radius=3", false},
      {"convertscale", "input-colorimetry", "1:4:0:0", false}};
  cv::RNG generator(1);
  for (const auto& [type, name, sound, plans] : lists) {
    const auto handler = make(type);
    EXPECT_TRUE(is_accepted(*handler, name, sound, plans)) << name;
    int accepted = 0;
    for (int i = 0; i < draws(); ++i)
      accepted += is_accepted(*handler, name, damaged(sound, generator), plans) ? 1 : 0;
    EXPECT_LT(accepted, draws()) << name;
  }
}

TEST(Fuzz, Files) {
  const auto sample = [](const char* name) {
    std::ostringstream contents;
    contents << std::ifstream(text(CLCAM_SOURCE "/tests/samples/", name)).rdbuf();
    return contents.str();
  };
  const std::vector<std::tuple<const char*, const char*, const char*, std::string>> files{
      {"lut", "location", ".cube", sample("look.cube")},
      {"debayer", "tuning", ".json", sample("sensor.json")},
      {"warp", "calibration", ".yaml", sample("camera.yaml")},
      {"warp", "calibration", ".xml",
       "<opencv_storage><K><rows>3</rows><cols>3</cols><data>9 0 4 0 9 4 0 0 1</data></K><D>0 0 0 "
       "0 0</D></opencv_storage>"}};
  cv::RNG generator(2);
  for (const auto& [type, name, ending, sound] : files) {
    const auto handler = make(type);
    const std::string file = temporary_file(sound, ending);
    EXPECT_TRUE(is_accepted(*handler, name, file, false)) << ending;
    int accepted = 0;
    for (int i = 0; i < draws(); ++i) {
      std::ofstream(file) << damaged(sound, generator);
      accepted += is_accepted(*handler, name, file, false) ? 1 : 0;
    }
    EXPECT_LT(accepted, draws()) << ending;
  }
}

}  // namespace
}  // namespace clcam::test
