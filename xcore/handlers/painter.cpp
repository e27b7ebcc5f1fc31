#include "handlers/painter.hpp"

#include <algorithm>

#include "handlers/colour.hpp"

namespace clcam {
namespace {

void add_frame(Defines& defines, const std::string& prefix, const FrameInfo& info) {
  defines.add(prefix + "_FORMAT", *info.format)
      .add(prefix + "_SITE_X", chroma_site_x(info))
      .add(prefix + "_SITE_Y", chroma_site_y(info));
}

}  // namespace

Defines input_defines(const FrameInfo& in) {
  Defines defines;
  add_frame(defines, "IN", in);
  return defines.add("KEEP_CHROMA_X", 0).add("KEEP_CHROMA_Y", 0);
}

void Painter::build(const Setup& setup, const std::string& name, Defines defines, Options options) {
  const Format& in = *setup.in.format;
  const Format& out = *setup.out.format;
  block_ = {2 * setup.device->info().lanes, std::max(options.rows, 1 << out.chroma_shift_y)};
  add_frame(defines, "IN", setup.in);
  add_frame(defines, "OUT", setup.out);
  defines.add("KEEP_CHROMA_X", options.keep_chroma ? in.chroma_shift_x & out.chroma_shift_x : 0)
      .add("KEEP_CHROMA_Y", options.keep_chroma ? in.chroma_shift_y & out.chroma_shift_y : 0)
      .add("PAINT_ROWS", block_.height);
  kernel_.build(setup.runtime(), name + ".cl", name.c_str(), defines);
}

}  // namespace clcam
