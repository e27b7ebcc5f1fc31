#include "handlers/converter.hpp"

#include <algorithm>

namespace clcam {
namespace {

bool only_moves_samples(const Format& in, const Format& out, const cl_float16& matrix) {
  const auto shape = [](const Format& f) {
    return std::tuple(f.model, f.depth, f.chroma_shift_x, f.chroma_shift_y, f.is_float());
  };
  const cl_float16 identity = Affine().argument();
  return shape(in) == shape(out) && !in.is_float() &&
         std::equal(matrix.s, matrix.s + 4L * in.colours(), identity.s);
}

bool is_packed_rgb8(const Format& format) {
  return format.model == Model::rgb && format.sample == Sample::u8 && format.planes() == 1;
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

void Converter::plan(const Setup& setup, const Affine& matrix, Defines defines) {
  matrix_ = matrix.argument();
  const Format& from = *setup.in.format;
  const Format& to = *setup.out.format;
  const bool verbatim = only_moves_samples(from, to, matrix_);
  reorders_ = verbatim && is_packed_rgb8(from) && is_packed_rgb8(to);
  if (reorders_) {
    return reorderer_.build(setup.runtime(), "reorder.cl", "reorder",
                            Defines().add("IN_FORMAT", from).add("OUT_FORMAT", to));
  }
  // No sample needs rounding, so none needs a dither.
  if (verbatim) defines = Defines().add("VERBATIM", 1);
  painter_.build(setup, "convert", defines.add("FACTORS", matrix.used_factors()),
                 {.chroma = Chroma::keep, .rows = 1 << setup.in.format->chroma_shift_y});
}

void Converter::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  if (!reorders_) return painter_.launch(batch, out, matrix_, reads(in));
  const Grid grid = reorderer_.blocks(out.info.samples(), {batch.runtime().info.lanes, 1});
  batch.launch(reorderer_, grid, reads(in), writes(out));
}

}  // namespace clcam
