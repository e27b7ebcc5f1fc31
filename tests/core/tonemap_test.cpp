// Tone curves, against their formulas in double precision.
#include <numeric>

#include "testing.hpp"

namespace clcam::test {
namespace {

constexpr double m1 = 0.1593017578125;
constexpr double m2 = 78.84375;
constexpr double c1 = 0.8359375;
constexpr double c2 = 18.8515625;
constexpr double c3 = 18.6875;

double to_pq(double nits) {
  return std::pow((c1 + c2 * std::pow(nits / 1e4, m1)) / (1 + c3 * std::pow(nits / 1e4, m1)), m2);
}

double from_pq(double signal) {
  const double p = std::pow(signal, 1 / m2);
  return 1e4 * std::pow(std::max(p - c1, 0.0) / (c2 - c3 * p), 1 / m1);
}

/// BT.2390 section 5.4, and then BT.1886.
double bt2390(double nits, double source, double target) {
  const double e = std::min(to_pq(nits) / to_pq(source), 1.0);
  const double most = to_pq(target) / to_pq(source);
  const double ks = 1.5 * most - 0.5;
  const double t = (e - ks) / (1 - ks);
  const double p = (2 * t * t * t - 3 * t * t + 1) * ks + (t * t * t - 2 * t * t + t) * (1 - ks) +
                   (-2 * t * t * t + 3 * t * t) * most;
  return 255 * std::pow(from_pq((e < ks ? e : p) * to_pq(source)) / target, 1 / 2.4);
}

Picture ramp(const char* colorimetry) {
  Picture in = Picture::flat(info_of("RGBA64_LE", 256, 16, colorimetry), {0, 0, 0, 257 * 77});
  std::iota(in.c[0].begin(), in.c[0].end(), 0);
  in.c[0] = in.c[1] = in.c[2] = in.c[0] * 16;
  return in;
}

template <class Curve>
void expect_curve(const Settings& settings, const Picture& in, const Curve& curve) {
  cv::Mat1d reference = in.c[0].clone();
  for (double& v : reference) v = curve(v / 65535);
  const Picture out = run("tonemap", settings, in);
  EXPECT_EQ(out.info.format->name, "RGBA");
  for (int c = 0; c < 3; ++c) EXPECT_LE(max_difference(out.c[c], reference), 0.6);
  EXPECT_EQ(out.c[3](3, 3), 77);
}

TEST(ToneMap, FollowsBt2390ForPq) {
  Picture in = ramp("1:1:14:7");
  expect_curve({}, in, [](double v) { return bt2390(from_pq(v), 1000, 203); });
  in.info.peak_nits = 4000;
  expect_curve({{"target-peak", 100.0}}, in,
               [](double v) { return bt2390(from_pq(v), 4000, 100); });
  in.info.peak_nits = 0.1;
  expect_curve({}, in, [](double v) { return bt2390(from_pq(v), 1000, 203); });
}

TEST(ToneMap, FollowsBt2390ForHlgWhateverItsLightLevel) {
  Picture in = ramp("1:1:15:7");
  in.info.peak_nits = 200;
  expect_curve({}, in, [](double v) {
    const double scene =
        v <= 0.5 ? v * v / 3 : (std::exp((v - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return bt2390(1000 * std::pow(scene, 1.2), 1000, 203);
  });
}

TEST(ToneMap, ConvertsPrimariesAndKeepsWideColoursInGamut) {
  // BT.2087's matrix takes this BT.709 colour, in nits, to BT.2020.
  const cv::Vec3d nits(40, 20, 5);
  const cv::Vec3d wide =
      cv::Matx33d(0.6274, 0.3293, 0.0433, 0.0691, 0.9195, 0.0114, 0.0164, 0.0880, 0.8956) * nits;
  const FrameInfo info = info_of("RGBA64_LE", 4, 4, "1:1:14:7");
  const Picture out =
      run("tonemap", {},
          Picture::flat(info, cv::Scalar(to_pq(wide[0]), to_pq(wide[1]), to_pq(wide[2])) * 65535));
  for (int c = 0; c < 3; ++c)
    EXPECT_NEAR(out.c[c](1, 1), 255 * std::pow(nits[c] / 203, 1 / 2.4), 1);

  const Picture green = run("tonemap", {}, Picture::flat(info, {0, to_pq(50) * 65535, 0}));
  const auto light = [&](int c) { return 203 * std::pow(green.c[c](1, 1) / 255, 2.4); };
  EXPECT_NEAR(0.2126 * light(0) + 0.7152 * light(1) + 0.0722 * light(2), 0.678 * 50, 0.5);
  EXPECT_LE(green.c[0](1, 1), 1);
}

TEST(ToneMap, FollowsTheKneeOfOpenExr) {
  // The root of ln(31 f + 1) / f = 2^3.5 - 1, for the default knee.
  constexpr double f = 0.184874;
  expect_curve({{"curve", "knee"}, {"exposure", 3.0}, {"defog", 0.01}}, ramp("sRGB"), [](double v) {
    double x = std::max(v - 0.01, 0.0) * std::exp2(3 + 2.47393);
    if (x > 1) x = 1 + std::log((x - 1) * f + 1) / f;
    return std::min(255 * std::pow(x / std::exp2(3.5), 1 / 2.2), 255.0);
  });
}

TEST(ToneMap, GivesDefinedOutputForOddSamples) {
  const Picture out = run("tonemap", {{"curve", "knee"}},
                          Picture::flat(info_of("RGBA_F16", 40, 2), {-3, INFINITY, NAN, 1}));
  EXPECT_EQ(max_difference(out, Picture::flat(out.info, {0, 255, 0, 255})), 0);
}

TEST(ToneMap, LeavesSdrAlone) {
  const Picture in = Picture::random(info_of("NV12", 70, 10, "bt709"));
  EXPECT_TRUE(make("tonemap")->is_idle(in.info, in.info));
  EXPECT_EQ(max_difference(run("tonemap", {}, in), in), 0);
}

}  // namespace
}  // namespace clcam::test
