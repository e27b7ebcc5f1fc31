// The host side of cl_kernels/spline.h.
#pragma once

#include <array>

namespace clcam {

struct Spline {
  static constexpr int pieces = 32;
  std::array<std::array<float, 4>, pieces> by_piece{};
  std::array<std::array<float, pieces>, 4> by_power{};

  /// Each piece passes through the function's values at its ends and its quarters.
  template <class Function>
  static Spline fit(const Function& function) {
    Spline spline;
    for (int i = 0; i < pieces; ++i) {
      const auto at = [&](double fraction) { return function((i + fraction) / pieces); };
      const double start = at(0);
      const double a = at(0.25) - start;
      const double b = at(0.75) - start;
      const double c = at(1) - start;
      const std::array fitted{start, 8 * a - 8 * b / 3 + c, (-56 * a + 40 * b - 16 * c) / 3,
                              (32 * a - 32 * b + 16 * c) / 3};
      for (int n = 0; n < 4; ++n)
        spline.by_piece.at(i).at(n) = spline.by_power.at(n).at(i) =
            static_cast<float>(fitted.at(n));
    }
    return spline;
  }
};

}  // namespace clcam
