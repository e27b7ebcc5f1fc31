#include <opencv2/imgproc.hpp>

#include "c_chain.hpp"
#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

constexpr int width = 70;
constexpr int height = 36;

/// One channel of one item, from a tensor of items of this file's size.
cv::Mat1d channel_of(const Picture& tensor, int item, int channel) {
  if (tensor.info.width == width) {
    const int plane = item * tensor.info.outer[0] + channel;
    return tensor.c[0].rowRange(plane * height, (plane + 1) * height);
  }
  const cv::Mat1d column =
      tensor.c[0].col(channel).rowRange(item * width * height, (item + 1) * width * height).clone();
  return column.reshape(1, height);
}

/// A bilinear letterbox in doubles, with a border of 114, where white is 1.
cv::Mat1d letterboxed(const cv::Mat1d& channel, const cv::Rect& picture) {
  cv::Mat1d result(height, width, 114.0);
  cv::Mat target = result(picture);
  cv::resize(channel, target, picture.size(), 0, 0, cv::INTER_LINEAR);
  return result / 255;
}

Settings sized(Settings settings) {
  settings.insert(settings.end(), {{"width", 1.0 * width},
                                   {"height", 1.0 * height},
                                   {"method", "bilinear"},
                                   {"border-color", "0xff727272"}});
  return settings;
}

class EveryTensorType : public testing::TestWithParam<std::string> {};

TEST_P(EveryTensorType, MatchesAReferenceInEachLayout) {
  const std::vector inputs{Picture::random(info_of("RGB", 140, 40), 1),
                           Picture::random(info_of("RGB", 50, 90), 2)};
  const std::array<cv::Rect, 2> pictures{{{0, 8, 70, 20}, {25, 0, 20, 36}}};
  const Format& type = format_named(GetParam());
  const cv::Vec3d mean(0.485, 0.456, 0.406);
  const cv::Vec3d scale = cv::Vec3d(4.4, 4.5, 4.6) * (type.is_float() ? 1 : 70);
  const double step = type.sample == Sample::f32   ? 1e-5
                      : type.sample == Sample::f16 ? 1 / 1000.0
                                                   : 0.501;
  for (const auto& [layout, order] : {std::pair{"nchw", "rgb"}, {"nhwc", "bgr"}}) {
    const auto handler =
        make("tensor", sized({{"type", GetParam()},
                              {"layout", layout},
                              {"channels", order},
                              {"mean", "0.485 0.456 0.406"},
                              {"scale", text(scale[0], ' ', scale[1], ' ', scale[2])}}));
    const Picture tensor = run_joined(*handler, inputs);
    for (int i = 0; i < 6; ++i) {
      const auto [item, c] = std::div(i, 3);
      cv::Mat1d expected = (letterboxed(inputs[item].c[c], pictures.at(item)) - mean[c]) * scale[c];
      if (type.sample == Sample::u8) expected = cv::max(expected, 0);
      if (type.sample == Sample::i8) expected = cv::min(cv::max(expected, -128), 127);
      EXPECT_LE(max_difference(channel_of(tensor, item, order[0] == 'r' ? c : 2 - c), expected),
                step)
          << layout << ' ' << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Core, EveryTensorType,
                         testing::Values("float32", "float16", "uint8", "int8"), parameter_name);

TEST(Tensor, IntegersSpanTheirTypeByDefault) {
  const Picture in = Picture::random(info_of("GRAY8", width, height));
  for (const auto& [type, offset] : {std::pair{"uint8", 0}, {"int8", -128}})
    EXPECT_EQ(max_difference(run("tensor", {{"type", type}, {"channels", "grey"}}, in).c[0],
                             in.c[0] + offset),
              0);
}

TEST(Tensor, MatchesTheStandardForYuv) {
  // BT.709's codes for red.
  const Picture tensor =
      run("tensor", sized({}), Picture::flat(info_of("NV12", 140, 72, "bt709"), {63, 102, 240}));
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(channel_of(tensor, 0, c)(9, 9), c == 0 ? 1 : 0, 0.004);
}

TEST(Tensor, CropsRegionsIntoAsManyBatchesAsTheyNeed) {
  const std::vector inputs{Picture::random(info_of("RGB", 200, 100), 1),
                           Picture::random(info_of("RGB", 160, 90), 2)};
  const auto handler =
      make("tensor",
           sized({{"batch-size", 2.0}, {"detections", "11 7 140 72 1; 0 0 9 9 0; 181 3 99 36 0"}}));
  EXPECT_EQ(handler->parameters().parts(std::array{inputs[0].info, inputs[1].info}), 2);
  EXPECT_LE(max_difference(channel_of(run_joined(*handler, inputs), 0, 1),
                           letterboxed(inputs[1].c[1]({11, 7, 140, 72}), {0, 0, width, height})),
            1e-5);

  handler->set("part", 1.0);
  const Frame out = Pool(device()).acquire(handler->propose(inputs[0].info));
  const Results results =
      handler->process({handler->parameters(), {{to_device(HostFrame(inputs[0]))}}, out});
  EXPECT_EQ(results.numbers("sources"), (std::vector<double>{0, -1}));
  EXPECT_EQ(results.numbers("boxes"), (std::vector<double>{181, 3, 19, 36, 0, 0, 0, 0}));
  EXPECT_EQ(181 * results.numbers("scale-x")[0] + results.numbers("offset-x")[0], 25);
  EXPECT_LE(max_difference(channel_of(from_device(out), 0, 2),
                           letterboxed(inputs[0].c[2]({181, 3, 19, 36}), {25, 0, 19, 36})),
            1e-5);
  EXPECT_LE(
      max_difference(channel_of(from_device(out), 1, 0), cv::Mat1d(height, width, 114 / 255.0)),
      1e-6);
}

TEST(Tensor, BatchesTwoCamerasThroughC) {
  const std::vector inputs{Picture::smooth(info_of("NV12", 140, 40)),
                           Picture::smooth(info_of("RGB", 50, 90))};
  const Picture expected = run_joined(*make("tensor", {{"width", 70.0}, {"height", 36.0}}), inputs);
  const CChain c(inputs[0].info);
  std::array<int, 2> parents{CLCAM_INPUT};
  const auto info = c_info(inputs[1].info);
  int step = 0;
  check(clcam_chain_add_input(c.chain.get(), &info, &parents[1]));
  check(clcam_chain_add_joining(c.chain.get(), parents.data(), 2, "tensor", nullptr, &step));
  check(clcam_chain_set_number(c.chain.get(), step, "width", width));
  check(clcam_chain_set_number(c.chain.get(), step, "height", height));
  check(clcam_chain_prepare(c.chain.get()));
  const HostFrame first(inputs[0]);
  const HostFrame second(inputs[1]);
  const HostFrame out(expected.info);
  c.process(c_buffer(first), {{step, c_buffer(out)}}, [&](clcam_request* request) {
    check(clcam_request_add_input(request, parents[1], c_buffer(second).get(), -1));
  });
  EXPECT_EQ(max_difference(out.picture(), expected), 0);
}

}  // namespace
}  // namespace clcam::test
