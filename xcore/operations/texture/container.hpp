// Where the blocks of a compressed texture lie in a buffer, and the bytes of the file around them.
#pragma once

#include <cstdint>
#include <vector>

#include "clcam/frame.hpp"

namespace clcam {

/// In the order of cl_kernels/texture/encode.h.
enum class TextureFormat { bc1, bc3, bc4, bc5, bc6h, bc7, etc2 };
enum class Container { none, dds, ktx };

struct TextureLayout {
  /// Throws if the container cannot hold the format.
  TextureLayout(TextureFormat format, Container container, Size size, bool has_mipmaps);

  struct Level {
    Size size;
    /// What the container puts before its blocks, in little-endian words.
    std::vector<std::uint32_t> header;
    std::size_t start = 0;  ///< The offset of its blocks.
  };

  std::vector<Level> levels;
  std::size_t bytes = 0;
};

}  // namespace clcam
