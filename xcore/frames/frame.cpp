#include "clcam/frame.hpp"

#include <climits>
#include <numeric>

#include "arithmetic.hpp"
#include "frames/overlap.hpp"
#include "frames/words.hpp"

namespace clcam {
namespace {

/// The last component in a plane. With packed 4:2:2 that is chroma, which spans more bytes.
int component_in(const Format& format, int plane) {
  int found = 0;
  for (int c = 0; c < (format.alpha == Alpha::none ? format.colours() : 4); ++c) {
    if (format.component.at(c).plane == plane) found = c;
  }
  return found;
}

}  // namespace

Size FrameInfo::samples(int component) const {
  const bool chroma = component == 1 || component == 2;
  const int shift_x = chroma ? format->chroma_shift_x : 0;
  const int shift_y = chroma ? format->chroma_shift_y : 0;
  int rows = (height + shift_y) >> shift_y;
  if (field != Field::both) rows = (rows + (field == Field::top ? 1 : 0)) / 2;
  return {divide_up(width, 1 << shift_x), rows};
}

std::size_t FrameInfo::row_bytes(int plane) const {
  const int c = component_in(*format, plane);
  if (is_data()) return static_cast<std::size_t>(width) * format->sample_bits() / 8;
  const int count = samples(c).width * format->component.at(c).step;
  const Word word = word_of(*format);
  return word.is_bit_stream ? divide_up(count * word.bytes, word.samples)
                            : divide_up(count, word.samples) * word.bytes;
}

int FrameInfo::rows(int plane) const {
  return samples(component_in(*format, plane)).height * outer[0] * outer[1];
}

std::size_t FrameInfo::plane_bytes(int plane, std::size_t stride) const {
  return (rows(plane) - 1) * stride + row_bytes(plane);
}

void FrameInfo::validate() const {
  if (format == nullptr) fail(Errc::invalid_argument, "the frame has no format");
  if (width < 1 || height < 1) {
    fail(Errc::invalid_argument, "a frame of ", width, 'x', height, " is empty");
  }
  if (is_data() && std::int64_t{width} * format->sample_bits() / 8 > INT_MAX / 2)
    fail(Errc::limit, "a row of ", width, ' ', format->name, " is past the limit of 1 GiB");
  if (!is_data() && (width > max_frame_side || height > max_frame_side)) {
    fail(Errc::limit, "a frame of ", width, 'x', height, " is past the limit of ", max_frame_side,
         " pixels a side");
  }
  if (!(pixel_aspect > 0)) fail(Errc::invalid_argument, "the pixel aspect must be positive");
  const double all_rows = 1.0 * height * outer[0] * outer[1];
  if (is_data() ? outer[0] < 1 || outer[1] < 1 || all_rows > INT_MAX : outer != std::array{1, 1}) {
    fail(Errc::invalid_argument, format->name, " cannot have the outer dimensions ", outer[0], 'x',
         outer[1]);
  }
}

void FrameInfo::validate_crop(const Area& area) const {
  // The caller's sums may be off by the rounding of a float.
  constexpr double slack = 0.01;
  if (is_data()) fail(Errc::invalid_argument, "data cannot be cropped");
  if (!(area.x >= 0 && area.y >= 0 && area.width >= 1 && area.height >= 1 &&
        area.x + area.width <= width + slack && area.y + area.height <= height + slack)) {
    fail(Errc::invalid_argument, "the crop of ", area.width, 'x', area.height, " at ", area.x, ',',
         area.y, " is empty or leaves the frame of ", width, 'x', height);
  }
}

void FrameInfo::validate_plane(int plane, std::size_t offset, std::size_t stride,
                               std::size_t available) const {
  if (stride < row_bytes(plane)) {
    fail(Errc::invalid_argument, "plane ", plane, " has a stride of ", stride, ", but a row of ",
         width, ' ', format->name, " pixels needs ", row_bytes(plane), " bytes");
  }
  // Kernels take both as 32 bits, and a field has twice the stride.
  if (stride > INT_MAX / 2 || offset > UINT_MAX - stride) {
    fail(Errc::limit, "plane ", plane, " is past the limit of 1 GiB for a stride or 4 GiB for an ",
         "offset; negative strides are not supported");
  }
  if (offset > available || plane_bytes(plane, stride) > available - offset) {
    fail(Errc::invalid_argument, "the buffer is too small: plane ", plane, " of ", width, 'x',
         height, ' ', format->name, " ends at byte ", offset + plane_bytes(plane, stride),
         ", but there are ", available);
  }
}

FrameInfo FrameInfo::with_defaults() const {
  if (is_data()) return {.format = format, .width = width, .height = height, .outer = outer};
  FrameInfo result = *this;
  Colorimetry& colour = result.colorimetry;
  const bool yuv = format->model == Model::yuv;
  const bool high_definition = yuv && height > 576;
  if (colour.range == Range::unknown) colour.range = yuv ? Range::limited : Range::full;
  if (format->model == Model::rgb) {
    colour.matrix = Matrix::rgb;
  } else if (colour.matrix == Matrix::unknown || colour.matrix == Matrix::rgb) {
    const Matrix by_size = high_definition ? Matrix::bt709 : Matrix::bt601;
    colour.matrix = colour.primaries == Primaries::bt2020 ? Matrix::bt2020 : by_size;
  }
  if (format->chroma_shift_x == 0) {
    result.chroma_site = ChromaSite::unknown;
  } else if (chroma_site == ChromaSite::unknown) {
    result.chroma_site = high_definition ? ChromaSite::left : ChromaSite::center;
  }
  return result;
}

std::string FrameInfo::to_string() const {
  if (is_data()) return text(format->name, ' ', width, 'x', height, 'x', outer[0], 'x', outer[1]);
  return text(format != nullptr ? format->name : "no format", ' ', width, 'x', height, ' ',
              colorimetry.to_string(), interlaced ? " interlaced" : "");
}

FrameInfo FrameInfo::derived_from(const FrameInfo& source) const {
  const FrameInfo from = source.with_defaults();
  Colorimetry carried = from.colorimetry;
  if (format->model != from.format->model) {
    carried.range = Range::unknown;
    carried.matrix = Matrix::unknown;
  }
  FrameInfo result = *this;
  result.colorimetry = colorimetry.or_else(carried);
  if (chroma_site == ChromaSite::unknown) result.chroma_site = from.chroma_site;
  return result.with_defaults();
}

void Frame::validate() const {
  info.validate();
  for (int p = 0; p < info.format->planes(); ++p) {
    const Plane& plane = planes.at(p);
    if (!plane.storage) fail(Errc::invalid_argument, "plane ", p, " has no storage");
    info.validate_plane(p, plane.offset, plane.stride, plane.storage->size());
  }
  Footprint(*this).refuse_overlapping_planes();
}

Frame Frame::field(Field which) const {
  if (which == Field::both) return *this;
  Frame result = *this;
  result.info.field = which;
  for (Plane& plane : result.planes) {
    if (which == Field::bottom) plane.offset += plane.stride;
    plane.stride *= 2;
  }
  return result;
}

bool Frame::can_view(const Rect& area) const {
  const Format& format = *info.format;
  const int cell = format.model == Model::bayer ? 2 : 1;
  const int columns = std::lcm(cell, pixels_per_group(format));
  const int rows = (cell << format.chroma_shift_y) * (info.interlaced ? 2 : 1);
  return area.x % columns == 0 && area.y % rows == 0;
}

Frame Frame::view(const Rect& area) const {
  info.validate_area(area);
  if (!can_view(area)) {
    fail(Errc::invalid_argument, "a view of ", info.format->name, " cannot begin at ", area.x, ',',
         area.y);
  }
  FrameInfo skipped = info;
  skipped.width = area.x;
  skipped.height = area.y;
  Frame result = *this;
  result.info.width = area.width;
  result.info.height = area.height;
  for (int p = 0; p < info.format->planes(); ++p) {
    result.planes.at(p).offset += skipped.rows(p) * planes.at(p).stride + skipped.row_bytes(p);
  }
  return result;
}

MappedFrame::MappedFrame(const Frame& frame, Access access) : frame_(frame) {
  frame.validate();
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    const auto storage = frame.planes.at(p).storage;
    data_.at(p).reset(storage->map(access), [=](std::uint8_t*) { storage->unmap(access); });
  }
}

}  // namespace clcam
