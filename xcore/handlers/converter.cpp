#include "handlers/converter.hpp"

namespace clcam {

bool Converter::can_convert(const FrameInfo& in, const FrameInfo& out) {
  const Format& from = *in.format;
  const Format& to = *out.format;
  if (from.chroma_shift_x + to.chroma_shift_x == 2 && chroma_site_x(in) != chroma_site_x(out)) {
    return false;
  }
  if (to.chroma_shift_y == 0) return true;
  return from.chroma_shift_y == 1 ? chroma_site_y(in) == chroma_site_y(out) : chroma_site_y(out) > 0;
}

void Converter::plan(const Setup& setup, const Affine& matrix, Defines defines) {
  matrix_ = matrix.argument();
  painter_.build(setup, "convert", defines.add("FACTORS", matrix.used_factors()),
                 {.chroma = Chroma::keep, .rows = 1 << setup.in.format->chroma_shift_y});
}

}  // namespace clcam
