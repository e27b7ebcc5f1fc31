#include "clcam/format.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "text.hpp"

namespace clcam {
namespace {

using Layout = std::array<Component, 4>;

constexpr Layout planar(int first, int second, int third) { return {{{first}, {second}, {third}}}; }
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
  // The order is that of preference, where negotiation has a free choice.
  // clang-format off
  return {
      // name       model  layout                chroma  alpha     DRM     sample depth shift
      {"NV12",        yuv, semi_planar(0, 1),    1, 1,   none,     "NV12"},
      {"I420",        yuv, planar(0, 1, 2),      1, 1,   none,     "YU12"},
      {"NV21",        yuv, semi_planar(1, 0),    1, 1,   none,     "NV21"},
      {"YV12",        yuv, planar(0, 2, 1),      1, 1,   none,     "YV12"},
      {"NV16",        yuv, semi_planar(0, 1),    1, 0,   none,     "NV16"},
      {"Y42B",        yuv, planar(0, 1, 2),      1, 0,   none,     "YU16"},
      {"YUY2",        yuv, packed_422(0, 1, 3),  1, 0,   none,     "YUYV"},
      {"UYVY",        yuv, packed_422(1, 0, 2),  1, 0,   none,     "UYVY"},
      {"YVYU",        yuv, packed_422(0, 3, 1),  1, 0,   none,     "YVYU"},
      {"Y444",        yuv, planar(0, 1, 2),      0, 0,   none,     "YU24"},
      {"P010_10LE",   yuv, semi_planar(0, 1),    1, 1,   none,     "P010", u16,   10,   6},
      {"I420_10LE",   yuv, planar(0, 1, 2),      1, 1,   none,     "",     u16,   10},
      {"NV12_10LE40", yuv, semi_planar(0, 1),    1, 1,   none,     "NV15", le40,  10},
      {"RGBA",        rgb, packed(0, 1, 2, 3),   0, 0,   straight, "AB24"},
      {"BGRA",        rgb, packed(2, 1, 0, 3),   0, 0,   straight, "AR24"},
      {"ARGB",        rgb, packed(1, 2, 3, 0),   0, 0,   straight, "BA24"},
      {"ABGR",        rgb, packed(3, 2, 1, 0),   0, 0,   straight, "RA24"},
      {"RGBx",        rgb, packed(0, 1, 2, 3),   0, 0,   padding,  "XB24"},
      {"BGRx",        rgb, packed(2, 1, 0, 3),   0, 0,   padding,  "XR24"},
      {"xRGB",        rgb, packed(1, 2, 3, 0),   0, 0,   padding,  "BX24"},
      {"xBGR",        rgb, packed(3, 2, 1, 0),   0, 0,   padding,  "RX24"},
      {"RGB",         rgb, packed(0, 1, 2),      0, 0,   none,     "BG24"},
      {"BGR",         rgb, packed(2, 1, 0),      0, 0,   none,     "RG24"},
      {"RGBP",        rgb, planar(0, 1, 2),      0, 0,   none,     ""},
      {"BGRP",        rgb, planar(2, 1, 0),      0, 0,   none,     ""},
      {"RGBA64_LE",   rgb, packed(0, 1, 2, 3),   0, 0,   straight, "AB48", u16,   16},
      {"RGBA_F16",    rgb, packed(0, 1, 2, 3),   0, 0,   straight, "AB4H", f16,   16},
      {"RGBA_F32",    rgb, packed(0, 1, 2, 3),   0, 0,   straight, "",     f32,   16},
      {"RGBP_F16",    rgb, planar(0, 1, 2),      0, 0,   none,     "",     f16,   16},
      {"RGBP_F32",    rgb, planar(0, 1, 2),      0, 0,   none,     "",     f32,   16},
      {"GRAY8",      gray, {},                   0, 0,   none,     "R8  "},
      {"GRAY16_LE",  gray, {},                   0, 0,   none,     "R16 ", u16,   16},
  };
  // clang-format on
}

std::vector<Format> all_formats() {
  std::vector<Format> table = picture_formats();
  for (const char* pattern : {"rggb", "grbg", "gbrg", "bggr"}) {
    const auto add = [&](const std::string& suffix, Sample sample, int depth) {
      table.push_back(
          {.name = pattern + suffix, .model = Model::bayer, .sample = sample, .depth = depth});
    };
    add("", Sample::u8, 8);
    for (const int depth : {10, 12, 14, 16}) {
      add(text(depth, "le"), Sample::u16, depth);
      add(text(depth, "be"), Sample::u16_big_endian, depth);
    }
    add("10p", Sample::mipi10, 10);
    add("12p", Sample::mipi12, 12);
  }
  return table;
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
  return sample == Sample::le40 ? format_named("P010_10LE") : *this;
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
  const auto all = formats();
  auto found = std::ranges::find(all, name, &Format::name);
  if (found == all.end()) {
    found = std::ranges::find(all, lower_case(trimmed(name)),
                              [](const Format& format) { return lower_case(format.name); });
  }
  if (found == all.end()) fail(Errc::unknown_name, "no format is called \"", name, '"');
  return *found;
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
