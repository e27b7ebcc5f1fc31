// The weights of a resampling filter along one axis.
#pragma once

#include <string>
#include <vector>

namespace clcam {

enum class ScaleMethod { nearest, bilinear, bilinear2, area, catrom, mitchell, lanczos, sampler };

/// For a parameter's choices. Only convertscale adds the last method.
inline std::vector<std::string> scale_method_names() {
  return {"nearest-neighbour", "bilinear", "bilinear2", "area", "catrom", "mitchell", "lanczos"};
}

/// Output sample i lies at input position `origin + i * step`, where input samples are at integers.
struct AxisMap {
  double origin = 0;
  double step = 1;
  int outputs = 0;
  int begin = 0;  ///< The first input sample that may be read. The filter mirrors at both ends.
  int end = 0;    ///< One past the last.
};

struct FilterTaps {
  int taps = 0;
  std::vector<int> first;      ///< For each output, its first input sample. Monotonic.
  std::vector<float> weights;  ///< `taps` for each output, with a sum of 1.
};

FilterTaps filter_taps(ScaleMethod method, const AxisMap& map);

}  // namespace clcam
