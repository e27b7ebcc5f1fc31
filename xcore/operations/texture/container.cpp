#include "operations/texture/container.hpp"

#include <algorithm>
#include <bit>

#include "arithmetic.hpp"

namespace clcam {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t as_word(std::string_view four) {
  std::uint32_t word = 0;
  for (int i = 0; i < 4; ++i) word |= std::uint32_t{static_cast<std::uint8_t>(four[i])} << 8 * i;
  return word;
}

struct Codes {
  std::uint32_t block_bytes;
  std::uint32_t four_cc;      ///< In DDS. Where it is DX10, a further header has
  std::uint32_t dxgi_format;  ///< this.
  std::uint32_t gl_format;    ///< In KTX, OpenGL's internal format,
  std::uint32_t gl_base;      ///< and its channels: GL_RED, GL_RG, GL_RGB or GL_RGBA.
};

constexpr std::array<Codes, 7> all_codes{{{8, as_word("DXT1"), 0, 0x83f0, 0x1907},
                                          {16, as_word("DXT5"), 0, 0x83f3, 0x1908},
                                          {8, as_word("ATI1"), 0, 0x8dbb, 0x1903},
                                          {16, as_word("DX10"), 83, 0x8dbd, 0x8227},
                                          {16, as_word("DX10"), 95, 0x8e8f, 0x1907},
                                          {16, as_word("DX10"), 98, 0x8e8c, 0x1908},
                                          {8, 0, 0, 0x9274, 0x1907}}};

Words dds_header(const Codes& codes, Size size, std::uint32_t first_bytes, std::uint32_t levels) {
  // The flags say which fields count: the caps, the size, the format, the bytes and the levels.
  const std::uint32_t flags = levels > 1 ? 0xa1007 : 0x81007;
  Words header{as_word("DDS "), 124,         flags, 0U + size.height,
               0U + size.width, first_bytes, 0,     levels};
  header.resize(19);
  constexpr std::uint32_t has_four_cc = 4;
  header.insert(header.end(), {32, has_four_cc, codes.four_cc});
  header.resize(27);
  // It is a texture, and perhaps a complex one with mipmaps.
  header.push_back(levels > 1 ? 0x401008 : 0x1000);
  header.resize(32);
  constexpr std::uint32_t two_dimensions = 3;
  if (codes.dxgi_format != 0)
    header.insert(header.end(), {codes.dxgi_format, two_dimensions, 0, 1, 0});
  return header;
}

/// KTX 1. Its one key says that the first row is the top one.
Words ktx_header(const Codes& codes, Size size, std::uint32_t levels) {
  Words header{as_word("\xabKTX"),
               as_word(" 11\xbb"),
               as_word("\r\n\x1a\n"),
               0x04030201,
               0,
               1,
               0,
               codes.gl_format,
               codes.gl_base,
               0U + size.width,
               0U + size.height,
               0,
               0,
               1,
               levels,
               28,
               23};
  constexpr std::string_view key("KTXorientation\0S=r,T=d\0\0", 24);
  for (std::size_t i = 0; i < key.size(); i += 4) header.push_back(as_word(key.substr(i)));
  return header;
}

}  // namespace

TextureLayout::TextureLayout(TextureFormat format, Container container, Size size,
                             bool has_mipmaps) {
  const Codes& codes = all_codes.at(static_cast<int>(format));
  if (container == Container::dds && codes.four_cc == 0)
    fail(Errc::invalid_argument, "dds cannot hold etc2; use container=ktx");
  const std::uint32_t count =
      has_mipmaps ? std::bit_width(0U + std::max(size.width, size.height)) : 1;
  for (std::uint32_t i = 0; i < count; ++i) {
    Level& level = levels.emplace_back(
        Level{{std::max(size.width >> i, 1), std::max(size.height >> i, 1)}, {}});
    const std::uint32_t own_bytes =
        codes.block_bytes * divide_up(level.size.width, 4) * divide_up(level.size.height, 4);
    if (i == 0 && container == Container::dds)
      level.header = dds_header(codes, size, own_bytes, count);
    if (i == 0 && container == Container::ktx) level.header = ktx_header(codes, size, count);
    if (container == Container::ktx) level.header.push_back(own_bytes);
    level.start = bytes + 4 * level.header.size();
    bytes = level.start + own_bytes;
  }
}

}  // namespace clcam
