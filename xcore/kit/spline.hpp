// The host side of cl_kernels/kit/spline.h.
#pragma once

#include <array>

#include "device/opencl.hpp"
#include "kit/spline_pieces.h"

namespace clcam {

/// Each cubic piece passes through the function's values at its ends and its outer quarters.
template <class Function>
Spline fit_spline(const Function& function) {
  Spline spline{};
  for (int i = 0; i < PIECES; ++i) {
    const auto at = [&](double fraction) { return function((i + fraction) / int{PIECES}); };
    const double start = at(0);
    const double a = at(0.25) - start;
    const double b = at(0.75) - start;
    const double c = at(1) - start;
    const std::array fitted{start, 8 * a - 8 * b / 3 + c, (-56 * a + 40 * b - 16 * c) / 3,
                            (32 * a - 32 * b + 16 * c) / 3};
    for (int n = 0; n < 4; ++n)
      spline.by_piece[i].s[n] = spline.by_power[n][i] = static_cast<float>(fitted.at(n));
  }
  return spline;
}

}  // namespace clcam
