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
  if (only_moves_samples(*setup.in.format, *setup.out.format, matrix_)) {
    // No sample needs rounding, so none needs a dither.
    defines = Defines().add("VERBATIM", 1);
  }
  painter_.build(setup, "convert", defines.add("FACTORS", matrix.used_factors()),
                 {.chroma = Chroma::keep, .rows = 1 << setup.in.format->chroma_shift_y});
}

}  // namespace clcam
