#include "operations/tonemap/light.hpp"

#include <algorithm>
#include <cmath>

#include "kit/pq.h"

namespace clcam {
namespace {

constexpr double m1 = PQ_M1;
constexpr double m2 = PQ_M2;
constexpr double c1 = PQ_C1;
constexpr double c2 = PQ_C2;
constexpr double c3 = PQ_C3;

}  // namespace

double pq_signal(double nits) {
  const double p = std::pow(nits / pq_peak, m1);
  return std::pow((c1 + c2 * p) / (1 + c3 * p), m2);
}

double pq_nits(double signal) {
  const double p = std::pow(signal, 1 / m2);
  return pq_peak * std::pow(std::max(p - c1, 0.0) / (c2 - c3 * p), 1 / m1);
}

double hlg_scene_light(double signal) {
  if (signal <= 0.5) return signal * signal / 3;
  return (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

double rolled_off(double nits, double source_peak, double target_peak) {
  const double signal = pq_signal(nits) / pq_signal(source_peak);
  const double top = pq_signal(target_peak) / pq_signal(source_peak);
  const double start = 1.5 * top - 0.5;
  if (top >= 1 || signal <= start) return nits;
  const double t = (signal - start) / (1 - start);
  const double hermite =
      start + t * (1 - t) * (1 - t) * (1 - start) + t * t * (3 - 2 * t) * (top - start);
  return pq_nits(hermite * pq_signal(source_peak));
}

double display_gamma(Transfer transfer) {
  if (Colorimetry{.transfer = transfer}.same_light(sdr)) return 2.4;
  if (transfer == Transfer::linear) return 1;
  if (transfer == Transfer::gamma18) return 1.8;
  if (transfer == Transfer::gamma20) return 2;
  if (transfer == Transfer::adobe_rgb) return 563 / 256.0;
  fail(Errc::unsupported, "tonemap cannot read logarithmic transfers, or write those, PQ or HLG");
}

Affine rgb_to_xyz(Primaries primaries) {
  std::array xy{0.64, 0.33, 0.30, 0.60, 0.15, 0.06};
  if (primaries == Primaries::bt2020) {
    xy = {0.708, 0.292, 0.170, 0.797, 0.131, 0.046};
  } else if (primaries == Primaries::display_p3 || primaries == Primaries::dci_p3) {
    xy = {0.680, 0.320, 0.265, 0.690, 0.150, 0.060};
  } else if (primaries == Primaries::adobe_rgb) {
    xy = {0.64, 0.33, 0.21, 0.71, 0.15, 0.06};
  } else if (!Colorimetry{.primaries = primaries}.same_light(sdr)) {
    fail(Errc::unsupported, "tonemap does not know the film or XYZ primaries");
  }
  const Affine corners =
      Affine::linear(std::array{xy[0], xy[2], xy[4], xy[1], xy[3], xy[5], 1 - xy[0] - xy[1],
                                1 - xy[2] - xy[3], 1 - xy[4] - xy[5]});
  const Vector3 white{0.3127 / 0.3290, 1, (1 - 0.3127 - 0.3290) / 0.3290};
  return corners * Affine::diagonal(corners.inverse()(white));
}

}  // namespace clcam
