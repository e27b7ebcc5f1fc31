// Calibration files, as OpenCV, ROS and Kalibr write them and as people then save them.
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include <regex>

#include "testing.hpp"

namespace clcam::test {
namespace {

const cv::Size size(200, 150);
const cv::Matx33d camera(120, 0, 104, 0, 125, 71, 0, 0, 1);
const cv::Vec<double, 5> pinhole(-0.27, -0.04, 0.002, -0.003, 0.24);
const cv::Vec4d fisheye(-0.04, 0.02, -0.02, 0.008);

struct Maps {
  cv::Mat1f x, y;
};

Maps pinhole_maps(cv::InputArray distortion, cv::InputArray turn = cv::noArray(),
                  cv::InputArray corrected = camera) {
  Maps maps;
  cv::initUndistortRectifyMap(camera, distortion, turn, corrected, size, CV_32F, maps.x, maps.y);
  return maps;
}

Maps fisheye_maps() {
  Maps maps;
  cv::fisheye::initUndistortRectifyMap(camera, fisheye, cv::noArray(), camera, size, CV_32F, maps.x,
                                       maps.y);
  return maps;
}

/// The result's PSNR against OpenCV's picture.
double agreement(Handler& handler, const Maps& maps) {
  Picture in = Picture::random(info_of("GRAY8", maps.x.cols, maps.x.rows));
  cv::GaussianBlur(in.c[0], in.c[0], {}, 1);
  in.c[0] = cv::Mat1b(3 * in.c[0] - 255);
  cv::Mat reference;
  cv::remap(cv::Mat1b(in.c[0]), reference, maps.x, maps.y, cv::INTER_LINEAR);
  return psnr(run(handler, in).c[0], reference);
}

double agreement(const std::string& contents, const char* ending, const Maps& maps,
                 double index = 0) {
  return agreement(*make("warp", {{"calibration", temporary_file(contents, ending)},
                                  {"camera", index},
                                  {"anti-alias", "false"}}),
                   maps);
}

template <class Write>
std::string saved_by_opencv(const char* ending, const Write& write) {
  cv::FileStorage file(ending, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
  file << "calibration_time"
       << "Sat 02 Jan 2027 10:00:00";
  file.writeComment("flags: +fix_aspectRatio");
  write(file);
  return file.releaseAndGetString();
}

TEST(Calibration, ReadsOpenCvsThreeKindsOfFileHoweverTheyAreSaved) {
  for (const char* ending : {".yml", ".XML", ".json"}) {
    const std::string clean = saved_by_opencv(ending, [](cv::FileStorage& file) {
      // Calibrated at twice the size.
      file << "image_width" << 400 << "image_height" << 300;
      file << "camera_matrix" << cv::Mat(cv::Matx33d(240, 0, 208.5, 0, 250, 142.5, 0, 0, 1));
      file << "distortion_coefficients" << cv::Mat(pinhole);
    });
    const std::string windows =
        "\xEF\xBB\xBF" + std::regex_replace(clean, std::regex("\n"), "\r\n\r\n");
    for (const std::string& contents : {clean, windows})
      EXPECT_GE(agreement(contents, ending, pinhole_maps(pinhole)), 48) << contents;
  }
}

TEST(Calibration, KnowsTheUsualNamesAndPlainLists) {
  for (const auto& [matrix, distortion] : {std::pair{"cameraMatrix", "distCoeffs"},
                                           {"Camera_Matrix", "Distortion_Coefficients"},
                                           {"K", "D"},
                                           {"mtx", "dist"}}) {
    const std::string dumped =
        text("{\"", matrix, "\": [[120, 0, 104], [0, 125, 71], [0, 0, 1]],\t\"", distortion,
             "\": [[-0.27, -0.04, 2e-3, -0.003, 0.24]]}");
    for (const char* ending : {".json", ".yaml"})
      EXPECT_GE(agreement(dumped, ending, pinhole_maps(pinhole)), 48) << dumped;
  }
}

TEST(Calibration, SaysWhenItTakesFourCoefficientsForAFisheyes) {
  for (const bool named : {false, true}) {
    const auto file = temporary_file(saved_by_opencv(".yml", [named](cv::FileStorage& saved) {
      if (named) saved << "fisheye_model" << 1;
      saved << "K" << cv::Mat(camera) << "D" << cv::Mat(fisheye);
    }));
    const auto handler = make("warp", {{"calibration", file}});
    EXPECT_GE(agreement(*handler, fisheye_maps()), 48);
    EXPECT_EQ(handler->take_warnings().size(), named ? 0U : 1U);
    handler->set("lens", "pinhole");
    const auto as_pinhole = [&] { EXPECT_GE(agreement(*handler, pinhole_maps(fisheye)), 48); };
    named ? [&] { EXPECT_TRUE(refuses(as_pinhole, "not the model")); }() : as_pinhole();
  }
}

TEST(Calibration, GivesRossPicture) {
  cv::Matx33d turn;
  cv::Rodrigues(cv::Vec3d(0.02, -0.05, 0.03), turn);
  const cv::Matx34d projection(100, 0, 96, -7, 0, 100, 76, 0, 0, 0, 1, 0);
  const auto list = [](const auto& numbers) { return text(cv::Mat(numbers).reshape(1, 1)); };
  const auto matrix = [&](const char* key, const auto& numbers) {
    return text(key, ":\n  rows: ", numbers.rows, "\n  cols: ", numbers.cols,
                "\n  data: ", list(numbers), '\n');
  };
  const std::string saved =
      text("image_width: 200\nimage_height: 150\ncamera_name: left\ndistortion_model: plumb_bob\n",
           matrix("camera_matrix", camera), matrix("distortion_coefficients", pinhole),
           matrix("rectification_matrix", turn), matrix("projection_matrix", projection));
  const std::string echoed =
      text("header:\n  seq: 1\nheight: 150\nwidth: 200\ndistortion_model: \"plumb_bob\"\nD: ",
           list(pinhole), "\nK: ", list(camera), "\nR: ", list(turn), "\nP: ", list(projection),
           "\nroi:\n  width: 0\n---\n");
  for (const std::string& contents : {saved, echoed})
    EXPECT_GE(agreement(contents, ".yaml", pinhole_maps(pinhole, turn, projection)), 48)
        << contents;
}

TEST(Calibration, TakesOneOfKalibrsCameras) {
  const auto entry = [](int index, const char* camera_model, const char* distortion_model) {
    return text(
        "cam", index, ":\n  camera_model: ", camera_model,
        "\n  intrinsics: [120, 125, 104, 71] # fu fv cu cv\n  distortion_model: ", distortion_model,
        "\n  distortion_coeffs: [-0.04,0.02,-0.02,0.008]\n  resolution: [200, 150]\n");
  };
  const std::string chain = "%YAML:1.0\n\n" + entry(0, "pinhole", "radtan") +
                            entry(1, "pinhole", "equidistant") + entry(2, "omni", "radtan");
  EXPECT_GE(agreement(chain, ".yaml", pinhole_maps(fisheye), 0), 48);
  EXPECT_GE(agreement(chain, ".yaml", fisheye_maps(), 1), 48);
  EXPECT_TRUE(
      refuses([&] { agreement(chain, ".yaml", fisheye_maps(), 2); }, "camera_model is omni"));
  EXPECT_TRUE(refuses([&] { agreement(chain, ".yaml", fisheye_maps(), 3); }, "has 3"));
}

TEST(Calibration, WarnsOfFramesOfAnotherShape) {
  const auto handler =
      make("warp",
           {{"lens", "pinhole"}, {"intrinsics", "90 90 99 74"}, {"calibration-size", "200 150"}});
  handler->configure(info_of("GRAY8", 160, 90), info_of("GRAY8", 160, 90));
  EXPECT_NE(handler->take_warnings().at(0).find("another shape"), std::string::npos);
}

TEST(Calibration, RefusesAFileWithTheReason) {
  const std::string matrix = "K: [120, 0, 104, 0, 125, 71, 0, 0, 1]\n";
  const std::vector<std::tuple<std::string, const char*, const char*>> cases = {
      {"", ".yaml", "no camera_matrix"},
      {matrix, ".yaml", "no distortion_coefficients"},
      {matrix + "D: [1, 2, 3]", ".yaml", "D has 3 numbers"},
      {matrix + "D: [1, .nan, 3, 4]", ".yaml", "\".nan\" is not a finite number"},
      {matrix + "D: [0, 0, 0, 0]\ndistortion_model: fov", ".yaml", "distortion_model is fov"},
      {"K: [0, 0, 0, 0, 0, 0, 0, 0, 0]\nD: []", ".yaml", "focal lengths"},
      {"K: [120, 0, 0, 0, 125, 0, 104, 71, 1]\nD: []", ".yaml", "transposed"},
      {"a:\n\tb: 1\n", ".yaml", "line 2: YAML is indented with spaces"},
      {"a: &a [*a]", ".yaml", "limit"},
      {"{\"K\": [1,", ".json", "not valid JSON"},
      {"<a><K>", ".xml", "not valid XML"}};
  for (const auto& [contents, ending, reason] : cases) {
    const std::string file = temporary_file(contents, ending);
    EXPECT_TRUE(refuses([&] { make("warp", {{"calibration", file}}); }, reason));
  }
  EXPECT_TRUE(refuses(
      [] {
        make("warp", {{"calibration", "/nonexistent.yaml"}});
      },
      "/nonexistent.yaml"));
}

TEST(Calibration, ReadsRealFiles) {
  const auto files = data_files("lens", "ml");
  if (files.empty()) GTEST_SKIP();
  for (const std::string& file : files)
    EXPECT_NO_THROW(make("warp", {{"calibration", file}})) << file;
  const std::string sample = data_files("lens", "left_intrinsics.yml").at(0);
  const cv::FileStorage saved(sample, cv::FileStorage::READ);
  const cv::Mat matrix = saved["camera_matrix"].mat();
  Maps maps;
  cv::initUndistortRectifyMap(matrix, saved["distortion_coefficients"].mat(), {}, matrix,
                              {640, 480}, CV_32F, maps.x, maps.y);
  EXPECT_GE(agreement(*make("warp", {{"calibration", sample}}), maps), 48);
}

}  // namespace
}  // namespace clcam::test
