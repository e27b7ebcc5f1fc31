// The tuning files of Raspberry Pi and libcamera.
#include <opencv2/imgproc.hpp>

#include "raw.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

double result(const Handler& handler, const char* name) {
  return std::get<double>(handler.get(name));
}

/// Linear light, with the matrix and the exposure out of the way.
Picture develop_linear(Handler& handler, const Picture& raw) {
  handler.set("auto-exposure", "false");
  handler.set("color-matrix", "1 0 0 0 1 0 0 0 1");
  return run(handler, raw, info_of("RGBA64_LE", raw.info.width, raw.info.height, "1:1:1:0"));
}

cv::Mat1d table_of(const cv::FileNode& node) {
  std::vector<double> numbers;
  node >> numbers;
  return cv::Mat1d(numbers, true).reshape(1, numbers.size() == 192 ? 12 : 32);
}

cv::FileNode section(const cv::FileStorage& file, const std::string& name) {
  for (const cv::FileNode& item : file["algorithms"]) {
    if (!item[name].empty()) return item[name];
  }
  throw std::runtime_error("no " + name);
}

/// Of items that have a `ct`, linearly between the two around `temperature`.
cv::Mat1d table_at(const cv::FileNode& list, double temperature) {
  int above = 1;
  while (above + 1 < std::ssize(list) && list[above]["ct"].real() < temperature) ++above;
  const double low = list[above - 1]["ct"];
  const double share = std::clamp((temperature - low) / (list[above]["ct"].real() - low), 0.0, 1.0);
  cv::Mat1d table = (1 - share) * table_of(list[above - 1]["table"]);
  table += share * table_of(list[above]["table"]);
  double least = 0;
  cv::minMaxLoc(table, &least);
  return table / least;
}

TEST(TuningData, UndoesTheShadingThatAPisFileDescribes) {
  const auto files = data_files("isp/tuning", ".json");
  if (files.empty()) GTEST_SKIP();
  const cv::Size size(1282, 720);
  for (const std::string& path : files) {
    const cv::FileStorage file(path, cv::FileStorage::READ);
    const cv::FileNode shading = section(file, "rpi.alsc");
    const cv::FileNode awb = section(file, "rpi.awb");
    const double black = section(file, "rpi.black_level")["black_level"];
    const cv::Mat1d green =
        (table_of(shading["luminance_lut"]) - 1) * shading["luminance_strength"].real() + 1;
    for (const int point : {1, 3}) {
      const double temperature = awb["ct_curve"][3 * point];
      const std::array grey{awb["ct_curve"][3 * point + 1].real(), 1.0,
                            awb["ct_curve"][3 * point + 2].real()};
      const std::array<cv::Mat1d, 3> gains{
          green.mul(table_at(shading["calibrations_Cr"], temperature)), green,
          green.mul(table_at(shading["calibrations_Cb"], temperature))};
      Picture rgb = Picture::flat(info_of("RGB", size.width, size.height), 0);
      for (int c = 0; c < 3; ++c) {
        cv::resize(gains.at(c), rgb.c[c], size);
        rgb.c[c] = black + 0.4 * grey.at(c) * (65535 - black) / rgb.c[c];
      }
      const auto handler = make("debayer", {{"tuning", path}});
      const Picture out = develop_linear(*handler, mosaic(rgb, "bggr16le"));
      const double wanted = 0.4 * 65535;
      const double error =
          max_difference(out, Picture::flat(out.info, {wanted, wanted, wanted, 65535}));
      std::cout << "  " << 100 * error / wanted << "% at " << temperature << '\n';
      EXPECT_LT(error, 0.01 * wanted) << path;
      EXPECT_NEAR(result(*handler, "color-temperature"), temperature, 0.01 * temperature) << path;
    }
  }
}

TEST(TuningData, AllFilesLoadAndDevelop) {
  auto files = data_files("isp/tuning", "");
  if (files.empty()) GTEST_SKIP();
  EXPECT_GE(files.size(), 5U);
  for (const std::string& path : files) {
    const auto handler = make("debayer", {{"tuning", path}});
    const Picture out = run(*handler, flat_raw("rggb10le", {200, 310, 220}, 128, 96));
    // The field is flat, and so not shaded as these lenses would: only its middle is about grey.
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(out.c[c](48, 64), 155, 35) << path;
    EXPECT_TRUE(handler->take_warnings().empty()) << path;
  }
}

const char* const pi_file = R"({"version": 2.0, "algorithms": [
  {"rpi.black_level": {"black_level": 4096, "black_level_b": 8192}},
  {"rpi.future": {"anything": [1, "two"]}},
  {"rpi.awb": {"ct_curve": [3000, 0.8, 0.4, 6000, 0.5, 0.7]}},
  {"rpi.contrast": {"gamma_curve": [0, 0, 32768, 65535, 65535, 65535]}},
  {"rpi.ccm": {"ccms": [{"ct": 3000, "ccm": [1, 0, 0, 0, 1, 0, 0, 0, 1]},
                        {"ct": 6000, "ccm": [0, 0, 1, 0, 1, 0, 1, 0, 0]}]}}]})";

TEST(TuningFile, GivesLevelsACurveAndAMatrixForTheTemperature) {
  const auto handler =
      make("debayer", {{"tuning", temporary_file(pi_file, ".json")}, {"auto-exposure", "false"}});
  // The colour that balances to 0.1, 0.2 and 0.3 at each end of the curve.
  const auto developed = [&](double r, double b) {
    handler->set_numbers("gains", {{1 / r, 1, 1 / b}});
    const Picture out =
        run(*handler,
            flat_raw("rggb12le", {256 + 3839 * 0.1 * r, 256 + 3839 * 0.2, 512 + 3583 * 0.3 * b}));
    return cv::Vec3d(out.c[0](5, 5), out.c[1](5, 5), out.c[2](5, 5));
  };
  EXPECT_EQ(developed(0.8, 0.4), cv::Vec3d(51, 102, 153));
  EXPECT_NEAR(result(*handler, "color-temperature"), 3000, 1);
  EXPECT_EQ(developed(0.5, 0.7), cv::Vec3d(153, 102, 51));
  EXPECT_EQ(developed(std::sqrt(0.4), std::sqrt(0.28)), cv::Vec3d(102, 102, 102));
  EXPECT_NEAR(result(*handler, "color-temperature"), 4500, 1);
}

TEST(TuningFile, HasLibcamerasSectorsOfUnequalWidth) {
  std::string table;
  for (int i = 0; i < 17 * 17; ++i) table += text(i > 0 ? ", " : "", 1024 + 64 * (i % 17));
  std::string file =
      "\xEF\xBB\xBF%YAML 1.1\r\n---\r\nalgorithms:\r\n  - Agc:\r\n"
      "  - BlackLevelCorrection: {R: 0, Gr: 0, Gb: 0, B: 0}\r\n"
      "  - LensShadingCorrection:\r\n"
      "      x-size: [.15, .05, .05, .05, .05, .05, .05, .05]\r\n"
      "      y-size: [.0625, .0625, .0625, .0625, .0625, .0625, .0625, .0625]\r\n"
      "      sets:\r\n        - ct: 5000\r\n";
  for (const char* site : {"r", "gr", "gb", "b"})
    file += text("          ", site, ": [", table, "]\r\n");
  const auto handler =
      make("debayer", {{"tuning", temporary_file(file, ".yaml")}, {"white-balance", "off"}});
  const Picture out = develop_linear(*handler, flat_raw("rggb16le", {8000, 8000, 8000}, 400, 16));
  for (const auto& [x, node] : {std::pair{60, 1}, {200, 8}, {340, 15}})
    EXPECT_NEAR(out.c[1](8, x), 8000 * (1 + node / 16.0), 40) << x;
}

TEST(TuningFile, IsRefusedWithTheReason) {
  for (const auto& [contents, reason] : std::vector<std::pair<std::string, std::string>>{
           {R"({"camera_matrix": []})", "no tuning file"},
           {R"({"algorithms": [{"rpi.ccm": {"ccms": [{"ct": 1, "ccm": [1]}]}}]})",
            "rpi.ccm: ccm has 1 numbers; it takes 9"},
           {R"({"rpi.alsc": {"luminance_lut": [1, 2]}})", "192 or 1024"},
           {R"({"rpi.awb": {"ct_curve": [3000, 0, 1]}})", "between 0.01 and 100"},
           {R"({"rpi.black_level": {"black_level": "low"}})", "not a finite number"},
           {R"({"rpi.ccm": )", "not valid JSON"}}) {
    const std::string path = temporary_file(contents, ".json");
    EXPECT_TRUE(refuses([&] { make("debayer", {{"tuning", path}}); }, reason));
  }
}

}  // namespace
}  // namespace clcam::test
