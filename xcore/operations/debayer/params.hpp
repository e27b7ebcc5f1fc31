// The parameters of debayer, and what `develop` and a tuning file make of those that are not set.
#pragma once

#include "graph/params.hpp"
#include "operations/debayer/tuning_file.hpp"

namespace clcam::debayer {

enum class Method { fast, best };
enum class WhiteBalance { off, automatic, manual };
/// The last is for the kernel alone.
enum class Curve { none, srgb, bt709, tone };
enum class Packing { none, mipi, lsb, gige };

const std::vector<std::string>& patterns();

struct DebayerParams : Params {
  Method method = Method::best;
  bool develop = false;
  std::shared_ptr<const SensorTuning> tuning;
  IfSet<double> black_level;
  std::vector<double> black_levels;
  double white_level = 0;
  IfSet<bool> defects;
  std::shared_ptr<const ShadingGrid> lens_shading;
  IfSet<WhiteBalance> white_balance;
  std::vector<double> gains;
  std::vector<double> color_matrix;
  double exposure = 0;
  IfSet<bool> auto_exposure;
  std::vector<Point> tone_curve;
  Curve transfer = Curve::none;
  int stride = 0;
  Packing packing = Packing::none;
  int pattern = 0;
  int bit_depth = 0;

  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const override;
  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override;
  [[nodiscard]] RawLayout raw_layout() const override { return {stride, packing != Packing::none}; }

  [[nodiscard]] bool develops() const { return develop || tuning; }
  /// The tuning file's, or one that says nothing.
  [[nodiscard]] const SensorTuning& sensor() const;
  /// The largest code of the data.
  [[nodiscard]] double top_code(const Format& format) const {
    return bit_depth > 0 ? (1 << bit_depth) - 1 : format.full_scale();
  }
  /// In codes, by site. There are none if they are to be found in the picture.
  [[nodiscard]] std::optional<std::array<double, 4>> black(const Format& format) const;
  [[nodiscard]] bool mends_defects() const {
    return defects.value_or(develops() && sensor().mends_defects.value_or(true));
  }
  [[nodiscard]] const std::shared_ptr<const ShadingGrid>& shading() const {
    return lens_shading ? lens_shading : sensor().shading;
  }
  [[nodiscard]] WhiteBalance balance() const;
  [[nodiscard]] bool finds_exposure() const { return auto_exposure.value_or(develops()); }
};

}  // namespace clcam::debayer
