#include "kit/image_copier.hpp"

#include <algorithm>

namespace clcam {
namespace {

cl::ImageFormat image_format(const Format& format) {
  if (format.is_float()) return {CL_RGBA, CL_FLOAT};
  return {CL_RGBA, static_cast<cl_channel_type>(format.depth > 8 ? CL_UNORM_INT16 : CL_UNORM_INT8)};
}

}  // namespace

bool ImageCopier::is_supported(const Queue& queue, Size size, const Format& format) {
  if (std::cmp_greater(std::max(size.width, size.height), queue.info.max_image_side)) return false;
  std::vector<cl::ImageFormat> supported;
  queue.runtime.context.getSupportedImageFormats(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                                 &supported);
  return std::ranges::any_of(supported, [wanted = image_format(format)](const auto& each) {
    return each.image_channel_order == wanted.image_channel_order &&
           each.image_channel_data_type == wanted.image_channel_data_type;
  });
}

void ImageCopier::plan(const Setup& setup, const Affine& matrix, const Format& channels,
                       Chroma chroma) {
  matrix_ = matrix.argument();
  if (const std::pair shape(setup.in.samples(), &channels); shape != shape_) {
    image_ = cl::Image2D(setup.queue.runtime.context, CL_MEM_READ_WRITE, image_format(channels),
                         shape.first.width, shape.first.height);
    ++setup.queue.runtime.allocations;
    shape_ = shape;
  }
  Defines defines;
  define_frame(defines, "IN", setup.in);
  const int repeat = chroma == Chroma::repeat ? 1 : 0;
  defines.add("REPEAT_CHROMA_X", repeat)
      .add("REPEAT_CHROMA_Y", repeat)
      .add("FACTORS", matrix.used_factors());
  kernel_.build(setup.queue, "kit/to_image.cl", "to_image", defines);
}

const cl::Image2D& ImageCopier::enqueue(Batch& batch, const Frame& in) {
  const LaunchRange grid = kernel_.blocks(in.info.samples(), {2 * batch.queue().info.lanes, 1});
  batch.launch(kernel_, grid, matrix_, reads(in), image_);
  return image_;
}

}  // namespace clcam
