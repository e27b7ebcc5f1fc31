// Frames as OpenCL image objects.
#pragma once

#include "handlers/colour.hpp"
#include "handlers/painter.hpp"

namespace clcam {

/// A four-channel image that is allocated anew only when its shape changes.
class ImageObject {
 public:
  /// Whether the device has an image of this size, with channels like those of `format`.
  static bool is_supported(const Runtime& runtime, Size size, const Format& format);

  void fit(Runtime& runtime, Size size, const Format& format);
  [[nodiscard]] const cl::Image2D& handle() const { return image_; }

 private:
  cl::Image2D image_;
  Size size_;
  const Format* format_ = nullptr;
};

/// Copies frames into an image.
class ImageStage {
 public:
  /// `matrix` takes the input's codes to the image's values, and `channels` sets their precision.
  void plan(const Setup& setup, const Affine& matrix, const Format& channels, Chroma chroma);
  const cl::Image2D& enqueue(Batch& batch, const Frame& in);

 private:
  Kernel kernel_;
  ImageObject image_;
  cl_float16 matrix_{};
};

}  // namespace clcam
