#include "operations/debayer/params.hpp"

namespace clcam::debayer {
namespace {

/// What follows the pattern in the name of the format that the data really has.
std::string suffix(const Format& labelled, Packing packing, int depth) {
  if (packing == Packing::none) {
    if (std::max(depth, labelled.depth) == 8) return "";
    return text(labelled.depth > 8 ? labelled.depth : 16,
                labelled.sample == Sample::u16_big_endian ? "be" : "le");
  }
  const bool exists = depth == 12 || (depth == 10 && packing != Packing::gige) ||
                      (depth == 14 && packing == Packing::mipi);
  if (!exists) {
    fail(Errc::invalid_argument, "packing does not go with a bit-depth of ", depth,
         ": mipi takes 10, 12 or 14, lsb 10 or 12, and gige 12");
  }
  constexpr std::array names{"", "p", "lsb", "gige"};  // By Packing.
  return text(depth, names.at(static_cast<int>(packing)));
}

}  // namespace

const std::vector<std::string>& patterns() {
  static const std::vector<std::string> names{"rggb", "grbg", "gbrg", "bggr"};
  return names;
}

FrameInfo DebayerParams::interpret(const FrameInfo& in) const {
  const Format& labelled = *in.format;
  const bool grey = labelled.model == Model::gray;
  if (!grey && labelled.model != Model::bayer) return in;
  // A mosaic has no colour yet, whatever its label says.
  FrameInfo result = in;
  result.colorimetry = {};
  if (!grey && packing == Packing::none) return result;
  const std::string order = grey ? patterns().at(pattern) : labelled.name.substr(0, 4);
  const int depth = bit_depth > 0 ? bit_depth : labelled.depth;
  result.format = &format_named(order + suffix(labelled, packing, depth));
  return result;
}

FrameInfo DebayerParams::propose(const FrameInfo& in) const {
  const bool is_linear = transfer == Curve::none && !develops() && tone_curve.empty();
  FrameInfo out = in;
  // Linear light needs more than 8 bits.
  out.format = &format_named(is_linear && in.format->depth > 8 ? "RGBA64_LE" : "RGBA");
  out.colorimetry = {.transfer = is_linear                  ? Transfer::linear
                                 : transfer == Curve::bt709 ? Transfer::bt709
                                                            : Transfer::srgb};
  return out.with_defaults();
}

const SensorTuning& DebayerParams::sensor() const {
  static const SensorTuning unknown;
  return tuning ? *tuning : unknown;
}

std::optional<std::array<double, 4>> DebayerParams::black(const Format& format) const {
  if (const auto& each = black_levels; !each.empty()) return {{each[0], each[1], each[2], each[3]}};
  if (black_level || !develops()) {
    const double all = black_level.value_or(0);
    return {{all, all, all, all}};
  }
  auto levels = sensor().black;
  if (!levels) return std::nullopt;
  for (double& level : *levels) level *= top_code(format) + 1;
  return levels;
}

WhiteBalance DebayerParams::balance() const {
  if (white_balance || !develops()) return white_balance.value_or(WhiteBalance::off);
  return gains.empty() ? WhiteBalance::automatic : WhiteBalance::manual;
}

}  // namespace clcam::debayer
