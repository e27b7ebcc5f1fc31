// Draws pictures of any size and format onto a frame: the host side of cl_kernels/kit/blend.cl.
#pragma once

#include <map>

#include "kit/converter.hpp"
#include "kit/scaler.hpp"

namespace clcam {

/// In the order of blend.cl, and of GStreamer's compositor.
enum class BlendOperator { source, over, add };

class Blender {
 public:
  struct Layer {
    int input = 0;      ///< Its index among the ports.
    Geometry geometry;  ///< Its picture may stick out of the output.
    double opacity = 1;
    BlendOperator blend_operator = BlendOperator::over;
    /// Another input, whose luma multiplies the layer's alpha, and the part of it that does.
    std::optional<std::pair<int, Area>> mask{};
  };

  /// The layers go from the bottom to the top. Those that cannot be seen cost nothing.
  void plan(Queue& queue, const Ports& ports, const std::vector<Layer>& layers, ScaleMethod method);
  /// Whether the layers leave nothing to be seen of what the output held before.
  [[nodiscard]] bool covers_all() const { return covers_all_; }
  void enqueue(Batch& batch, const Call& call);

 private:
  /// An opaque layer that lies on whole chroma samples goes straight into the output. Any other is
  /// scaled into a work frame, and blended from there.
  enum class Path { convert, scale, blend };
  struct Drawing {
    Layer layer;
    Rect region;  ///< The part of the output that it writes.
    Path path = Path::blend;
    Converter converter;
    Scaler scaler;
    Scaler mask_scaler;
    Painter painter;
  };

  void plan_drawing(Queue& queue, const Ports& ports, ScaleMethod method, Drawing& drawing);

  std::map<int, Drawing> drawings_;  ///< By the input's number, so that each keeps its tables.
  std::vector<Drawing*> order_;
  bool covers_all_ = false;
  Frame work_;
  Frame mask_work_;
};

}  // namespace clcam
