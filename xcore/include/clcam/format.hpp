// Pixel formats, as data.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "clcam/error.hpp"

namespace clcam {

inline constexpr int max_planes = 4;

/// `data` is no picture but an array of numbers, such as a histogram or a tensor.
enum class Model { yuv, rgb, gray, bayer, data };

/// How samples are stored. The first four values are shared with cl_kernels/kit/frame.h.
enum class Sample {
  u8,
  u16,
  f16,
  f32,
  u16_big_endian,
  le40,         ///< Four 10-bit samples in five bytes, as a little-endian bit stream.
  mipi10,       ///< Four high bytes, then a byte of low bits.
  mipi12,       ///< Two high bytes, then a byte of low bits.
  mipi14,       ///< Four high bytes, then three bytes of low bits.
  le24,         ///< Two 12-bit samples in three bytes, as a little-endian bit stream.
  gige12,       ///< Two high bytes, with a byte of low bits between them.
  le32,         ///< Three 10-bit samples in a little-endian word.
  u10_10_10_2,  ///< The same, and then two bits of alpha.
  u5_6_5,       ///< Three samples in a little-endian word of 16 bits.
  i8,           ///< Only in data,
  u32,          ///< and so is this.
};

/// What follows the colour components. The values are shared with cl_kernels/kit/frame.h.
enum class Alpha { none, padding, straight };

/// Where a component lives. Sample x of a row is number `x * step + offset` of its plane's row.
struct Component {
  int plane = 0;
  int offset = 0;
  int step = 1;
};

struct CLCAM_EXPORT Format {
  std::string name;  ///< GStreamer's name, where it has one.
  Model model = Model::gray;
  /// Y, Cb, Cr or R, G, B, and then alpha. Grey and Bayer formats have only the first.
  std::array<Component, 4> component{};
  int chroma_shift_x = 0;  ///< 1 if chroma has half the columns, and 2 for a quarter.
  int chroma_shift_y = 0;  ///< 1 if chroma has half the rows.
  Alpha alpha = Alpha::none;
  std::string_view drm{};  ///< The four characters of its DRM code, if it has one.
  Sample sample = Sample::u8;
  int depth = 8;  ///< Significant bits of an integer sample. Narrower ones are scaled to it.
  int shift = 0;  ///< Unused bits below them.
  std::string unpacks_to{};  ///< The name of unpacked(), if that is another format.

  [[nodiscard]] int colours() const { return model == Model::yuv || model == Model::rgb ? 3 : 1; }
  [[nodiscard]] int planes() const;
  [[nodiscard]] int sample_bits() const;
  [[nodiscard]] bool is_float() const { return sample == Sample::f16 || sample == Sample::f32; }
  /// Whether a picture can be converted to it.
  [[nodiscard]] bool writable() const { return model != Model::bayer; }
  /// The format that kernels work on: this one, or one with the same samples laid out plainly.
  [[nodiscard]] const Format& unpacked() const;
  /// The largest code, or 1 for floating point.
  [[nodiscard]] double full_scale() const {
    return is_float() ? 1 : static_cast<double>((1ULL << depth) - 1);
  }
  /// The DRM code, or 0.
  [[nodiscard]] std::uint32_t drm_fourcc() const;
};

/// Every format of pictures. The rows live as long as the program, so formats compare by address.
CLCAM_EXPORT std::span<const Format> formats();

/// The format of this name, in any letter case. Throws if there is none. Those of data are uint8,
/// int8, uint16, uint32, float16 and float32.
CLCAM_EXPORT const Format& format_named(std::string_view name);

/// The format with this DRM code. Throws if there is none.
CLCAM_EXPORT const Format& format_of_drm(std::uint32_t fourcc);

}  // namespace clcam
