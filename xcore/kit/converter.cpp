#include "kit/converter.hpp"

#include <algorithm>

namespace clcam {
namespace {

bool only_moves_samples(const Format& in, const Format& out, const Affine& matrix) {
  const auto shape = [](const Format& f) {
    return std::tuple(f.model, f.depth, f.chroma_shift_x, f.chroma_shift_y, f.is_float());
  };
  return shape(in) == shape(out) && !in.is_float() && matrix.is_identity(in.colours());
}

bool is_packed_rgb8(const Format& format) {
  return format.model == Model::rgb && format.sample == Sample::u8 && format.planes() == 1;
}

/// Whether convert_fixed.cl can do it. The matrix of a plain conversion is within its range.
bool suits_fixed_point(const Setup& setup, const Affine& matrix) {
  const auto is_halved_yuv8 = [](const Format& format) {
    return format.sample == Sample::u8 && format.chroma_shift_x == 1 && format.alpha == Alpha::none;
  };
  const Format& from = *setup.in.format;
  const Format& to = *setup.out.format;
  const Queue& queue = setup.queue;
  return queue.runtime.has_fixed_point() && matrix.rows == conversion(setup.in, setup.out).rows &&
         setup.in.width % 2 == 0 && setup.in.width >= 4 * queue.tuning.lanes &&
         ((is_halved_yuv8(from) && is_packed_rgb8(to)) ||
          (is_packed_rgb8(from) && is_halved_yuv8(to) && to.planes() > 1));
}

}  // namespace

bool Converter::can_convert(const FrameInfo& in, const FrameInfo& out) {
  const Format& from = *in.format;
  const Format& to = *out.format;
  if (from.chroma_shift_x + to.chroma_shift_x == 2 && chroma_site_x(in) != chroma_site_x(out)) {
    return false;
  }
  if (to.chroma_shift_y == 0) return true;
  return from.chroma_shift_y == 1 ? chroma_site_y(in) == chroma_site_y(out)
                                  : chroma_site_y(out) > 0;
}

void Converter::plan(const Setup& setup, const Affine& matrix, Defines defines, bool needs_floats) {
  matrix_ = matrix.argument();
  const Format& from = *setup.in.format;
  const Format& to = *setup.out.format;
  const bool verbatim = only_moves_samples(from, to, matrix);
  reorders_ = verbatim && is_packed_rgb8(from) && is_packed_rgb8(to);
  if (reorders_) {
    return reorderer_.build(setup.queue, "kit/reorder.cl", "reorder",
                            Defines().add("IN_FORMAT", from).add("OUT_FORMAT", to));
  }
  if (!needs_floats && suits_fixed_point(setup, matrix)) {
    defines.add("FIXED_POINT", 1).add("MOST_WIDTH", max_frame_side);
    return painter_.build(setup, "kit/convert_fixed.cl", "convert_fixed",
                          defines.add("FACTORS", matrix.used_factors()),
                          {.chroma = Chroma::keep, .rows = 4});
  }
  // No sample needs rounding, so none needs a dither.
  if (verbatim) defines = Defines().add("VERBATIM", 1);
  painter_.build(setup, "kit/convert.cl", "convert", defines.add("FACTORS", matrix.used_factors()),
                 {.chroma = Chroma::keep, .rows = 1 << setup.in.format->chroma_shift_y});
}

void Converter::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  if (!reorders_) return painter_.launch(batch, out, matrix_, reads(in));
  const LaunchRange grid = reorderer_.blocks(out.info.samples(), {batch.queue().info.lanes, 1});
  batch.launch(reorderer_, grid, reads(in), writes(out));
}

}  // namespace clcam
