// How far a chroma sample lies from the first of its two luma samples, in the frame or field.
#pragma once

#include "clcam/frame.hpp"

namespace clcam {

inline double chroma_site_x(const FrameInfo& info) {
  return info.chroma_site == ChromaSite::center || info.chroma_site == ChromaSite::top ? 0.5 : 0;
}

inline double chroma_site_y(const FrameInfo& info) {
  const bool between =
      info.chroma_site == ChromaSite::center || info.chroma_site == ChromaSite::left;
  if (info.format->chroma_shift_y == 0) return 0;
  const double site = between ? 0.5 : 0;
  // Chroma rows keep their place in the frame, and alternate between the fields.
  if (info.field == Field::both) return site;
  return site / 2 + (info.field == Field::bottom ? 0.5 : 0);
}

}  // namespace clcam
