#include "clcam/format.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "text.hpp"

namespace clcam {
namespace {

using Layout = std::array<Component, 4>;

constexpr Layout planar(int first, int second, int third) { return {{{first}, {second}, {third}}}; }
constexpr Layout with_alpha_plane(Layout layout, int plane = 3) {
  layout[3] = {plane};
  return layout;
}
constexpr Layout semi_planar(int cb, int cr) { return {{{0}, {1, cb, 2}, {1, cr, 2}}}; }
constexpr Layout packed_422(int y, int cb, int cr) { return {{{0, y, 2}, {0, cb, 4}, {0, cr, 4}}}; }
constexpr Layout packed(int r, int g, int b) { return {{{0, r, 3}, {0, g, 3}, {0, b, 3}}}; }
constexpr Layout packed(int r, int g, int b, int a) {
  return {{{0, r, 4}, {0, g, 4}, {0, b, 4}, {0, a, 4}}};
}

std::vector<Format> picture_formats() {
  using enum Model;
  using enum Alpha;
  using enum Sample;
  constexpr Layout ycbcr = planar(0, 1, 2);
  constexpr Layout ycbcra = with_alpha_plane(ycbcr);
  constexpr Layout gbr = planar(2, 0, 1);
  constexpr Layout gbra = with_alpha_plane(gbr);
  constexpr Layout nv12a = with_alpha_plane(semi_planar(0, 1), 2);
  constexpr Sample be16 = u16_big_endian;
  constexpr Sample u30_2 = u10_10_10_2;
  // The order is that of preference, where negotiation has a free choice.
  // clang-format off
  return {
      // name          model layout                chroma alpha     DRM     sample  depth, shift
      {"NV12",         yuv,  semi_planar(0, 1),    1, 1,  none,     "NV12"},
      {"I420",         yuv,  ycbcr,                1, 1,  none,     "YU12"},
      {"NV21",         yuv,  semi_planar(1, 0),    1, 1,  none,     "NV21"},
      {"YV12",         yuv,  planar(0, 2, 1),      1, 1,  none,     "YV12"},
      {"NV16",         yuv,  semi_planar(0, 1),    1, 0,  none,     "NV16"},
      {"NV61",         yuv,  semi_planar(1, 0),    1, 0,  none,     "NV61"},
      {"Y42B",         yuv,  ycbcr,                1, 0,  none,     "YU16"},
      {"YUY2",         yuv,  packed_422(0, 1, 3),  1, 0,  none,     "YUYV"},
      {"UYVY",         yuv,  packed_422(1, 0, 2),  1, 0,  none,     "UYVY"},
      {"YVYU",         yuv,  packed_422(0, 3, 1),  1, 0,  none,     "YVYU"},
      {"VYUY",         yuv,  packed_422(1, 2, 0),  1, 0,  none,     "VYUY"},
      {"Y444",         yuv,  ycbcr,                0, 0,  none,     "YU24"},
      {"NV24",         yuv,  semi_planar(0, 1),    0, 0,  none,     "NV24"},
      {"P010_10LE",    yuv,  semi_planar(0, 1),    1, 1,  none,     "P010", u16,    10, 6},
      {"I420_10LE",    yuv,  ycbcr,                1, 1,  none,     "",     u16,    10},
      {"I422_10LE",    yuv,  ycbcr,                1, 0,  none,     "",     u16,    10},
      {"Y210",         yuv,  packed_422(0, 1, 3),  1, 0,  none,     "Y210", u16,    10, 6},
      {"Y444_10LE",    yuv,  ycbcr,                0, 0,  none,     "",     u16,    10},
      {"P012_LE",      yuv,  semi_planar(0, 1),    1, 1,  none,     "P012", u16,    12, 4},
      {"I420_12LE",    yuv,  ycbcr,                1, 1,  none,     "",     u16,    12},
      {"I422_12LE",    yuv,  ycbcr,                1, 0,  none,     "",     u16,    12},
      {"Y212_LE",      yuv,  packed_422(0, 1, 3),  1, 0,  none,     "Y212", u16,    12, 4},
      {"Y444_12LE",    yuv,  ycbcr,                0, 0,  none,     "",     u16,    12},
      {"P016_LE",      yuv,  semi_planar(0, 1),    1, 1,  none,     "P016", u16,    16},
      {"Y216_LE",      yuv,  packed_422(0, 1, 3),  1, 0,  none,     "Y216", u16,    16},
      {"v216",         yuv,  packed_422(1, 0, 2),  1, 0,  none,     "",     u16,    16},
      {"Y444_16LE",    yuv,  ycbcr,                0, 0,  none,     "",     u16,    16},
      {"A420",         yuv,  ycbcra,               1, 1,  straight, ""},
      {"AV12",         yuv,  nv12a,                1, 1,  straight, ""},
      {"A422",         yuv,  ycbcra,               1, 0,  straight, ""},
      {"A444",         yuv,  ycbcra,               0, 0,  straight, ""},
      {"A420_10LE",    yuv,  ycbcra,               1, 1,  straight, "",     u16,    10},
      {"A422_10LE",    yuv,  ycbcra,               1, 0,  straight, "",     u16,    10},
      {"A444_10LE",    yuv,  ycbcra,               0, 0,  straight, "",     u16,    10},
      {"A420_12LE",    yuv,  ycbcra,               1, 1,  straight, "",     u16,    12},
      {"A422_12LE",    yuv,  ycbcra,               1, 0,  straight, "",     u16,    12},
      {"A444_12LE",    yuv,  ycbcra,               0, 0,  straight, "",     u16,    12},
      {"A420_16LE",    yuv,  ycbcra,               1, 1,  straight, "",     u16,    16},
      {"A422_16LE",    yuv,  ycbcra,               1, 0,  straight, "",     u16,    16},
      {"A444_16LE",    yuv,  ycbcra,               0, 0,  straight, "",     u16,    16},
      {"RGBA",         rgb,  packed(0, 1, 2, 3),   0, 0,  straight, "AB24"},
      {"BGRA",         rgb,  packed(2, 1, 0, 3),   0, 0,  straight, "AR24"},
      {"ARGB",         rgb,  packed(1, 2, 3, 0),   0, 0,  straight, "BA24"},
      {"ABGR",         rgb,  packed(3, 2, 1, 0),   0, 0,  straight, "RA24"},
      {"RBGA",         rgb,  packed(0, 2, 1, 3),   0, 0,  straight, ""},
      {"RGBx",         rgb,  packed(0, 1, 2, 3),   0, 0,  padding,  "XB24"},
      {"BGRx",         rgb,  packed(2, 1, 0, 3),   0, 0,  padding,  "XR24"},
      {"xRGB",         rgb,  packed(1, 2, 3, 0),   0, 0,  padding,  "BX24"},
      {"xBGR",         rgb,  packed(3, 2, 1, 0),   0, 0,  padding,  "RX24"},
      {"RGB",          rgb,  packed(0, 1, 2),      0, 0,  none,     "BG24"},
      {"BGR",          rgb,  packed(2, 1, 0),      0, 0,  none,     "RG24"},
      {"RGBP",         rgb,  planar(0, 1, 2),      0, 0,  none,     ""},
      {"BGRP",         rgb,  planar(2, 1, 0),      0, 0,  none,     ""},
      {"GBR",          rgb,  gbr,                  0, 0,  none,     ""},
      {"GBRA",         rgb,  gbra,                 0, 0,  straight, ""},
      {"GBR_10LE",     rgb,  gbr,                  0, 0,  none,     "",     u16,    10},
      {"GBRA_10LE",    rgb,  gbra,                 0, 0,  straight, "",     u16,    10},
      {"GBR_12LE",     rgb,  gbr,                  0, 0,  none,     "",     u16,    12},
      {"GBRA_12LE",    rgb,  gbra,                 0, 0,  straight, "",     u16,    12},
      {"GBR_16LE",     rgb,  gbr,                  0, 0,  none,     "",     u16,    16},
      {"RGBA64_LE",    rgb,  packed(0, 1, 2, 3),   0, 0,  straight, "AB48", u16,    16},
      {"BGRA64_LE",    rgb,  packed(2, 1, 0, 3),   0, 0,  straight, "AR48", u16,    16},
      {"ARGB64",       rgb,  packed(1, 2, 3, 0),   0, 0,  straight, "",     u16,    16},
      {"ARGB64_LE",    rgb,  packed(1, 2, 3, 0),   0, 0,  straight, "",     u16,    16},
      {"ABGR64_LE",    rgb,  packed(3, 2, 1, 0),   0, 0,  straight, "",     u16,    16},
      {"RGBA_F16",     rgb,  packed(0, 1, 2, 3),   0, 0,  straight, "AB4H", f16,    16},
      {"RGBA_F32",     rgb,  packed(0, 1, 2, 3),   0, 0,  straight, "",     f32,    16},
      {"RGBP_F16",     rgb,  planar(0, 1, 2),      0, 0,  none,     "",     f16,    16},
      {"RGBP_F32",     rgb,  planar(0, 1, 2),      0, 0,  none,     "",     f32,    16},
      {"GRAY8",        gray, {},                   0, 0,  none,     "R8  "},
      {"GRAY16_LE",    gray, {},                   0, 0,  none,     "R16 ", u16,    16},
      {"GRAY10_LE16",  gray, {},                   0, 0,  none,     "R10 ", u16,    10},
      // Kernels work on the format in the last column instead of these.
      {"Y41B",         yuv,  ycbcr,                2, 0,  none,     "YU11", u8,     8,  0, "Y42B"},
      {"v308",         yuv,  packed(0, 1, 2),      0, 0,  none,     "",     u8,     8,  0, "Y444"},
      {"IYU2",         yuv,  packed(1, 0, 2),      0, 0,  none,     "",     u8,     8,  0, "Y444"},
      {"AYUV",         yuv,  packed(1, 2, 3, 0),   0, 0,  straight, "",     u8,     8,  0, "A444"},
      {"VUYA",         yuv,  packed(2, 1, 0, 3),   0, 0,  straight, "AYUV", u8,     8,  0, "A444"},
      {"NV12_10LE40",  yuv,  semi_planar(0, 1),    1, 1,  none,     "NV15", le40,   10, 0, "P010_10LE"},
      {"NV16_10LE40",  yuv,  semi_planar(0, 1),    1, 0,  none,     "NV20", le40,   10, 0, "I422_10LE"},
      {"NV12_10LE32",  yuv,  semi_planar(0, 1),    1, 1,  none,     "",     le32,   10, 0, "P010_10LE"},
      {"NV16_10LE32",  yuv,  semi_planar(0, 1),    1, 0,  none,     "",     le32,   10, 0, "I422_10LE"},
      {"v210",         yuv,  packed_422(1, 0, 2),  1, 0,  none,     "",     le32,   10, 0, "I422_10LE"},
      {"Y410",         yuv,  packed(1, 0, 2, 3),   0, 0,  straight, "Y410", u30_2,  10, 0, "A444_10LE"},
      {"Y412_LE",      yuv,  packed(1, 0, 2, 3),   0, 0,  straight, "Y412", u16,    12, 4, "A444_12LE"},
      {"Y416_LE",      yuv,  packed(1, 0, 2, 3),   0, 0,  straight, "Y416", u16,    16, 0, "A444_16LE"},
      {"AYUV64",       yuv,  packed(1, 2, 3, 0),   0, 0,  straight, "",     u16,    16, 0, "A444_16LE"},
      {"RGB10A2_LE",   rgb,  packed(0, 1, 2, 3),   0, 0,  straight, "AB30", u30_2,  10, 0, "GBRA_10LE"},
      {"BGR10A2_LE",   rgb,  packed(2, 1, 0, 3),   0, 0,  straight, "AR30", u30_2,  10, 0, "GBRA_10LE"},
      {"RGB10x2_LE",   rgb,  packed(0, 1, 2, 3),   0, 0,  padding,  "XB30", u30_2,  10, 0, "GBR_10LE"},
      {"BGR10x2_LE",   rgb,  packed(2, 1, 0, 3),   0, 0,  padding,  "XR30", u30_2,  10, 0, "GBR_10LE"},
      {"RGBA64_BE",    rgb,  packed(0, 1, 2, 3),   0, 0,  straight, "",     be16,   16, 0, "RGBA64_LE"},
      {"RGB16",        rgb,  packed(2, 1, 0),      0, 0,  none,     "RG16", u5_6_5, 8,  0, "RGBP"},
      {"BGR16",        rgb,  packed(0, 1, 2),      0, 0,  none,     "BG16", u5_6_5, 8,  0, "RGBP"},
      {"GRAY10_LE32",  gray, {},                   0, 0,  none,     "",     le32,   10, 0, "GRAY10_LE16"},
      {"GRAY16_BE",    gray, {},                   0, 0,  none,     "",     be16,   16, 0, "GRAY16_LE"},
  };
  // clang-format on
}

std::vector<Format> all_formats() {
  std::vector<Format> table = picture_formats();
  for (const char* pattern : {"rggb", "grbg", "gbrg", "bggr"}) {
    const auto add = [&](const std::string& suffix, Sample sample, int depth) {
      const bool plain = sample == Sample::u8 || sample == Sample::u16;
      table.push_back({.name = pattern + suffix,
                       .model = Model::bayer,
                       .sample = sample,
                       .depth = depth,
                       .unpacks_to = plain ? "" : text(pattern, depth, "le")});
    };
    add("", Sample::u8, 8);
    for (const int depth : {10, 12, 14, 16}) {
      add(text(depth, "le"), Sample::u16, depth);
      add(text(depth, "be"), Sample::u16_big_endian, depth);
      add(text(depth), Sample::u16, depth);  // As industrial cameras' sources spell it.
    }
    add("10p", Sample::mipi10, 10);
    add("12p", Sample::mipi12, 12);
    add("14p", Sample::mipi14, 14);
    add("10m", Sample::mipi10, 10);  // tiscamera's names for MIPI's packing.
    add("12m", Sample::mipi12, 12);
    add("10lsb", Sample::le40, 10);
    add("12lsb", Sample::le24, 12);
    add("12gige", Sample::gige12, 12);
  }
  return table;
}

std::span<const Format> data_formats() {
  const auto of = [](const char* name, Sample sample, int depth) {
    return Format{.name = name, .model = Model::data, .sample = sample, .depth = depth};
  };
  static const std::array table{of("uint8", Sample::u8, 8),     of("int8", Sample::i8, 8),
                                of("uint16", Sample::u16, 16),  of("uint32", Sample::u32, 32),
                                of("float16", Sample::f16, 16), of("float32", Sample::f32, 32)};
  return table;
}

/// Our name for one of V4L2's codes, whose letter case matters. Any other name stays as it is.
std::string_view from_v4l2(std::string_view name) {
  // clang-format off
  static const std::map<std::string_view, std::string_view> names = {
      {"YUYV", "YUY2"}, {"YU12", "I420"}, {"422P", "Y42B"}, {"P010", "P010_10LE"},
      {"NM12", "NV12"}, {"NM21", "NV21"}, {"NM16", "NV16"}, {"NM61", "NV61"},
      {"YM12", "I420"}, {"YM21", "YV12"}, {"YM16", "Y42B"}, {"YM24", "Y444"},
      {"RGB3", "RGB"},  {"BGR3", "BGR"},  {"GREY", "GRAY8"}, {"Y16", "GRAY16_LE"},
      {"411P", "Y41B"}, {"Y10", "GRAY10_LE16"}, {"NV15", "NV12_10LE40"}, {"BA81", "bggr"},
      {"RG10", "rggb10le"}, {"BA10", "grbg10le"}, {"GB10", "gbrg10le"}, {"BG10", "bggr10le"},
      {"RG12", "rggb12le"}, {"BA12", "grbg12le"}, {"GB12", "gbrg12le"}, {"BG12", "bggr12le"},
      {"RG14", "rggb14le"}, {"GR14", "grbg14le"}, {"GB14", "gbrg14le"}, {"BG14", "bggr14le"},
      {"RG16", "rggb16le"}, {"GR16", "grbg16le"}, {"GB16", "gbrg16le"}, {"BYR2", "bggr16le"},
      {"pRAA", "rggb10p"},  {"pgAA", "grbg10p"},  {"pGAA", "gbrg10p"},  {"pBAA", "bggr10p"},
      {"pRCC", "rggb12p"},  {"pgCC", "grbg12p"},  {"pGCC", "gbrg12p"},  {"pBCC", "bggr12p"},
      {"pREE", "rggb14p"},  {"pgEE", "grbg14p"},  {"pGEE", "gbrg14p"},  {"pBEE", "bggr14p"}};
  // clang-format on
  const auto found = names.find(name);
  return found != names.end() ? found->second : name;
}

}  // namespace

int Format::planes() const { return std::ranges::max(component, {}, &Component::plane).plane + 1; }

int Format::sample_bits() const {
  switch (sample) {
    case Sample::u16:
    case Sample::u16_big_endian:
    case Sample::f16:
      return 16;
    case Sample::f32:
      return 32;
    default:
      return depth;
  }
}

const Format& Format::unpacked() const {
  return unpacks_to.empty() ? *this : format_named(unpacks_to);
}

std::uint32_t Format::drm_fourcc() const {
  std::uint32_t code = 0;
  if (!drm.empty()) std::memcpy(&code, drm.data(), sizeof code);
  return code;
}

std::span<const Format> formats() {
  static const std::vector<Format> table = all_formats();
  return table;
}

const Format& format_named(std::string_view name) {
  for (const auto all : {formats(), data_formats()}) {
    auto found = std::ranges::find(all, name, &Format::name);
    if (found == all.end()) {
      found = std::ranges::find(all, lower_case(from_v4l2(trimmed(name))),
                                [](const Format& format) { return lower_case(format.name); });
    }
    if (found != all.end()) return *found;
  }
  fail(Errc::unknown_name, "no format is called \"", name, '"');
}

const Format& format_of_drm(std::uint32_t fourcc) {
  const auto all = formats();
  const auto found = std::ranges::find(all, fourcc, &Format::drm_fourcc);
  if (fourcc == 0 || found == all.end()) {
    fail(Errc::unknown_name, "no format has the DRM code 0x", std::hex, fourcc);
  }
  return *found;
}

}  // namespace clcam
