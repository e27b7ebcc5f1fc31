// Frames as OpenCL image objects.
#pragma once

#include "kit/colour.hpp"
#include "kit/painter.hpp"

namespace clcam {

/// Copies frames into a four-channel image.
class ImageCopier {
 public:
  /// Whether the device has an image of this size, with channels like those of `format`.
  static bool is_supported(const Queue& queue, Size size, const Format& format);

  /// `matrix` takes the input's codes to the image's values, and `channels` sets their precision.
  void plan(const Setup& setup, const Affine& matrix, const Format& channels, Chroma chroma);
  const cl::Image2D& enqueue(Batch& batch, const Frame& in);

 private:
  Kernel kernel_;
  cl::Image2D image_;
  std::pair<Size, const Format*> shape_{};
  cl_float16 matrix_{};
};

}  // namespace clcam
