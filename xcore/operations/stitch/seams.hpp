// Which camera shows which part of a stitched picture.
#pragma once

#include <span>

#include "kit/sight.hpp"
// It needs OpenCL's types.
#include "stitch/nodes.h"

namespace clcam {

/// A seam runs where two cameras are equally far from the limits of what they see.
struct Seams {
  struct Camera {
    Sight sight;
    Size size;
  };

  /// Cameras are mixed over `width` radians, or as far as they overlap.
  Seams(std::span<const Camera> cameras, Size out, double width);

  Grid grid{};
  /// For each camera and node: its share of the picture, and that of the cameras before it.
  std::vector<cl_float4> weights;
  std::vector<Probe> probes;
  std::vector<cl_uchar> strips;  ///< For each camera, row of cells and strip.
  std::vector<cl_int2> pairs;    ///< The cameras that overlap.
  bool has_gaps = false;         ///< Whether some strip has no camera.

 private:
  [[nodiscard]] std::size_t index(int camera, int i, int j) const {
    return (static_cast<std::size_t>(camera) * grid.down + j) * grid.across + i;
  }
  void weigh_node(std::span<const Camera> cameras, int i, int j, double width,
                  std::vector<double>& margins);
  void find_strips(Size out, const std::vector<double>& margins);
  void find_pairs();
};

}  // namespace clcam
