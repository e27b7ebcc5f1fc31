// How signals stand for light, by the standards' formulas.
#pragma once

#include "kit/colour.hpp"

namespace clcam {

inline constexpr double pq_peak = 10000;
inline constexpr Colorimetry sdr{.transfer = Transfer::bt709, .primaries = Primaries::bt709};

/// SMPTE ST 2084.
double pq_signal(double nits);
double pq_nits(double signal);
/// BT.2100's inverse OETF, from 0 to 1.
double hlg_scene_light(double signal);
/// BT.2390's curve, in nits.
double rolled_off(double nits, double source_peak, double target_peak);

/// The exponent that a display applies. For BT.709 and its kin it is BT.1886's. Throws for a
/// transfer that has none.
double display_gamma(Transfer transfer);
/// With a D65 white. Throws for primaries that it does not know.
Affine rgb_to_xyz(Primaries primaries);

}  // namespace clcam
