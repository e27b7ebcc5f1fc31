// A sensor's calibration, from the tuning files of Raspberry Pi and libcamera.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clcam/frame.hpp"

namespace clcam::debayer {

/// By colour temperature, in kelvins.
template <class T>
using ByTemperature = std::map<double, T>;

/// Gains on a grid over the frame.
struct ShadingGrid {
  /// Where its columns and rows lie, from 0 at the frame's one edge to 1 at the other.
  std::vector<double> columns, rows;
  /// Each set has the gains of the four sites, row by row.
  ByTemperature<std::array<std::vector<double>, 4>> sets;
};

/// `count` places that are evenly spread: from edge to edge, or at the centres of as many cells.
std::vector<double> even_places(std::size_t count, bool are_centres);

/// What a file does not say stays empty. Levels are shares of the sensor's range.
struct SensorTuning {
  std::optional<std::array<double, 4>> black;
  std::optional<bool> mends_defects;
  /// How far the two greens may differ: as a level, and as a share of their own.
  std::optional<std::array<double, 2>> unevenness;
  std::shared_ptr<const ShadingGrid> shading;
  ByTemperature<std::array<double, 2>> greys;  ///< Red and blue over green.
  ByTemperature<std::vector<double>> matrices;
  std::vector<Point> tone_curve;
  /// What the file asks for and does not get, where that shows in the picture.
  std::vector<std::string> warnings;
};

/// Null for an empty path. Sections that it does not know are skipped, and it throws for one that
/// it knows but cannot use.
std::shared_ptr<const SensorTuning> read_tuning_file(const std::string& path);

/// Points from pairs of numbers that run up to `top`. Throws unless they make a curve.
std::vector<Point> to_tone_curve(const std::vector<double>& numbers, double top);

/// Throws unless they are all gains that a lens could need.
void check_shading_gains(const std::vector<double>& gains);

}  // namespace clcam::debayer
