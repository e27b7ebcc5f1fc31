// Frames: a description, and planes that point into shared storage.
#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "clcam/colorimetry.hpp"
#include "clcam/format.hpp"
#include "clcam/storage.hpp"

namespace clcam {

inline constexpr int max_frame_side = 16384;

struct Size {
  int width = 0;
  int height = 0;
  bool operator==(const Size&) const = default;
};

/// Coordinates are continuous: pixel (0, 0) spans 0 to 1.
struct Point {
  double x = 0;
  double y = 0;
  bool operator==(const Point&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  [[nodiscard]] Size size() const { return {width, height}; }
  bool operator==(const Rect&) const = default;
};

/// A rectangle whose sides may lie between pixels, as those of a smooth zoom do.
struct Area {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  static Area of(const Rect& r) { return {1.0 * r.x, 1.0 * r.y, 1.0 * r.width, 1.0 * r.height}; }
  static Area of(Size size) { return of(Rect{0, 0, size.width, size.height}); }
  bool operator==(const Area&) const = default;
};

/// The eight ways to turn and mirror a picture, in GStreamer's order.
enum class Orientation {
  identity,
  clockwise,
  half_turn,
  counterclockwise,
  mirror,
  flip,
  transpose,
  antitranspose
};

/// Which rows of a frame a view holds.
enum class Field { both, top, bottom };

/// Describes a picture, or data: an array of `width` by `height` by `outer[0]` by `outer[1]`
/// numbers, in which the first index varies fastest.
struct CLCAM_EXPORT FrameInfo {
  const Format* format = nullptr;
  int width = 0;
  int height = 0;  ///< Of the whole frame, also in a view of one field.
  Colorimetry colorimetry{};
  ChromaSite chroma_site = ChromaSite::unknown;
  double pixel_aspect = 1;  ///< A pixel's width over its height.
  bool interlaced = false;
  Field field = Field::both;
  Orientation orientation = Orientation::identity;  ///< What would put the picture upright.
  double peak_nits = 0;                             ///< The brightest HDR content, or 0 if unknown.
  std::array<int, 2> outer{1, 1};  ///< Of data, whose rows are `height` times both of these.

  [[nodiscard]] Size size() const { return {width, height}; }
  [[nodiscard]] bool is_data() const { return format != nullptr && format->model == Model::data; }
  /// Columns and rows of a component, in this view.
  [[nodiscard]] Size samples(int component = 0) const;
  /// The bytes of a plane's row that hold pixels.
  [[nodiscard]] std::size_t row_bytes(int plane) const;
  [[nodiscard]] int rows(int plane) const;
  /// The bytes from a plane's first sample to its last.
  [[nodiscard]] std::size_t plane_bytes(int plane, std::size_t stride) const;

  /// Throws unless there is a format and the size is within the limits.
  void validate() const;
  /// Throws unless `area` is a part of the frame.
  void validate_area(const Rect& area) const { validate_crop(Area::of(area)); }
  /// The same in fractions of a pixel.
  void validate_crop(const Area& area) const;
  /// Throws unless the plane fits, with this offset and stride, in `available` bytes.
  void validate_plane(int plane, std::size_t offset, std::size_t stride,
                      std::size_t available) const;

  /// This, with the customary range, matrix and chroma site where they are unknown: BT.601 and
  /// centred chroma up to 576 rows, BT.709 and left chroma above.
  [[nodiscard]] FrameInfo with_defaults() const;
  /// This, with whatever is unknown about its colour carried over from `source` where it applies.
  [[nodiscard]] FrameInfo derived_from(const FrameInfo& source) const;

  /// Format, size and colorimetry, for people to read.
  [[nodiscard]] std::string to_string() const;

  bool operator==(const FrameInfo&) const = default;
};

struct Plane {
  std::shared_ptr<Storage> storage;
  std::size_t offset = 0;  ///< Bytes from the start of the storage to the first row.
  std::size_t stride = 0;  ///< Bytes from one row to the next.
};

/// A view: copies share the pixels.
struct CLCAM_EXPORT Frame {
  FrameInfo info;
  std::array<Plane, max_planes> planes{};

  /// Throws unless every plane lies inside its storage, apart from the others.
  void validate() const;
  [[nodiscard]] Frame field(Field which) const;
  /// Whether a view can begin at the corner of `area`, without splitting a chroma sample, a
  /// packed group, a Bayer cell or a pair of fields.
  [[nodiscard]] bool can_view(const Rect& area) const;
  /// The part of the frame in `area`, for which can_view() must hold.
  [[nodiscard]] Frame view(const Rect& area) const;
};

/// The host's access to a frame, for as long as this lives. Waits for the device.
class CLCAM_EXPORT MappedFrame {
 public:
  MappedFrame(const Frame& frame, Access access);
  [[nodiscard]] std::uint8_t* row(int plane, int y) const {
    return data_.at(plane).get() + frame_.planes.at(plane).offset + y * stride(plane);
  }
  [[nodiscard]] std::size_t stride(int plane) const { return frame_.planes.at(plane).stride; }

 private:
  Frame frame_;
  std::array<std::shared_ptr<std::uint8_t>, max_planes> data_;
};

}  // namespace clcam
