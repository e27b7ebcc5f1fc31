#include "kit/painter.hpp"

#include <algorithm>

#include "kit/colour.hpp"

namespace clcam {

void define_frame(Defines& defines, const std::string& prefix, const FrameInfo& info) {
  defines.add(prefix + "_FORMAT", *info.format)
      .add(prefix + "_SITE_X", chroma_site_x(info))
      .add(prefix + "_SITE_Y", chroma_site_y(info));
}

void Painter::build(const Setup& setup, std::string_view file, const char* name, Defines defines,
                    Options options) {
  const Format& in = *setup.in.format;
  FrameInfo out = setup.out;
  const bool repeat = options.chroma == Chroma::repeat;
  if (repeat) {
    out.chroma_site = ChromaSite::center;
    out.field = Field::both;
  }
  const bool keep = options.chroma == Chroma::keep;
  const int keep_x = keep ? in.chroma_shift_x & out.format->chroma_shift_x : 0;
  const int keep_y = keep ? in.chroma_shift_y & out.format->chroma_shift_y : 0;
  block_ = {2 * setup.queue.info.lanes, std::max(options.rows, 1 << out.format->chroma_shift_y)};
  define_frame(defines, "IN", setup.in);
  define_frame(defines, "OUT", out);
  defines.add("REPEAT_CHROMA_X", repeat ? 1 : keep_x)
      .add("REPEAT_CHROMA_Y", repeat ? 1 : keep_y)
      .add("PICK_CHROMA_X", keep_x)
      .add("PICK_CHROMA_Y", keep_y)
      .add("HAS_CHROMA", in.model == Model::yuv ? 1 : 0)
      .add("PAINT_ROWS", block_.height);
  kernel_.build(setup.queue, file, name, defines);
}

}  // namespace clcam
