// clbalance, against GStreamer's videobalance.
#include <gst/video/colorbalance.h>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

Picture through(const std::string& line, const Picture& in) {
  Harness h(line, caps_of(in.info));
  return to_picture(h.process(to_buffer(in)).get(), in.info);
}

TEST(Balance, MatchesVideobalance) {
  for (const char* format : {"NV12", "YUY2", "AYUV"}) {
    const Picture in = Picture::random(info_of(format, 130, 40));
    for (const char* settings : {"brightness=0.2", "contrast=1.4", "saturation=0.3", "hue=-0.4",
                                 "brightness=-0.3 contrast=2 saturation=2 hue=0.1"}) {
      const double difference = max_difference(through(text("clbalance ", settings), in),
                                               through(text("videobalance ", settings), in));
      EXPECT_LE(difference, 1) << format << ' ' << settings;
    }
  }
}

/// On RGB, videobalance is off by several codes itself, since it truncates twice.
TEST(Balance, FollowsBt601OnRgb) {
  const Picture in = Picture::random(info_of("RGBA", 130, 40));
  const cv::Mat1d luma = 0.299 * in.c[0] + 0.587 * in.c[1] + 0.114 * in.c[2];
  Picture wanted{in.info, {{}, {}, {}, in.c[3]}};
  for (int c = 0; c < 3; ++c)
    wanted.c[c] = cv::max(0.8 * luma + 0.1 * 255 * 255 / 219 + 0.5 * (in.c[c] - luma), 0);
  const char* line = "clbalance brightness=0.1 contrast=0.8 saturation=0.5";
  EXPECT_LE(max_difference(through(line, in), wanted), 0.51);
}

TEST(Balance, RaisesLumaToAPowerBetweenBlackAndWhite) {
  for (const auto& [format, black, white] : {std::tuple{"P010_10LE", 64, 940}, {"GRAY8", 0, 255}}) {
    Picture in = Picture::random(info_of(format, 130, 40));
    in.c[0] = cv::max(in.c[0], black);
    in.c[0] = cv::min(in.c[0], white);
    const Picture out = run("balance", {{"gamma", 2.0}}, in);
    cv::sqrt((in.c[0] - black) / (white - black), in.c[0]);
    in.c[0] = black + (white - black) * in.c[0];
    EXPECT_LE(max_difference(out, in), 0.6) << format;
  }
}

TEST(Balance, HasTheChannelsOfAColorBalance) {
  Harness h("clbalance", caps_of(info_of("NV12", 64, 48)));
  GstColorBalance* balance = GST_COLOR_BALANCE(h.element());
  std::string labels;
  for (const GList* each = gst_color_balance_list_channels(balance); each; each = each->next) {
    auto* channel = GST_COLOR_BALANCE_CHANNEL(each->data);
    labels += text(channel->label, ' ');
    EXPECT_EQ(gst_color_balance_get_value(balance, channel), 0);
    gst_color_balance_set_value(balance, channel, channel->max_value / 2);
    EXPECT_EQ(gst_color_balance_get_value(balance, channel), 500);
  }
  EXPECT_EQ(labels, "BRIGHTNESS CONTRAST SATURATION HUE ");
  double brightness = 0;
  double contrast = 0;
  g_object_get(h.element(), "brightness", &brightness, "contrast", &contrast, nullptr);
  EXPECT_EQ(brightness, 0.5);
  EXPECT_EQ(contrast, 1.5);
}

}  // namespace
}  // namespace clcam::test
